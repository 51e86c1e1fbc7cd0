"""AWS::EC2::EIP and AWS::EC2::EIPAssociation."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from resources.aws.ec2.translated import Translated
from resources.contract import Blocker, Change, Claim, Context, Done, Effect, Failure, NotYet, Observation, Thing
from resources.neutron.floating_ips import floating
from resources.nova import floating_ip, ports
from resources.schema import Attribute, Flaw, Reference, Text
from resources.values import Values, has_unknown


class EIP(floating_ip.FloatingIP):
    """A floating IP on the cloud's external network. A reference to it gives the address."""

    type_name = "AWS::EC2::EIP"
    properties = {
        "InstanceId": Reference("server", doc="The instance that it leads to.", updatable=True),
        "Domain": Text(doc="Every address is in a VPC.", allowed=("vpc",)),
    }
    attributes = {"AllocationId": Attribute("The id of the floating IP.")}
    renamed = {"AllocationId": "id"}
    unsent = frozenset({"Domain"})
    separate = frozenset({"InstanceId"})

    def awaits(self, written: Values) -> Iterable[Hashable]:
        return [("routes",)]

    def reference(self, thing: Thing) -> Any:
        return thing.attributes.get("address", thing.physical_id)

    def exposed(self, ctx: Context, row: Values) -> dict[str, Any]:
        return super().exposed(ctx, row) | {"address": row["floating_ip_address"]}

    def set_apart(self, ctx: Context, thing: Thing, name: str, value: Any) -> None:
        if value:
            floating_ip.lead_to(ctx, thing.physical_id, value)
        else:
            ports.point(ctx, thing.physical_id, None)

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        seen = super().observe(ctx, thing)
        if "InstanceId" not in thing.values:
            return seen
        return replace(seen, values={"InstanceId": floating_ip.server_of(ctx, seen.attributes["show"])})

    def satisfies(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        return name == "Domain" or super().satisfies(ctx, row, name, values)

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        if "InstanceId" not in change.names or not (row := self.get(ctx, thing))["port_id"]:
            return []
        server = floating_ip.server_of(ctx, row)
        if server and server == change.values.get("InstanceId"):
            return []
        # If it leads where this resource did not point it, an association may have. Its id names the port or server.
        ends = () if server and server == thing.values.get("InstanceId") else filter(None, (row["port_id"], server))
        taken = (floating.taking(row, f"{row['id']}:{end}", floating.ASSOCIATION) for end in ends)
        return [floating.interruption(row), *taken]

    def claims(self, values: Values) -> Iterable[Claim]:
        if values.get("InstanceId") and not has_unknown(values["InstanceId"]):
            yield Claim("floating IP of server", values["InstanceId"], "InstanceId", releasable=True, enforced=False)

    def hold_on(self, thing: Thing, blocker: Blocker) -> Claim | None:
        return next(iter(self.claims(thing.values)), None) if blocker.id == thing.physical_id else None

    def release(self, ctx: Context, thing: Thing, claim: Claim) -> Done | NotYet:
        ports.point(ctx, thing.physical_id, None)
        return Done()

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        return floating.unrouted(error) or super().obstacles(ctx, values, error)


class EIPAssociation(Translated):
    """Points an EIP at an instance or a network interface."""

    type_name = "AWS::EC2::EIPAssociation"
    known_by = "name"
    inner = floating_ip.FloatingIPAssociation()
    properties = {
        "EIP": Reference("floatingip", doc="The address.", updatable=True),
        "AllocationId": Reference("floatingip", doc="The same, by id.", updatable=True),
        "InstanceId": Reference("server", doc="The instance, unless an interface is given.", updatable=True),
        "NetworkInterfaceId": Reference("port", doc="The interface.", updatable=True),
    }
    meanings = {
        "EIP": "floating_ip",
        "AllocationId": "floating_ip",
        "InstanceId": "server_id",
        "NetworkInterfaceId": "port",
    }

    def check(self, written: Values) -> Iterator[Flaw]:
        given = [written[name] for name in ("EIP", "AllocationId") if name in written]
        if not given or (len(given) > 1 and not has_unknown(given)):
            yield Flaw(("EIP",), "or AllocationId is required, and not both")
        if not written.keys() & {"InstanceId", "NetworkInterfaceId"}:
            yield Flaw(("InstanceId",), "or NetworkInterfaceId is required")

    def reshaped(self, values: Values) -> Values:
        return {"server_id": None} if "NetworkInterfaceId" in values else {}
