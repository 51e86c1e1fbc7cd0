import ipaddress
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

from resources.contract import Blocker, Change, Claim, Context, Done, Effect, Failure, Impact, NotYet, Thing
from resources.neutron import api, blockers
from resources.neutron.base import NeutronObject
from resources.neutron.floating_ips import floating
from resources.neutron.properties import VALUE_SPECS, DnsName, known
from resources.rest import going_along
from resources.schema import Address, Attribute, Flaw, Reference
from resources.values import Values


class FloatingIP(NeutronObject):
    """An address on an external network that leads to a port."""

    type_name = "OS::Neutron::FloatingIP"
    extension = "router"
    kind = "floatingip"
    path, singular, plural = "/floatingips", "floatingip", "floatingips"
    properties = {
        "floating_network": Reference(
            "network", doc="The external network.", required=True, formerly="floating_network_id"
        ),
        "floating_subnet": Reference("subnet", doc="The subnet to take the address from."),
        "floating_ip_address": Address(doc="The address to ask for. Usually for admins."),
        "port_id": Reference("port", doc="The port that it leads to.", updatable=True),
        "fixed_ip_address": Address(doc="Which of the port's addresses it leads to.", updatable=True),
        # Neutron cannot change these two, and a replacement would lose the address.
        "dns_name": DnsName(doc="Its name in DNS.", immutable=True),
        "dns_domain": DnsName(doc="The domain of that name, ending in a dot.", immutable=True),
        "value_specs": replace(VALUE_SPECS, updatable=False),
    }
    attributes = {
        "floating_ip_address": Attribute("The address."),
        "floating_network_id": Attribute("The id of the external network."),
        "tenant_id": Attribute("The id of the project that owns it."),
        "port_id": Attribute("The id of the port that it leads to.", volatile=True),
        "fixed_ip_address": Attribute("The address that it leads to.", volatile=True),
        "router_id": Attribute("The id of the router that serves it.", volatile=True),
    }
    renamed = {"floating_network": "floating_network_id", "floating_subnet": "subnet_id"}
    chosen = frozenset({"floating_subnet", "floating_ip_address"})
    goes_with = ("floating_network",)
    hindered = frozenset({"port_id"})

    def check(self, written: Values) -> Iterable[Flaw]:
        yield from super().check(written)
        if known(written.get("fixed_ip_address")) and "port_id" not in written:
            yield Flaw(("fixed_ip_address",), 'needs "port_id"')

    def awaits(self, written: Values) -> Iterable[Hashable]:
        return [("routes",), ("subnets", written.get("floating_network")), floating.forwarded(written.get("port_id"))]

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        """Return where it leads, since nothing else about it can change."""
        return {name: row[name] for name in ("port_id", "fixed_ip_address") if name in recorded}

    def satisfies(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        if name == "floating_subnet" and name in values:
            ranges = [subnet["cidr"] for subnet in api.rows(ctx, "subnets", id=values[name])]
            return any(ipaddress.ip_address(row["floating_ip_address"]) in ipaddress.ip_network(r) for r in ranges)
        return super().satisfies(ctx, row, name, values)

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        if not change.names & {"port_id", "fixed_ip_address"}:
            return []
        row = self.get(ctx, thing)
        if not floating.leads_elsewhere(row, change.values):
            return []
        if row["port_id"] == thing.values.get("port_id"):
            return [floating.interruption(row)]
        # An association may have pointed it there. Its id names the port, or the port's server.
        ends = filter(None, [row["port_id"], (row.get("port_details") or {}).get("device_id")])
        return [
            floating.interruption(row),
            *(floating.taking(row, f"{row['id']}:{end}", floating.ASSOCIATION) for end in ends),
        ]

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        row = self.get(ctx, thing)
        lost = Effect(Impact.DESTROYS, f"the address {row['floating_ip_address']} is given up, and may go to anybody")
        return [lost, *going_along(floating.FORWARDING, floating.forwardings(ctx, row), "port forwarding")]

    def hindrances(self, ctx: Context, thing: Thing, change: Change) -> list[Blocker]:
        rows = floating.forwardings(ctx, self.get(ctx, thing)) if "port_id" in change.values else []
        return floating.forwarding_blockers(rows, "uses this floating IP")

    def update_body(self, ctx: Context, thing: Thing, change: Change) -> dict[str, Any]:
        return floating.target(change.values) if change.names & {"port_id", "fixed_ip_address"} else {}

    def claims(self, values: Values) -> Iterable[Claim]:
        yield from floating.port_claim(values)
        network, address = values.get("floating_network"), values.get("floating_ip_address")
        if known(network, address):
            yield Claim("address", f"{address} on {network}", "floating_ip_address")

    def release(self, ctx: Context, thing: Thing, claim: Claim) -> Done | NotYet:
        row = self.get(ctx, thing)
        if row["port_id"] == claim.key:
            row = self.put(ctx, thing, {"port_id": None})
        return Done(attributes=self.exposed(ctx, row))

    def hold_on(self, thing: Thing, blocker: Blocker) -> Claim | None:
        return next(floating.port_claim(thing.values), None) if blocker.id == thing.physical_id else None

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        if blockers.refused_as(error, "IpAddressAlreadyAllocated") and (address := values.get("floating_ip_address")):
            network = values["floating_network"]
            rows = api.rows(ctx, self.plural, floating_network_id=network, floating_ip_address=address)
            return blockers.floating_ips(rows, "has the address") or blockers.address_holders(ctx, network, address)
        return floating.rivals(ctx, values, error) or super().obstacles(ctx, values, error)
