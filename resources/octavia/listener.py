from collections.abc import Iterable

from resources.contract import Blocker, Claim, Context, Failure, Thing
from resources.neutron.properties import known
from resources.octavia import base
from resources.schema import Attribute, Cidr, Flaw, Formatted, Integer, ListOf, Reference, Text
from resources.values import Values


class Listener(base.OctaviaObject):
    """A port on which a load balancer takes traffic."""

    type_name = "OS::Octavia::Listener"
    kind = singular = "listener"
    path, plural = "/lbaas/listeners", "listeners"
    properties = {
        "loadbalancer": Reference("loadbalancer", doc="Its load balancer.", required=True),
        "protocol": Text(doc="What it speaks.", required=True, allowed=base.PROTOCOLS),
        "protocol_port": base.port_number("The port that it listens on.", required=True),
        "default_pool": Reference("pool", doc="Where traffic goes unless a policy says otherwise.", updatable=True),
        "name": base.NAME,
        "description": base.DESCRIPTION,
        "admin_state_up": base.ADMIN_STATE_UP,
        "connection_limit": Integer(doc="The most connections; -1 is any.", default=-1, minimum=-1, updatable=True),
        "allowed_cidrs": ListOf(Cidr(), doc="Who may connect; by default anybody.", ordered=False, updatable=True),
        "default_tls_container_ref": Formatted(doc="The URL of its certificate in the key manager.", updatable=True),
        "sni_container_refs": ListOf(Text(), doc="The URLs of further certificates.", ordered=False, updatable=True),
        "tenant_id": base.PROJECT,
    }
    attributes = {
        "loadbalancers": Attribute("Its load balancer, as a list of one map with an id.", heat_type="list"),
        "default_pool_id": Attribute("The id of its default pool.", volatile=True),
    }
    renamed = {"loadbalancer": "loadbalancer_id", "default_pool": "default_pool_id", "tenant_id": "project_id"}
    part_of = "loadbalancer"

    def check(self, written: Values) -> Iterable[Flaw]:
        if written.get("protocol") == "TERMINATED_HTTPS" and "default_tls_container_ref" not in written:
            yield Flaw(("default_tls_container_ref",), "is required where the protocol is TERMINATED_HTTPS")

    def claims(self, values: Values) -> Iterable[Claim]:
        balancer, protocol, port = (values.get(name) for name in ("loadbalancer", "protocol", "protocol_port"))
        if known(balancer, protocol, port):
            transport = "UDP" if protocol == "UDP" else "TCP"
            yield Claim("listening port", f"{port}/{transport} on {balancer}", "protocol_port")

    def users(self, ctx: Context, thing: Thing) -> list[Blocker]:
        """Octavia would delete these with it, whoever made them."""
        return base.parts("l7policy", self.get(ctx, thing)["l7policies"], "is on this listener")

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        rows = self.listed(ctx, values, loadbalancer_id=values["loadbalancer"]) if base.is_duplicate(error) else []
        rivals = [row for row in rows if all(row[name] == values[name] for name in ("protocol", "protocol_port"))]
        return base.parts(self.kind, rivals, "listens on that port")
