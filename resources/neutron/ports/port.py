from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

from resources.contract import (
    Blocker,
    Change,
    Claim,
    CloudError,
    Context,
    Done,
    Effect,
    Failure,
    Impact,
    InUse,
    MustReplace,
    NotYet,
    Thing,
)
from resources.neutron import api, blockers
from resources.neutron.base import NeutronObject
from resources.neutron.floating_ips import floating
from resources.neutron.ports import port_schema
from resources.neutron.properties import (
    addresses_kept,
    addresses_named,
    fixed_ips_seen,
    fixed_ips_sent,
    known,
    maps_in,
    not_both,
)
from resources.schema import Flaw
from resources.values import Unknown, Values, has_unknown

_DEVICE = ("device_id", "device_owner")
_ADDRESSES = frozenset({"fixed_ips", "no_fixed_ips"})


class Port(NeutronObject):
    """A connection to a network, with its addresses."""

    type_name = "OS::Neutron::Port"
    kind = "port"
    path, singular, plural = "/ports", "port", "ports"
    properties = port_schema.PROPERTIES
    attributes = port_schema.ATTRIBUTES
    renamed = {"network": "network_id", "qos_policy": "qos_policy_id"}
    unsent = frozenset({"replacement_policy", "no_fixed_ips", "fixed_ips"})
    resets = {"dns_name": "", "propagate_uplink_status": True}
    fetched = frozenset({"subnets", "network"})
    hindered = _ADDRESSES
    chosen = frozenset({"mac_address"})
    interrupting = {
        "admin_state_up": "it is switched off",
        "binding:vnic_type": "it is unplugged and plugged in again",
        "port_security_enabled": "its traffic is filtered from now on",
        "security_groups": "traffic that only a group which it leaves allowed is cut",
        "allowed_address_pairs": "it may no longer send from an address that it could",
        **dict.fromkeys(_DEVICE, "it is taken from the device that has it"),
    }

    def check(self, written: Values) -> Iterable[Flaw]:
        yield from super().check(written)
        yield from not_both(written, "fixed_ips", "no_fixed_ips")

    def awaits(self, written: Values) -> Iterable[Hashable]:
        return [("subnets", written.get("network"))]

    def always_replaced(self, values: Values) -> bool:
        return values.get("replacement_policy") == "REPLACE_ALWAYS"

    def create_body(self, ctx: Context, values: Values) -> dict[str, Any]:
        # A default is left to Neutron: sending one can need an extension, or a right that members lack.
        given = {name: value for name, value in values.items() if value != self.properties[name].default}
        addresses = _addresses_asked(values)
        return super().create_body(ctx, given) | ({} if addresses is None else {"fixed_ips": addresses})

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        values = super().seen(row, {name: v for name, v in recorded.items() if v or name not in _DEVICE})
        if "fixed_ips" in recorded:
            values["fixed_ips"] = fixed_ips_seen(row["fixed_ips"], recorded["fixed_ips"])
        if recorded.get("no_fixed_ips"):
            values["no_fixed_ips"] = not row["fixed_ips"]
        if "allowed_address_pairs" in values:
            values["allowed_address_pairs"] = _pairs_seen(row, recorded["allowed_address_pairs"])
        return values

    def fetch(self, ctx: Context, row: Values, name: str) -> Any:
        if name == "network":
            return api.shown(api.get(ctx, "network", row["network_id"]))
        return [api.shown(api.get(ctx, "subnet", subnet)) for subnet in api.subnets_of(row)]

    def disturbs(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        if name == "security_groups":
            default = [] if name in values else [group.id for group in ctx.cloud.lookup("security_group", "default")]
            filtered = values.get("port_security_enabled") is not False
            return filtered and not set(row.get(name, ())) <= set(values.get(name, default))
        if name == "allowed_address_pairs":
            wanted = [{"mac_address": row["mac_address"], **pair} for pair in values.get(name, ())]
            return any(pair not in wanted for pair in _pairs_held(row))
        if name == "port_security_enabled":
            return row.get(name) is False and values.get(name) is not False
        return bool(row.get(name)) and super().disturbs(ctx, row, name, values)

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        effects = list(super().update_effects(ctx, thing, Change(change.values, _to_send(thing, change))))
        if not change.names & _ADDRESSES:
            return effects
        row = self.get(ctx, thing)
        kept = _kept(row, change.values)
        lost = [ip["ip_address"] for ip in row["fixed_ips"] if ip not in kept]
        if lost and row["device_owner"] in api.INTERFACE_OWNERS and row["device_id"] != thing.values.get("device_id"):
            raise MustReplace("Neutron does not change the address of a router's interface")
        gives_up = "may give up" if has_unknown(change.values.get("fixed_ips")) else "gives up"
        effects += [Effect(Impact.INTERRUPTS, f"it {gives_up} the address {address}") for address in lost]
        if lost and ctx.cloud.supports("network", extension="floating-ip-port-forwarding"):
            effects += [
                Effect(
                    Impact.REACHES,
                    f"the forwarding of port {each['external_port']} to it is deleted",
                    each["id"],
                    floating.FORWARDING,
                )
                for floating_ip in api.rows(ctx, "floatingips")
                for each in floating.forwardings(ctx, floating_ip)
                if each["internal_port_id"] == row["id"] and each["internal_ip_address"] in lost
            ]
        return effects

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        answer = super().update(ctx, thing, change)
        if isinstance(answer, NotYet) or not thing.data.get("floating"):
            return answer
        floating.put_back(ctx, self.get(ctx, thing), thing.data["floating"])
        return replace(answer, data={})

    def update_body(self, ctx: Context, thing: Thing, change: Change) -> dict[str, Any]:
        body = super().update_body(ctx, thing, Change(change.values, _to_send(thing, change)))
        if change.names & _ADDRESSES:
            body |= self._addresses(ctx, thing, _addresses_asked(change.values))
        if change.names & {"security_groups", "port_security_enabled"}:
            body |= self._filtering(ctx, thing, change)
        if isinstance(body.get("binding:profile"), dict):
            body["binding:profile"] = self._profile(ctx, thing, body["binding:profile"])
        return body

    def predict(self, values: Values, thing: Thing | None, changed: frozenset[str]) -> Values:
        follow = {"no_fixed_ips": "fixed_ips", "port_security_enabled": "security_groups"}
        return super().predict(values, thing, changed | {follow[name] for name in changed if name in follow})

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        try:
            return super().delete(ctx, thing)
        except CloudError as error:
            row = self.get(ctx, thing) if error.status == 403 else {}
            if not any(row.get(name) for name in _DEVICE):
                raise
            if any(row[name] != thing.values.get(name, "") for name in _DEVICE):
                message = f"The port is attached to {row['device_id']}. {error}"
                raise InUse(message, status=403, kind=error.kind, request_id=error.request_id) from None
        self.put(ctx, thing, dict.fromkeys(_DEVICE, ""))  # the template itself named that device
        return super().delete(ctx, thing)

    def claims(self, values: Values) -> Iterable[Claim]:
        network = values.get("network")
        if known(network, values.get("mac_address")):
            yield Claim("MAC address", f"{values['mac_address']} on {network}", "mac_address")
        for wanted in maps_in(values.get("fixed_ips")):
            if known(network, wanted.get("ip_address")):
                yield Claim("address", _address_key(wanted["ip_address"], network), "fixed_ips", releasable=True)

    def draws_on(self, values: Values) -> Iterable[str]:
        return [values["network"]] if not (values.get("no_fixed_ips") or values.get("fixed_ips")) else []

    def release(self, ctx: Context, thing: Thing, claim: Claim) -> Done | NotYet:
        """Give up an address. Floating IPs that lead to it are first noted and taken off; `update` puts them back."""
        row, noted = self.get(ctx, thing), thing.data.get("floating", {})
        kept = [ip for ip in row["fixed_ips"] if claim.key != _address_key(ip["ip_address"], row["network_id"])]
        if kept != row["fixed_ips"]:
            if row["device_owner"] in api.INTERFACE_OWNERS and row["device_id"] != thing.values.get("device_id"):
                raise InUse("Neutron does not take the address from a router's interface.", status=409)
            pinning = {ip["id"]: ip["fixed_ip_address"] for ip in floating.stranded(ctx, row["id"], kept)}
            if not pinning.items() <= noted.items():
                return NotYet("taking floating IPs off", seconds=0, data={"floating": {**noted, **pinning}})
            for floating_ip in pinning:
                api.put(ctx, "floatingip", floating_ip, port_id=None)
            row = self.put(ctx, thing, {"fixed_ips": kept})
        return Done(attributes=self.exposed(ctx, row))

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        row = self.get(ctx, thing)
        trunk = (row.get("trunk_details") or {}).get("trunk_id")
        trunks = [blockers.named(ctx, "trunk", trunk, "has this port as its parent")] if trunk else []
        own = row["device_id"] == thing.values.get("device_id")
        return trunks + ([] if own else blockers.device(ctx, row, "uses this port"))

    def hindrances(self, ctx: Context, thing: Thing, change: Change) -> list[Blocker]:
        stranded = floating.stranded(ctx, thing.physical_id, _kept(self.get(ctx, thing), change.values))
        return blockers.floating_ips(stranded, "leads to an address that the port is to give up")

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        if blockers.refused_as(error, "MacAddressInUse") and "mac_address" in values:
            rows = api.rows(ctx, "ports", network_id=values["network"], mac_address=values["mac_address"])
            return blockers.ports(ctx, rows, f"has the MAC address {values['mac_address']}")
        if blockers.refused_as(error, "IpAddressAlreadyAllocated", "IpAddressInUse"):
            asked = [ip["ip_address"] for ip in values.get("fixed_ips", ()) if "ip_address" in ip]
            named = [address for address in asked if f" {address} " in str(error)] or asked
            return [holder for address in named for holder in blockers.address_holders(ctx, values["network"], address)]
        return super().obstacles(ctx, values, error)

    def _addresses(self, ctx: Context, thing: Thing, asked: list[Values] | None) -> Values:
        """Return the fields for what is asked. Left to Neutron, it keeps its addresses, or gets one of each family."""
        held = self.get(ctx, thing)["fixed_ips"]
        if asked is not None:
            return {"fixed_ips": addresses_named(held, asked)}
        if held:
            return {}
        subnets = api.rows(ctx, "subnets", network_id=thing.values["network"])
        return {"fixed_ips": list({row["ip_version"]: {"subnet_id": row["id"]} for row in subnets}.values())}

    def _filtering(self, ctx: Context, thing: Thing, change: Change) -> Values:
        """Return what a new port would have where the template leaves port security or the groups unsaid."""
        values = {**change.values, **change.values.get("value_specs", {})}
        was = self.get(ctx, thing).get("port_security_enabled", True)
        body: dict[str, Any] = {}
        if "port_security_enabled" in change.names and "port_security_enabled" not in values:
            body["port_security_enabled"] = api.get(ctx, "network", values["network"])["port_security_enabled"]
        enabled = values.get("port_security_enabled", body.get("port_security_enabled", was))
        if "security_groups" not in values and ("security_groups" in change.names or enabled != was):
            default = ctx.cloud.lookup("security_group", "default")[:1] if enabled else []
            body["security_groups"] = [group.id for group in default]
        return body

    def _profile(self, ctx: Context, thing: Thing, wanted: Values) -> Values:
        """Return the wanted binding profile with Nova's own keys kept, since Neutron replaces it whole."""
        ours = thing.values.get("value_specs", {}).get("binding:profile") or {}
        held = self.get(ctx, thing).get("binding:profile") or {}
        merged = {**{key: value for key, value in held.items() if key not in ours}, **wanted}
        return {key: value for key, value in merged.items() if value is not None}


def _to_send(thing: Thing, change: Change) -> frozenset[str]:
    """Return the changed names without a device that the template never set. Its default would undo Nova's."""
    return change.names - {name for name in _DEVICE if not (thing.values.get(name) or change.values.get(name))}


def _kept(row: Values, values: Values) -> list[Values]:
    """Return those of the port's addresses that it is sure to keep."""
    wanted = values.get("fixed_ips", [])
    unforeseen = any(isinstance(part, Unknown) for part in (wanted, *wanted))  # in a preview: any address may go
    asked = [] if unforeseen else _addresses_asked(values)
    return list(row["fixed_ips"]) if asked is None else addresses_kept(row["fixed_ips"], asked)


def _address_key(address: str, network: str | None) -> str:
    return f"{address} on {network}"


def _addresses_asked(values: Values) -> list[Values] | None:
    """Return the addresses to send, or None to leave the choice to Neutron."""
    return [] if values.get("no_fixed_ips") else fixed_ips_sent(values.get("fixed_ips", [])) or None


def _pairs_held(row: Values) -> list[Values]:
    return [{key: pair[key] for key in ("ip_address", "mac_address")} for pair in row.get("allowed_address_pairs", ())]


def _pairs_seen(row: Values, recorded: list[Values]) -> list[Values]:
    """Return `recorded` if the port has those pairs, for which Neutron fills in its MAC address; else its own."""
    held = _pairs_held(row)
    wanted = [{"mac_address": row["mac_address"], **pair} for pair in recorded]
    return recorded if port_schema.PROPERTIES["allowed_address_pairs"].same(held, wanted) else list(held)
