"""OS::Nova::FloatingIP and OS::Nova::FloatingIPAssociation. Nova no longer has them, so Neutron serves them."""

from collections.abc import Hashable, Iterable
from typing import Any, ClassVar

from resources.contract import Blocker, Change, Claim, Context, Done, Effect, Failure, NotYet, Thing
from resources.neutron import api as neutron
from resources.neutron.base import NeutronObject
from resources.neutron.floating_ips import floating
from resources.neutron.floating_ips.floating_ip import FloatingIP as NeutronFloatingIP
from resources.neutron.link import Link
from resources.nova import addresses, api, ports
from resources.rest import taking_over
from resources.schema import Attribute, Reference, Schema
from resources.values import Values, has_unknown

_CLAIMED = {"floating_ip": "floating IP", "server_id": "floating IP of server", "port": "floating IP of port"}


class FloatingIP(NeutronObject):
    """An address on an external network."""

    type_name = "OS::Nova::FloatingIP"
    kind = "floatingip"
    path, singular, plural = "/floatingips", "floatingip", "floatingips"
    properties: ClassVar[Schema] = {
        "pool": Reference("network", doc="The external network. By default the cloud's own choice.")
    }
    attributes = {"ip": Attribute("The address."), "pool": Attribute("The name of the external network.")}
    renamed = {"pool": "floating_network_id", "ip": "floating_ip_address"}
    chosen = frozenset({"pool"})

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        return NeutronFloatingIP().delete_effects(ctx, thing)

    def post(self, ctx: Context, values: Values, body: Values) -> Values:
        pool = values.get("pool") or neutron.external_network(ctx, "Without a pool")
        return super().post(ctx, values, {**body, "floating_network_id": pool})

    def exposed(self, ctx: Context, row: Values) -> dict[str, Any]:
        shown = super().exposed(ctx, row)
        if "pool" in shown:
            shown["pool"] = neutron.get(ctx, "network", row["floating_network_id"])["name"]
        return shown


class FloatingIPAssociation(Link):
    """Points an existing floating IP at a server's first IPv4 address."""

    type_name = "OS::Nova::FloatingIPAssociation"
    known_by = "name"
    kind = floating.ASSOCIATION
    goes_with = ("floating_ip", "server_id", "port")
    id_form = r"(?P<floating_ip>[^:]+):[^:]+"
    properties = {
        "server_id": Reference("server", doc="The server.", required=True, updatable=True),
        "floating_ip": Reference("floatingip", doc="The floating IP.", required=True, updatable=True),
    }

    def awaits(self, written: Values) -> Iterable[Hashable]:
        return [("routes",)]

    def claims(self, values: Values) -> Iterable[Claim]:
        """Claim both ends. Neutron points a floating IP wherever it is told to, so only Anneal keeps others off."""
        for name, kind in _CLAIMED.items():
            if values.get(name) and not has_unknown(values[name]):
                yield Claim(kind, values[name], name, releasable=True, enforced=False)

    def create_effects(self, ctx: Context, values: Values) -> Iterable[Effect]:
        if has_unknown(values["floating_ip"]):
            return []
        row = self._row(ctx, values["floating_ip"])
        if not row["port_id"]:
            return []
        if self._leads_to(row, values):
            return [taking_over(self.kind, self.identify(ctx, values))]
        return [floating.taking(row, row["id"], "floatingip")]

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        moves = change.values["floating_ip"] != thing.values["floating_ip"]
        with api.refusing(404):
            if self._leads_to(row := self._row(ctx, thing.values["floating_ip"]), thing.values):
                own = [floating.interruption(row)] if moves or not self._leads_to(row, change.values) else []
                return [*own, *(self.create_effects(ctx, change.values) if moves else ())]
        return self.create_effects(ctx, change.values)

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        return [floating.interruption(row)] if (row := self._held(ctx, thing)) else []

    def identify(self, ctx: Context, values: Values) -> str:
        return f"{values['floating_ip']}:{values.get('port') or values['server_id']}"

    def join(self, ctx: Context, values: Values) -> Done:
        """Point the floating IP at the server, or at `port`, which only other types give."""
        if "port" in values:
            ports.point(ctx, values["floating_ip"], values["port"])
        else:
            lead_to(ctx, values["floating_ip"], values["server_id"])
        return Done(self.identify(ctx, values), data={})

    def look(self, ctx: Context, thing: Thing) -> Values | None:
        return self._row(ctx, thing.values.get("floating_ip") or self.ends(thing)["floating_ip"])

    def seen(self, row: Values, recorded: Values) -> Values:
        return {"port": row["port_id"]} if "port" in recorded else {"server_id": row["server_id"]}

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        if thing.values["floating_ip"] != change.values["floating_ip"]:
            self.delete(ctx, thing)
        return self.settle(ctx, Thing(thing.physical_id, change.values))

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        with api.refusing(404):
            if self._held(ctx, thing):
                ports.point(ctx, thing.values["floating_ip"], None)
        return Done()

    def hold_on(self, thing: Thing, blocker: Blocker) -> Claim | None:
        """Letting go frees the floating IP. The port or server that it leads to would still be in the way."""
        held = (claim for claim in self.claims(thing.values) if claim.property == "floating_ip")
        return next((claim for claim in held if claim.key == blocker.id), None)

    def release(self, ctx: Context, thing: Thing, claim: Claim) -> Done | NotYet:
        self.delete(ctx, thing)
        return Done(data={"released": True})

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        return floating.unrouted(error)

    def _row(self, ctx: Context, floating_ip: str) -> Values:
        row = neutron.shown(neutron.get(ctx, "floatingip", floating_ip))
        return {**row, "server_id": server_of(ctx, row)}

    def _leads_to(self, row: Values, values: Values) -> bool:
        return self.seen(row, values).items() <= values.items()

    def _held(self, ctx: Context, thing: Thing) -> Values | None:
        """Return the floating IP's row, unless it was released or now leads elsewhere."""
        row = self.look(ctx, thing)
        return row if row and self._leads_to(row, thing.values) and not thing.data.get("released") else None


def lead_to(ctx: Context, floating_ip: str, server_id: str) -> None:
    held = addresses.in_novas_order(api.get_server(ctx, server_id), ports.attached(ctx, server_id))
    for port in held:
        for fixed in port["fixed_ips"]:
            if ":" not in fixed["ip_address"]:
                ports.point(ctx, floating_ip, port["id"], fixed["ip_address"])
                return
    raise Failure(f"Server {server_id} has no IPv4 address for a floating IP to lead to.")


def server_of(ctx: Context, row: Values) -> str | None:
    if row["port_id"]:
        with api.refusing(404):
            return neutron.get(ctx, "port", row["port_id"])["device_id"] or None
    return None
