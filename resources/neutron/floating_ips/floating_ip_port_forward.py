from collections.abc import Hashable, Iterable
from typing import Any

from resources.contract import Blocker, Change, Claim, Context, Failure, Thing
from resources.neutron import api, blockers
from resources.neutron.floating_ips import floating
from resources.neutron.properties import known
from resources.neutron.unique import UniqueObject
from resources.schema import Address, Integer, Reference, Text
from resources.values import Values

_PROTOCOLS = ("tcp", "udp", "icmp", "icmp6", "sctp", "dccp")


class FloatingIPPortForward(UniqueObject):
    """Forwards one TCP or UDP port of a floating IP to a port's address."""

    type_name = "OS::Neutron::FloatingIPPortForward"
    extension = "floating-ip-port-forwarding"
    path, singular, plural = "/floatingips/{floating_ip}/port_forwardings", "port_forwarding", "port_forwardings"
    properties = {
        "floating_ip": Reference("floatingip", doc="The floating IP.", required=True),
        "protocol": Text(doc="The protocol.", required=True, updatable=True, allowed=_PROTOCOLS),
        "external_port": Integer(doc="The number outside.", required=True, updatable=True, minimum=1, maximum=65535),
        "internal_port": Reference("port", doc="The Neutron port that it leads to.", required=True, updatable=True),
        "internal_ip_address": Address(doc="Which of that port's addresses.", required=True, updatable=True),
        "internal_port_number": Integer(
            doc="The number inside. By default the same as outside.", updatable=True, minimum=1, maximum=65535
        ),
    }
    renamed = {"internal_port": "internal_port_id", "internal_port_number": "internal_port"}
    unsent = frozenset({"floating_ip"})
    identity = ("protocol", "external_port")
    kind = floating.FORWARDING
    goes_with = ("floating_ip", "internal_port")
    interrupting = dict.fromkeys(properties.keys() - {"floating_ip"}, "connections through it are cut")

    def provides(self, written: Values) -> Iterable[Hashable]:
        return [floating.forwarded(written.get("internal_port"))]

    def awaits(self, written: Values) -> Iterable[Hashable]:
        return [("routes",)]

    def claims(self, values: Values) -> Iterable[Claim]:
        protocol, number, floating_ip = (values.get(name) for name in (*self.identity, "floating_ip"))
        if known(protocol, number, floating_ip):
            yield Claim("forwarded port", f"{protocol} {number} of {floating_ip}", "floating_ip", enforced=False)
        port, address = values.get("internal_port"), values.get("internal_ip_address")
        if known(protocol, inner := values.get("internal_port_number", number), port, address):
            yield Claim("forwarding target", f"{protocol} {inner} of {address} on {port}", "internal_port")
        # Neutron forwards neither from a floating IP that leads to a whole port, nor to such a port.
        if known(floating_ip):
            yield Claim("floating IP", values["floating_ip"], "floating_ip", momentary=True)
        if known(port):
            yield Claim(floating.OF_PORT, values["internal_port"], "internal_port", momentary=True)

    def satisfies(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        return super().satisfies(ctx, row, name, {"internal_port_number": values["external_port"], **values})

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        """Return the associations that keep the floating IP, or the port, from taking a forwarding."""
        if not blockers.refused_as(error, "FloatingIPPortAlreadyAssociated", "PortHasBindingFloatingIP"):
            return floating.unrouted(error) or super().obstacles(ctx, values, error)
        rows = [
            api.get(ctx, "floatingip", values["floating_ip"]),
            *api.rows(ctx, "floatingips", port_id=values["internal_port"]),
        ]
        rows, relation = [row for row in rows if row["port_id"]], "leads to a whole port"
        others = blockers.floating_ips([row for row in rows if row["id"] != values["floating_ip"]], relation)
        return others + [
            Blocker(floating.ASSOCIATION, f"{row['id']}:{row['port_id']}", relation=relation) for row in rows
        ]

    def create_body(self, ctx: Context, values: Values) -> dict[str, Any]:
        return super().create_body(ctx, {"internal_port_number": values["external_port"], **values})

    def update_body(self, ctx: Context, thing: Thing, change: Change) -> dict[str, Any]:
        return self.create_body(ctx, change.values)
