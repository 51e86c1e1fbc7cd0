"""AWS::EC2::InternetGateway and AWS::EC2::VPCGatewayAttachment."""

from collections.abc import Hashable, Iterable

from resources.aws.ec2.route_table import gateway_of, route_tables
from resources.aws.ec2.translated import tags
from resources.aws.ec2.vpc import GATEWAY_TAG, external_network_of
from resources.contract import Blocker, Change, Claim, Context, Done, Failure, NotYet, ResourceType, Thing
from resources.neutron import api, blockers
from resources.neutron.floating_ips import floating
from resources.neutron.link import Link
from resources.neutron.properties import known
from resources.schema import Reference, Text
from resources.values import Values


class InternetGateway(ResourceType):
    """Stands for the cloud's external network, in a VPCGatewayAttachment. Nothing is made for it."""

    type_name = "AWS::EC2::InternetGateway"
    pure = True
    properties = {"Tags": tags("Labels. They are kept with the resource, as the cloud has nothing.", updatable=True)}

    def create(self, ctx: Context, values: Values) -> Done:
        return Done(ctx.name)


class VPCGatewayAttachment(Link):
    """Connects each route table of a VPC, now and later, to the cloud's external network."""

    type_name = "AWS::EC2::VPCGatewayAttachment"
    extension = "router"
    kind = "gateway attachment"
    properties = {
        "VpcId": Reference("network", doc="The VPC.", required=True),
        "InternetGatewayId": Text(
            doc="The gateway. Every one stands for the same network.", default="", updatable=True
        ),
        "VpnGatewayId": Text(unsupported="there is no type for a VPN gateway"),
    }
    id_form = r"(?P<VpcId>[^:]+):internet"
    goes_with = acts_on = ("VpcId",)

    def provides(self, written: Values) -> Iterable[Hashable]:
        return [("routes",)]

    def awaits(self, written: Values) -> Iterable[Hashable]:
        return [("route tables", written.get("VpcId"))]

    def claims(self, values: Values) -> Iterable[Claim]:
        if known(values.get("VpcId")):
            yield Claim("internet gateway of VPC", values["VpcId"], "VpcId", enforced=False)

    def identify(self, ctx: Context, values: Values) -> str:
        return f"{values['VpcId']}:internet"

    def look(self, ctx: Context, thing: Thing) -> Values | None:
        vpc = self.ends(thing)["VpcId"]
        if not (external := external_network_of(api.get(ctx, "network", vpc))):
            return None
        tables = {table["id"]: gateway_of(table) for table in route_tables(ctx, vpc)}
        return {"network_id": external, "route_tables": tables}

    def seen(self, row: Values, recorded: Values) -> Values:
        lacking = sorted(table for table, external in row["route_tables"].items() if external != row["network_id"])
        return {"InternetGatewayId": f"none for {', '.join(lacking)}" if lacking else recorded["InternetGatewayId"]}

    def join(self, ctx: Context, values: Values) -> Done:
        """Tag the VPC first, so that a route table that is made meanwhile connects itself."""
        vpc = values["VpcId"]
        external = external_network_of(api.get(ctx, "network", vpc)) or api.external_network(ctx, "For a gateway")
        ctx.cloud.call(self.service, "PUT", _tag(vpc, external))
        for table in route_tables(ctx, vpc):
            if gateway_of(table) != external:
                api.put(ctx, "router", table["id"], external_gateway_info={"network_id": external})
        return Done()

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        return self.settle(ctx, Thing(thing.physical_id, change.values))

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        if row := self.look(ctx, thing):
            for table in _connected(row):
                api.put(ctx, "router", table, external_gateway_info={})
            ctx.cloud.call(self.service, "DELETE", _tag(self.ends(thing)["VpcId"], row["network_id"]))
        return Done()

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        tables = _connected(row) if (row := self.look(ctx, thing)) else []
        return [ip for table in tables for ip in floating.routed_through(ctx, table, "is routed through this gateway")]

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        return blockers.reached_quotas(ctx, error)


def _tag(vpc: str, external: str) -> str:
    return api.path("networks", vpc, "tags", GATEWAY_TAG + external)


def _connected(row: Values) -> list[str]:
    return [table for table, external in row["route_tables"].items() if external == row["network_id"]]
