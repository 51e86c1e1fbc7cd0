from collections.abc import Iterable

from resources.contract import Blocker, Claim, Context, InUse, Thing
from resources.neutron.properties import known
from resources.octavia.base import ADMIN_STATE_UP, DESCRIPTION, NAME, OctaviaObject, parts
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

    def claims(self, values: Values) -> Iterable[Claim]:
        if known(values.get("vip_subnet"), values.get("vip_address")):
            yield Claim("address", f"{values['vip_address']} on {values['vip_subnet']}", "vip_address")

    def begin_delete(self, ctx: Context, thing: Thing) -> None:
        """The parts of one in ERROR cannot be deleted singly. Those of a sound one may be somebody else's."""
        row = self.get(ctx, thing)
        if (left := _parts(row)) and not self.problem(row):
            raise InUse(f"The load balancer still has the {left[0].kind} {left[0].id}.")
        cascade = {"cascade": "true"} if left else None
        ctx.cloud.call(self.service, "DELETE", self.url(thing.values, thing.physical_id), params=cascade)

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        row = self.get(ctx, thing)
        return [] if self.problem(row) else _parts(row)


def _parts(row: Values) -> list[Blocker]:
    """Pools come first: after its listener, a pool would seem to need only releasing from that."""
    relation = "is on this load balancer"
    return parts("pool", row["pools"], relation) + parts("listener", row["listeners"], relation)
