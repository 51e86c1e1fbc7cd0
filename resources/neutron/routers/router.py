from collections.abc import Hashable, Iterable
from typing import Any

from resources.contract import Blocker, Change, Claim, Context, Effect, Failure, Impact, Thing
from resources.neutron import api, blockers
from resources.neutron.base import NeutronObject
from resources.neutron.floating_ips import floating
from resources.neutron.properties import (
    ADMIN_STATE_UP,
    COMMON_ATTRIBUTES,
    FIXED_IP,
    NAME,
    STATUS,
    TAGS,
    TENANT_ID,
    VALUE_SPECS,
    addresses_kept,
    fixed_ips_seen,
    fixed_ips_sent,
    known,
    maps_in,
    not_both,
    runs_in_zones,
)
from resources.neutron.routers.router_gateway import RouterGateway
from resources.schema import Attribute, Boolean, Flaw, ListOf, Map, Reference, Text
from resources.values import Values

_GATEWAY = "external_gateway_info"


class Router(NeutronObject):
    """Routes between subnets, and to an external network."""

    type_name = "OS::Neutron::Router"
    extension = "router"
    kind = "router"
    path, singular, plural = "/routers", "router", "routers"
    properties = {
        "name": NAME,
        _GATEWAY: Map(
            {
                "network": Reference("network", doc="The external network.", required=True, updatable=True),
                "enable_snat": Boolean(doc="Whether outgoing traffic takes the gateway's address.", updatable=True),
                "external_fixed_ips": ListOf(FIXED_IP, doc="The gateway's addresses.", updatable=True),
            },
            doc="Its way out.",
            updatable=True,
        ),
        "admin_state_up": ADMIN_STATE_UP,
        "distributed": Boolean(doc="Whether it runs on every compute node. For admins."),
        "ha": Boolean(doc="Whether it runs on several agents. For admins."),
        "l3_agent_ids": ListOf(Text(), doc="The agents that run it. For admins.", updatable=True),
        "availability_zone_hints": ListOf(Text(), doc="The zones that should run it.", ordered=False),
        "tenant_id": TENANT_ID,
        "tags": TAGS,
        "value_specs": VALUE_SPECS,
    }
    attributes = {
        **COMMON_ATTRIBUTES,
        "status": STATUS,
        "admin_state_up": Attribute("Whether it is switched on."),
        _GATEWAY: Attribute("Its gateway, with its addresses.", heat_type="map", volatile=True),
    }
    separate = frozenset({"tags", "l3_agent_ids"})
    chosen = frozenset({"availability_zone_hints"})
    hindered = frozenset({_GATEWAY})
    interrupting = {
        "admin_state_up": "it is switched off, and routes nothing",
        "l3_agent_ids": "it routes nothing while it moves to other agents",
        _GATEWAY: "connections through its gateway are cut",
    }

    def translate(self, given: Values) -> Values:
        result = dict(given)
        if result.get(_GATEWAY) in ({}, ""):
            del result[_GATEWAY]
        if agent := result.pop("l3_agent_id", None):
            others = result.get("l3_agent_ids") or []
            result["l3_agent_ids"] = [agent, *others] if isinstance(others, list) else others
        return result

    def check(self, written: Values) -> Iterable[Flaw]:
        yield from super().check(written)
        yield from not_both(written, "distributed", "l3_agent_ids")
        agents = written.get("l3_agent_ids")
        if isinstance(agents, list) and len(agents) > 1 and not written.get("ha"):
            yield Flaw(("l3_agent_ids",), 'may name only one agent, unless "ha" is true')

    def provides(self, written: Values) -> Iterable[Hashable]:
        return [("routes",)] if _GATEWAY in written else []

    def awaits(self, written: Values) -> Iterable[Hashable]:
        return [("subnets", gateway.get("network")) for gateway in maps_in([written.get(_GATEWAY)])]

    def fields(self, ctx: Context, values: Values) -> dict[str, Any]:
        body = super().fields(ctx, values)
        if gateway := values.get(_GATEWAY):
            body[_GATEWAY] = {"network_id": gateway["network"]}
            if "enable_snat" in gateway:
                body[_GATEWAY]["enable_snat"] = gateway["enable_snat"]
            if addresses := fixed_ips_sent(gateway.get("external_fixed_ips", [])):
                body[_GATEWAY]["external_fixed_ips"] = addresses
        return body

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        values = super().seen(row, recorded)
        if held := values.get(_GATEWAY):
            wanted = recorded[_GATEWAY]
            addresses = fixed_ips_seen(held.get("external_fixed_ips", []), wanted.get("external_fixed_ips", []))
            now = {**wanted, **held, "network": held["network_id"], "external_fixed_ips": addresses}
            values[_GATEWAY] = {key: now[key] for key in wanted}
        return values

    def satisfies(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        if name == "l3_agent_ids" and name in values:
            return set(api.hosts(ctx, "router", row["id"], "l3")) == set(values[name])
        return runs_in_zones(row, name, values) or super().satisfies(ctx, row, name, values)

    def disturbs(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        if name != _GATEWAY:
            return super().disturbs(ctx, row, name, values)
        if not (held := row[_GATEWAY]):
            return False
        wanted, addresses = values.get(_GATEWAY, {}), held.get("external_fixed_ips", [])
        asked = fixed_ips_sent(wanted.get("external_fixed_ips", []))
        renumbered = bool(asked) and addresses_kept(addresses, asked) != addresses
        return renumbered or _leaves(row, values) or held.get("enable_snat", True) != wanted.get("enable_snat", True)

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        effects = list(super().update_effects(ctx, thing, change))
        if _GATEWAY in change.names and (held := self.get(ctx, thing)[_GATEWAY]):
            network = held["network_id"]
            gateway = f"{thing.physical_id}:{network}"  # the id of a RouterGateway that stands for it too
            if _GATEWAY not in change.values:
                detail = "its gateway is removed, and that address is given up"
                effects.append(Effect(Impact.DESTROYS, detail, gateway, RouterGateway.kind))
            elif network != thing.values.get(_GATEWAY, {}).get("network"):
                detail = f"it takes over the gateway to {network}, which something else gave it"
                effects.append(Effect(Impact.REACHES, detail, gateway, RouterGateway.kind, takes_over=True))
        return effects

    def update_body(self, ctx: Context, thing: Thing, change: Change) -> dict[str, Any]:
        """Keep other resources' routes where value_specs gives routes, since Neutron replaces the whole list."""
        body = super().update_body(ctx, thing, change)
        if isinstance(body.get("routes"), list):
            own = [*(thing.values.get("value_specs", {}).get("routes") or ()), *body["routes"]]
            body["routes"] = body["routes"] + [route for route in self.get(ctx, thing)["routes"] if route not in own]
        return body

    def hindrances(self, ctx: Context, thing: Thing, change: Change) -> list[Blocker]:
        if not _leaves(self.get(ctx, thing), change.values):
            return []
        return floating.routed_through(ctx, thing.physical_id, "needs the gateway that the router is to give up")

    def set_apart(self, ctx: Context, thing: Thing, name: str, value: Any) -> None:
        if name == "l3_agent_ids":
            api.host_on(ctx, "router", thing.physical_id, "l3", value or [])
        else:
            super().set_apart(ctx, thing, name, value)

    def claims(self, values: Values) -> Iterable[Claim]:
        for network, address in _gateway_addresses(values):
            yield Claim("address", f"{address} on {network}", _GATEWAY)

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        interfaces = blockers.ports(ctx, api.interface_ports(ctx, thing.physical_id), "is an interface of this router")
        return interfaces + floating.routed_through(ctx, thing.physical_id, "is routed through this router")

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        if blockers.refused_as(error, "IpAddressAlreadyAllocated", "IpAddressInUse"):
            return [holder for at in _gateway_addresses(values) for holder in blockers.address_holders(ctx, *at)]
        return super().obstacles(ctx, values, error)


def _leaves(row: Values, values: Values) -> bool:
    """True if the router has a gateway, and `values` may not want one on that network."""
    wanted = [gateway.get("network") for gateway in maps_in([values.get(_GATEWAY)])]
    return bool(row[_GATEWAY]) and row[_GATEWAY]["network_id"] not in wanted


def _gateway_addresses(values: Values) -> list[tuple[str, str]]:
    return [
        (gateway["network"], wanted["ip_address"])
        for gateway in maps_in([values.get(_GATEWAY)])
        for wanted in maps_in(gateway.get("external_fixed_ips"))
        if known(gateway.get("network"), wanted.get("ip_address"))
    ]
