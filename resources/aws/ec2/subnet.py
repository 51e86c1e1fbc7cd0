"""AWS::EC2::Subnet."""

import ipaddress
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from resources.aws.ec2.translated import NEUTRON_TAGS, Translated, as_labels
from resources.aws.ec2.vpc import INTERFACE, SUBNET_DESCRIPTION, join_vpc_router, leave_vpc_router, vpc_interface
from resources.contract import Blocker, Change, Context, Done, NotYet, Thing
from resources.neutron.networks import subnet
from resources.neutron.properties import known
from resources.schema import Attribute, Cidr, Flaw, Reference, Text
from resources.values import Values

_LEAVING = "leaving"  # in its data, from when a delete begins to take it off the router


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
        tags = {"tags": as_labels(values["Tags"])} if "Tags" in values else {}
        return {"value_specs": {"description": SUBNET_DESCRIPTION}, **tags}

    def attribute(self, thing: Thing, name: str) -> Any:
        return thing.values.get(name) if name == "AvailabilityZone" else super().attribute(thing, name)

    def predict(self, values: Values, thing: Thing | None, changed: frozenset[str]) -> Values:
        return {**super().predict(values, thing, changed), "AvailabilityZone": values.get("AvailabilityZone")}

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        return NotYet("joining its router", seconds=0, physical_id=super().create(ctx, values).physical_id)

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        join_vpc_router(ctx, thing.physical_id)
        return super().settle(ctx, thing)

    def must_update(self, thing: Thing, *, acted: bool) -> str:
        return "to put it back on its router" if _LEAVING in thing.data else ""

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        """Also put it back on the router, if a delete that failed has taken it off."""
        if _LEAVING not in thing.data:
            return super().update(ctx, thing, change)
        join_vpc_router(ctx, thing.physical_id)
        return NotYet("updating", seconds=0, data={name: v for name, v in thing.data.items() if name != _LEAVING})

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        """Leave the router only if nothing else is on the subnet, so that a delete that is refused cuts nobody off."""
        if not self.blockers(ctx, thing):
            if _LEAVING not in thing.data:
                return NotYet("leaving its router", seconds=0, data={**thing.data, _LEAVING: True})
            leave_vpc_router(ctx, thing.physical_id)
        return super().delete(ctx, thing)

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        if not (link := vpc_interface(ctx, thing.physical_id)):
            return super().blockers(ctx, thing)
        others = [each for each in super().blockers(ctx, thing) if each.held_by != link.values["router"]]
        return [*others, *INTERFACE.blockers(ctx, link)]
