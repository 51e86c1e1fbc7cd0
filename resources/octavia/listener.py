import ipaddress
from collections.abc import Iterable

from resources.contract import Blocker, Change, Claim, Context, Effect, Failure, Impact, Thing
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
    goes_with = acts_on = ("loadbalancer",)
    interrupting = {
        **base.OctaviaObject.interrupting,
        "default_pool": "its traffic stops going to the pool that has it now",
        "allowed_cidrs": "some who can connect now are shut out",
    }

    def check(self, written: Values) -> Iterable[Flaw]:
        if written.get("protocol") == "TERMINATED_HTTPS" and "default_tls_container_ref" not in written:
            yield Flaw(("default_tls_container_ref",), "is required where the protocol is TERMINATED_HTTPS")

    def claims(self, values: Values) -> Iterable[Claim]:
        balancer, protocol, port = (values.get(name) for name in ("loadbalancer", "protocol", "protocol_port"))
        if known(balancer, protocol, port):
            yield Claim("listening port", f"{_socket(values)} on {balancer}", "protocol_port")

    def disturbs(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        if name == "allowed_cidrs":
            wanted = values.get(name)
            return bool(wanted) and not (row[name] and all(_within(cidr, values[name]) for cidr in row[name]))
        return bool(row[self.renamed.get(name, name)]) and super().disturbs(ctx, row, name, values)

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        effects = list(super().update_effects(ctx, thing, change))
        if "default_pool" in change.names:
            held = self.get(ctx, thing)["default_pool_id"]
            if held not in (None, thing.values.get("default_pool"), change.values.get("default_pool")):
                effects.append(Effect(Impact.REACHES, f"it is taken from the pool {held}", held, "pool"))
        return effects

    def users(self, ctx: Context, thing: Thing) -> list[Blocker]:
        """Return its policies, which Octavia would delete with it, whoever made them."""
        return base.parts("l7policy", self.get(ctx, thing)["l7policies"], "is on this listener")

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        rows = self.listed(ctx, values, loadbalancer_id=values["loadbalancer"]) if base.is_duplicate(error) else []
        rivals = [row for row in rows if _socket(row) == _socket(values)]
        return base.parts(self.kind, rivals, "listens on that port")


def _socket(listener: Values) -> str:
    """Return its port and transport, such as "80/TCP", which no other listener of the load balancer can share."""
    transport = listener["protocol"] if listener["protocol"] in ("UDP", "SCTP") else "TCP"
    return f"{listener['protocol_port']}/{transport}"


def _within(cidr: str, ranges: list[str]) -> bool:
    inner = ipaddress.ip_network(cidr)
    return any(inner[0] in outer and inner[-1] in outer for outer in map(ipaddress.ip_network, ranges))
