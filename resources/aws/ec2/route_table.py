"""AWS::EC2::RouteTable and AWS::EC2::SubnetRouteTableAssociation."""

from collections.abc import Hashable, Iterable
from contextlib import suppress

from resources import marks
from resources.aws.ec2.translated import NEUTRON_TAGS, Translated, as_labels
from resources.aws.ec2.vpc import (
    INTERFACE,
    external_network_of,
    join_vpc_router,
    leave_vpc_router,
    router_of,
    vpc_interface,
)
from resources.contract import Blocker, Change, Context, Done, Effect, Failure, Impact, NotFound, NotYet, Thing
from resources.neutron import api
from resources.neutron.properties import known
from resources.neutron.routers.router import Router
from resources.schema import Reference
from resources.values import Values


class RouteTable(Translated):
    """A Neutron router for those subnets of a VPC that are associated with it. It has the VPC's internet gateway."""

    type_name = "AWS::EC2::RouteTable"
    inner = Router()
    properties = {"VpcId": Reference("network", doc="The VPC.", required=True), "Tags": NEUTRON_TAGS}
    meanings = {"Tags": "tags"}

    def provides(self, written: Values) -> Iterable[Hashable]:
        return [("route tables", written.get("VpcId"))]

    def reshaped(self, values: Values) -> Values:
        tags = {"tags": as_labels(values["Tags"])} if "Tags" in values else {}
        return {"value_specs": {"description": _description(values.get("VpcId", ""))}, **tags}

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        held = marks.unmarked(api.get(ctx, "router", thing.physical_id)["description"])
        return change.names & {"VpcId"} if held == _description(change.values["VpcId"]) else ()

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        return NotYet("finishing", seconds=0, physical_id=super().create(ctx, values).physical_id)

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        """Connect it to the VPC's internet gateway, or to one that the VPC's own router was given."""
        network = api.get(ctx, "network", thing.values["VpcId"])
        if external := external_network_of(network) or gateway_of(router_of(ctx, network) or {}):
            api.put(ctx, "router", thing.physical_id, external_gateway_info={"network_id": external})
        return super().settle(ctx, thing)


class SubnetRouteTableAssociation(Translated):
    """Moves a subnet from its VPC's router to a route table's, and back when it is deleted."""

    type_name = "AWS::EC2::SubnetRouteTableAssociation"
    inner = INTERFACE
    properties = {
        "RouteTableId": Reference("router", doc="The route table.", required=True),
        "SubnetId": Reference("subnet", doc="The subnet.", required=True),
    }
    meanings = {"RouteTableId": "router", "SubnetId": "subnet"}

    def provides(self, written: Values) -> Iterable[Hashable]:
        return self.inner.provides(self._values(written))

    def create_effects(self, ctx: Context, values: Values) -> Iterable[Effect]:
        effects = list(super().create_effects(ctx, values))
        if known(values["SubnetId"]) and not effects:
            detail = "its subnet has no gateway while it moves to the route table"
            effects.append(Effect(Impact.INTERRUPTS, detail, values["SubnetId"], "subnet"))
        return effects

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        """Move the subnet. If the route table refuses it, it goes back."""
        leave_vpc_router(ctx, thing.values["SubnetId"])
        try:
            return super().settle(ctx, thing)
        except Failure:
            with suppress(Failure):
                join_vpc_router(ctx, thing.values["SubnetId"])
            raise

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        with suppress(NotFound):
            super().delete(ctx, thing)
        join_vpc_router(ctx, INTERFACE.ends(thing)["subnet"])
        return Done()

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        """Name what keeps the subnet on the VPC's router. Its interface there is in nobody's way."""
        if not (link := vpc_interface(ctx, values["SubnetId"])):
            return super().obstacles(ctx, values, error)
        others = [each for each in super().obstacles(ctx, values, error) if each.held_by != link.values["router"]]
        return [*others, *INTERFACE.blockers(ctx, link)]


def route_tables(ctx: Context, vpc: str) -> list[api.Row]:
    routers = api.rows(ctx, "routers", project_id=ctx.cloud.tenant)
    return [router for router in routers if marks.unmarked(router["description"]) == _description(vpc)]


def gateway_of(router: Values) -> str:
    """Return the id of the router's external network, or nothing."""
    return str((router.get("external_gateway_info") or {}).get("network_id", ""))


def _description(vpc: str) -> str:
    """Return a route table's description, by which its VPC finds it."""
    return f"Route table of VPC {vpc}"
