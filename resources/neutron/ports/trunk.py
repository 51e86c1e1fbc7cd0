from collections.abc import Iterable
from typing import Any

from resources.contract import Blocker, Change, Claim, Context, Done, InUse, NotYet, Thing
from resources.neutron import api, blockers
from resources.neutron.base import NeutronObject
from resources.neutron.properties import DESCRIPTION, NAME, known, maps_in
from resources.schema import Attribute, Boolean, Integer, ListOf, Map, Reference, Text
from resources.values import Values

_SUB_PORT = Map(
    {
        "port": Reference("port", doc="The port.", required=True),
        "segmentation_type": Text(doc="How its traffic is told apart.", required=True, allowed=("vlan",)),
        "segmentation_id": Integer(doc="Its VLAN, as the guest sees it.", required=True, minimum=1, maximum=4094),
    }
)


class Trunk(NeutronObject):
    """Carries several networks over one port. Give a server the attribute port_id, so that it waits for the trunk."""

    type_name = "OS::Neutron::Trunk"
    extension = "trunk"
    kind = "trunk"
    path, singular, plural = "/trunks", "trunk", "trunks"
    properties = {
        "port": Reference("port", doc="The parent port, which carries untagged traffic.", required=True),
        "sub_ports": ListOf(_SUB_PORT, doc="The ports whose traffic is tagged.", updatable=True, ordered=False),
        "name": NAME,
        "description": DESCRIPTION,
        "admin_state_up": Boolean(doc="Whether its sub-ports may be changed.", updatable=True),
    }
    attributes = {"port_id": Attribute("The id of the parent port.")}
    renamed = {"port": "port_id"}
    unsent = frozenset({"sub_ports"})
    resets = {"admin_state_up": True}
    interrupting = {"sub_ports": "a VLAN that it carries is cut off"}

    def create_body(self, ctx: Context, values: Values) -> dict[str, Any]:
        return super().create_body(ctx, values) | {"sub_ports": [_sent(sub) for sub in values.get("sub_ports", ())]}

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        return super().seen(row, recorded) | ({"sub_ports": _held(row)} if "sub_ports" in recorded else {})

    def disturbs(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        return any(sub not in values.get(name, ()) for sub in _held(row))

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        if "sub_ports" in change.names and not ctx.progress.get("sent"):
            self._carry(ctx, thing, self.get(ctx, thing), change.values.get("sub_ports", []))
        return super().update(ctx, thing, change)

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        try:
            return super().delete(ctx, thing)
        except InUse as error:
            if error.kind != "TrunkDisabled":
                raise
        self.put(ctx, thing, {"admin_state_up": True})
        return super().delete(ctx, thing)

    def claims(self, values: Values) -> Iterable[Claim]:
        if known(values.get("port")):
            yield Claim("trunk on port", values["port"], "port")
            yield Claim("sub-port", values["port"], "port", momentary=True)  # a port is one or the other
        for sub in maps_in(values.get("sub_ports")):
            if known(sub.get("port")):
                yield Claim("port", sub["port"], "sub_ports", releasable=True)
                yield Claim("sub-port", sub["port"], "sub_ports", releasable=True)
                yield Claim("trunk on port", sub["port"], "sub_ports", momentary=True)

    def release(self, ctx: Context, thing: Thing, claim: Claim) -> Done | NotYet:
        row = self.get(ctx, thing)
        self._carry(ctx, thing, row, [sub for sub in _held(row) if sub["port"] != claim.key])
        return Done()

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        return blockers.device(ctx, api.get(ctx, "port", thing.values["port"]), "uses this trunk")

    def _carry(self, ctx: Context, thing: Thing, row: Values, wanted: list[Values]) -> None:
        held = _held(row)
        leaving = [{"port_id": sub["port"]} for sub in held if sub not in wanted]
        coming = [_sent(sub) for sub in wanted if sub not in held]
        locked = (leaving or coming) and not row["admin_state_up"]
        if locked:
            self.put(ctx, thing, {"admin_state_up": True})
        try:
            for action, sub_ports in (("remove_subports", leaving), ("add_subports", coming)):
                if sub_ports:
                    api.act(ctx, "trunk", thing.physical_id, action, {"sub_ports": sub_ports})
        finally:
            if locked:
                self.put(ctx, thing, {"admin_state_up": False})


def _sent(sub: Values) -> Values:
    return {"port_id" if key == "port" else key: value for key, value in sub.items()}


def _held(row: Values) -> list[Values]:
    return [
        {"port": sub["port_id"], **{key: sub[key] for key in ("segmentation_type", "segmentation_id")}}
        for sub in row["sub_ports"]
    ]
