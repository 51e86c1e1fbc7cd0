from collections.abc import Iterable

from resources.contract import Blocker, Change, Claim, Context, Effect, Failure, Impact, InUse, QuotaUse, Thing
from resources.neutron import api
from resources.neutron.blockers import address_holders
from resources.neutron.properties import known
from resources.octavia.base import ADMIN_STATE_UP, DESCRIPTION, NAME, OctaviaObject, cascade, is_duplicate, parts
from resources.schema import Address, Attribute, Formatted, Reference
from resources.values import Values


class LoadBalancer(OctaviaObject):
    """A virtual address whose traffic is shared out among servers."""

    type_name = "OS::Octavia::LoadBalancer"
    kind = singular = "loadbalancer"
    path, plural = "/lbaas/loadbalancers", "loadbalancers"
    properties = {
        "vip_subnet": Reference("subnet", doc="The subnet of its address.", required=True),
        "vip_address": Address(doc="The address to ask for."),
        "name": NAME,
        "description": DESCRIPTION,
        "admin_state_up": ADMIN_STATE_UP,
        "provider": Formatted(doc="The driver that runs it, such as amphora or ovn."),
        "flavor": Reference("loadbalancer_flavor", doc="Its Octavia flavor."),
        "availability_zone": Formatted(doc="Its Octavia availability zone."),
        "tenant_id": Reference("project", doc="The project that owns it. For admins."),
    }
    attributes = {
        "vip_address": Attribute("Its address."),
        "vip_port_id": Attribute("The id of the port that has the address."),
        "vip_subnet_id": Attribute("The id of that port's subnet."),
        "flavor_id": Attribute("The id of its flavor."),
        "pools": Attribute("Its pools, each as a map with an id.", heat_type="list", volatile=True),
    }
    renamed = {"vip_subnet": "vip_subnet_id", "flavor": "flavor_id", "tenant_id": "project_id"}
    chosen = frozenset({"vip_address", "availability_zone"})

    def noted(self, row: Values, values: Values) -> Values | None:
        return None if "provider" in values else {"usual provider": row["provider"]}

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        """Add the provider if it is left out, and is the one that the cloud chose for it, or else Octavia's default."""
        names = list(super().already_so(ctx, thing, change))
        if "provider" in change.names and "provider" not in change.values:
            usual = self.get(ctx, thing)["provider"] == thing.data.get("usual provider", "amphora")
            names += ["provider"] if usual else []
        return names

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        row = self.get(ctx, thing)
        address = Effect(
            Impact.DESTROYS, f"its address {row['vip_address']} is given up", row["vip_port_id"] or "", "port"
        )
        return [address, *(cascade(ctx, self.kind, row) if self.problem(row) else ())]

    def quota_use(self, values: Values) -> Iterable[QuotaUse]:
        return [QuotaUse("network", "port")]

    def claims(self, values: Values) -> Iterable[Claim]:
        if known(values.get("vip_subnet"), values.get("vip_address")):
            yield Claim("address", f"{values['vip_address']} on {values['vip_subnet']}", "vip_address")

    def begin_delete(self, ctx: Context, thing: Thing) -> None:
        """Delete it with its parts only if it is in ERROR, when Octavia will not delete them one by one.

        One without parts is deleted with a cascade too, which alone removes its ports on former members' networks.
        """
        row = self.get(ctx, thing)
        if (left := _parts(row)) and not self.problem(row):
            raise InUse(f"The load balancer still has the {left[0].kind} {left[0].id}.")
        self.send_delete(ctx, thing, {"cascade": "true"})

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        row = self.get(ctx, thing)
        return [] if self.problem(row) else _parts(row)

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        if not (is_duplicate(error) and "vip_address" in values):
            return []
        return address_holders(ctx, api.get(ctx, "subnet", values["vip_subnet"])["network_id"], values["vip_address"])


def _parts(row: Values) -> list[Blocker]:
    """Return its pools and then its listeners. In the other order, the engine would only release a pool."""
    relation = "is on this load balancer"
    return parts("pool", row["pools"], relation) + parts("listener", row["listeners"], relation)
