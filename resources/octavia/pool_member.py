from collections.abc import Iterable

from resources.contract import Blocker, Claim, Context, Failure
from resources.neutron.properties import known
from resources.octavia import base
from resources.schema import Address, Integer, ListOf, Reference, Text
from resources.values import Values


class PoolMember(base.OctaviaObject):
    """An address and port that gets a share of a pool's traffic."""

    type_name = "OS::Octavia::PoolMember"
    kind = singular = "member"
    path, plural = "/lbaas/pools/{pool}/members", "members"
    described = False
    properties = {
        "pool": Reference("pool", doc="Its pool.", required=True),
        "address": Address(doc="Its address.", required=True),
        "protocol_port": base.port_number("The port that it serves on.", required=True),
        "subnet": Reference("subnet", doc="The subnet through which it is reached; by default the load balancer's."),
        "weight": Integer(
            doc="Its share. At 0 it gets nothing new.", default=1, minimum=0, maximum=256, updatable=True
        ),
        "monitor_address": Address(doc="Another address at which to check its health.", updatable=True),
        "monitor_port": base.port_number("Another port on which to check its health.", updatable=True),
        "admin_state_up": base.ADMIN_STATE_UP,
        "tags": ListOf(Text(max_length=255), doc="Its tags.", ordered=False, updatable=True),
    }
    renamed = {"subnet": "subnet_id"}
    unsent = frozenset({"pool"})
    part_of = "pool"
    goes_with = acts_on = ("pool",)

    def claims(self, values: Values) -> Iterable[Claim]:
        pool, address, port = (values.get(name) for name in ("pool", "address", "protocol_port"))
        if known(pool, address, port):
            yield Claim("pool member", f"{address} port {port} in {pool}", "address", enforced=False)

    def satisfies(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        """Take no subnet, and the load balancer's own, for the same."""
        if name != "subnet" or row["subnet_id"] == values.get(name):
            return super().satisfies(ctx, row, name, values)
        if not known(values["pool"]):
            return False
        [balancer] = base.fetch(ctx, "pool", values["pool"])["loadbalancers"]
        own = base.fetch(ctx, "loadbalancer", balancer["id"])["vip_subnet_id"]
        return {row["subnet_id"], values.get(name)} == {None, own}

    def twin(self, ctx: Context, values: Values) -> Values | None:
        return self.unmarked_twin(ctx, self.listed(ctx, values, address=values["address"]), values)

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        rows = self.listed(ctx, values, address=values["address"]) if base.is_duplicate(error) else []
        rivals = [row for row in rows if row["protocol_port"] == values["protocol_port"]]
        return base.parts(self.kind, rivals, "has that address and port")
