from collections.abc import Hashable, Iterable
from contextlib import suppress

from resources.contract import Blocker, Change, Claim, Context, Done, Effect, Failure, NotFound, NotYet, Thing
from resources.neutron import api, blockers
from resources.neutron.floating_ips import floating
from resources.neutron.link import Link
from resources.neutron.properties import known
from resources.rest import taking_over
from resources.schema import Address, Reference
from resources.values import Values


class FloatingIPAssociation(Link):
    """Points an existing floating IP at a port."""

    type_name = "OS::Neutron::FloatingIPAssociation"
    extension = "router"
    properties = {
        "floatingip_id": Reference("floatingip", doc="The floating IP.", required=True, updatable=True),
        "port_id": Reference("port", doc="The port that it leads to.", required=True, updatable=True),
        "fixed_ip_address": Address(doc="Which of the port's addresses it leads to.", updatable=True),
    }
    id_form = r"(?P<floatingip_id>[^:]+):(?P<port_id>.+)"
    kind = floating.ASSOCIATION
    goes_with = ("floatingip_id", "port_id")

    def awaits(self, written: Values) -> Iterable[Hashable]:
        return [("routes",), floating.forwarded(written.get("port_id"))]

    def claims(self, values: Values) -> Iterable[Claim]:
        yield from floating.port_claim(values)
        if known(values.get("floatingip_id")):
            yield Claim("floating IP", values["floatingip_id"], "floatingip_id", releasable=True, enforced=False)

    def create_effects(self, ctx: Context, values: Values) -> Iterable[Effect]:
        if not known(values.get("floatingip_id")):
            return []
        row = api.get(ctx, "floatingip", values["floatingip_id"])
        if floating.leads_elsewhere(row, values):
            return [floating.taking(row, row["id"], "floatingip")]
        return [taking_over(self.kind, self.identify(ctx, values))] if row["port_id"] else []

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        moves = change.values["floatingip_id"] != thing.values["floatingip_id"]
        with suppress(NotFound):
            row = api.get(ctx, "floatingip", thing.values["floatingip_id"])
            if row["port_id"] == thing.values["port_id"]:
                own = [floating.interruption(row)] if moves or floating.leads_elsewhere(row, change.values) else []
                return [*own, *self.create_effects(ctx, change.values)] if moves else own
        return self.create_effects(ctx, change.values)

    def identify(self, ctx: Context, values: Values) -> str:
        return f"{values['floatingip_id']}:{values['port_id']}"

    def look(self, ctx: Context, thing: Thing) -> Values | None:
        # Heat's ids for these say nothing, so the values come first.
        floating_ip = thing.values.get("floatingip_id") or self.ends(thing)["floatingip_id"]
        return api.shown(api.get(ctx, "floatingip", floating_ip))

    def seen(self, row: Values, recorded: Values) -> Values:
        return {name: row[name] for name in ("port_id", "fixed_ip_address") if name in recorded}

    def join(self, ctx: Context, values: Values) -> Done:
        row = api.put(ctx, "floatingip", values["floatingip_id"], **floating.target(values))
        return Done(self.identify(ctx, values), {"show": api.shown(row)}, data={})

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        if thing.values["floatingip_id"] != change.values["floatingip_id"]:
            self.delete(ctx, thing)
        return self.settle(ctx, Thing(thing.physical_id, change.values))

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        """Point the floating IP at nothing, unless it was released or now leads to another port."""
        floating_ip = thing.values["floatingip_id"]
        with suppress(NotFound):
            ours = api.get(ctx, "floatingip", floating_ip)["port_id"] == thing.values.get("port_id")
            if ours and not thing.data.get("released"):
                api.put(ctx, "floatingip", floating_ip, port_id=None)
        return Done()

    def release(self, ctx: Context, thing: Thing, claim: Claim) -> Done | NotYet:
        self.delete(ctx, thing)
        return Done(data={"released": True})

    def hold_on(self, thing: Thing, blocker: Blocker) -> Claim | None:
        return next(floating.port_claim(thing.values), None) if blocker.id == thing.values["floatingip_id"] else None

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        if blockers.refused_as(error, "FipInUseByPortForwarding"):
            rows = floating.forwardings(ctx, api.get(ctx, "floatingip", values["floatingip_id"]))
            return floating.forwarding_blockers(rows, "uses the floating IP")
        return floating.rivals(ctx, values, error)
