"""AWS::EC2::Subnet."""

import ipaddress
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from resources.aws.ec2.translated import NEUTRON_TAGS, Translated, as_labels
from resources.aws.ec2.vpc import router_of
from resources.contract import Blocker, Context, Done, NotYet, Thing
from resources.neutron import api
from resources.neutron.networks import subnet
from resources.neutron.properties import known
from resources.neutron.routers.router_interface import RouterInterface
from resources.schema import Attribute, Cidr, Flaw, Reference, Text
from resources.values import Values

INTERFACE = RouterInterface()


class Subnet(Translated):
    """A Neutron subnet on a VPC. It is on the VPC's router, unless it is associated with a route table."""

    type_name = "AWS::EC2::Subnet"
    inner = subnet.Subnet()
    properties = {
        "VpcId": Reference("network", doc="The VPC.", required=True),
        "CidrBlock": Cidr(doc="Its IPv4 addresses.", required=True),
        "AvailabilityZone": Text(doc="The value of its attribute. A Neutron subnet serves every zone.", updatable=True),
        "Tags": NEUTRON_TAGS,
    }
    attributes = {"AvailabilityZone": Attribute("The zone that it was given.")}
    meanings = {"VpcId": "network", "CidrBlock": "cidr", "Tags": "tags"}

    def check(self, written: Values) -> Iterable[Flaw]:
        if known(written["CidrBlock"]) and ":" in written["CidrBlock"]:
            yield Flaw(("CidrBlock",), "must be an IPv4 range")

    def check_among(self, written: Values, sibling: Callable[[Any], Values]) -> Iterable[Flaw]:
        ranges = written.get("CidrBlock"), sibling(written.get("VpcId")).get("CidrBlock")
        if known(*ranges):
            own, whole = (ipaddress.ip_network(str(cidr)) for cidr in ranges)
            if own[0] not in whole or own[-1] not in whole:
                yield Flaw(("CidrBlock",), "lies outside the CidrBlock of its VPC")

    def provides(self, written: Values) -> Iterable[Hashable]:
        return [*self.inner.provides(self._values(written)), ("routes",)]

    def reshaped(self, values: Values) -> Values:
        return {"tags": as_labels(values["Tags"])} if "Tags" in values else {}

    def attribute(self, thing: Thing, name: str) -> Any:
        return thing.values.get(name) if name == "AvailabilityZone" else super().attribute(thing, name)

    def predict(self, values: Values, thing: Thing | None, changed: frozenset[str]) -> Values:
        return {**super().predict(values, thing, changed), "AvailabilityZone": values.get("AvailabilityZone")}

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        return NotYet("joining its router", seconds=0, physical_id=super().create(ctx, values).physical_id)

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        join_vpc_router(ctx, thing.physical_id)
        return super().settle(ctx, thing)

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        """Leave the router only if nothing else is on the subnet, so that a delete that is refused cuts nobody off."""
        if not self.blockers(ctx, thing):
            leave_vpc_router(ctx, thing.physical_id)
        return super().delete(ctx, thing)

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        if not (link := vpc_interface(ctx, thing.physical_id)):
            return super().blockers(ctx, thing)
        others = [each for each in super().blockers(ctx, thing) if each.held_by != link.values["router"]]
        return [*others, *INTERFACE.blockers(ctx, link)]


def vpc_interface(ctx: Context, subnet_id: str) -> Thing | None:
    """Return the interface that the subnet has, or would have, on its VPC's router. None if there is no such router."""
    network = api.get(ctx, "network", api.get(ctx, "subnet", subnet_id)["network_id"])
    if not (router := router_of(ctx, network)):
        return None
    ends = {"router": router["id"], "subnet": subnet_id}
    return Thing(INTERFACE.identify(ctx, ends), ends)


def join_vpc_router(ctx: Context, subnet_id: str) -> None:
    """Put the subnet on its VPC's router, unless some router has it."""
    ports = api.rows(ctx, "ports", fixed_ips=f"subnet_id={subnet_id}")
    routed = any(port["device_owner"] in api.INTERFACE_OWNERS for port in ports)
    if not routed and (link := vpc_interface(ctx, subnet_id)):
        INTERFACE.settle(ctx, link)


def leave_vpc_router(ctx: Context, subnet_id: str) -> None:
    if link := vpc_interface(ctx, subnet_id):
        INTERFACE.delete(ctx, link)
