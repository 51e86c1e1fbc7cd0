import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote

from resources.cloud.lookup import KINDS
from resources.contract import Change, Context, Done, Failure, NotYet, ResourceType, Thing
from resources.heat.clock import wait
from resources.schema import Attribute, Boolean, Flaw, Map, Number, Text, quoted
from resources.values import Values, has_unknown

CLIENTS = {
    **{"nova": "compute", "neutron": "network", "cinder": "block-storage", "glance": "image"},
    **{"keystone": "identity", "octavia": "load-balancer", "designate": "dns"},
}
POLL_SECONDS = 1.0


class TestResource(ResourceType):
    """Stores a string, and is as slow or as faulty as it is told to be. For trying out updates and repairs."""

    type_name = "OS::Heat::TestResource"
    pure = True
    properties = {
        "value": Text(doc="The string to store.", default="test_string", updatable=True),
        "update_replace": Boolean(doc="Whether a new value replaces the resource.", default=False, updatable=True),
        "update_replace_value": Text(doc="Any change to this replaces the resource."),
        "fail": Boolean(doc="Whether a create or an update fails, after its wait.", default=False, updatable=True),
        "wait_secs": Number(doc="How long each action takes; -1 is for ever.", default=0, updatable=True),
        "action_wait_secs": Map(
            {action: Number(updatable=True) for action in ("create", "update", "delete")},
            doc="How long particular actions take, in place of wait_secs.",
            updatable=True,
        ),
        "attr_wait_secs": Number(doc="Further seconds before a new output is ready.", default=0, updatable=True),
        "constraint_prop_secs": Number(doc="Further seconds to check new properties.", default=0, updatable=True),
        "client_name": Text(
            doc="A service to poll each second while it waits, such as nova.", default="", updatable=True
        ),
        "entity_name": Text(
            doc="What to ask that service for, such as servers. The value is the id, and the answer is ignored.",
            default="",
            updatable=True,
        ),
    }
    attributes = {"output": Attribute("The stored string.")}

    def check(self, written: Values) -> Iterable[Flaw]:
        client, entity = written.get("client_name"), written.get("entity_name")
        if not (client or entity) or has_unknown([client, entity]):
            return
        if not client:
            yield Flaw(("entity_name",), "needs a client_name")
        elif not entity:
            yield Flaw(("client_name",), "needs an entity_name")
        elif client not in CLIENTS:
            yield Flaw(("client_name",), f"{quoted(client)} is not one of: {', '.join(CLIENTS)}")
        elif entity not in _paths(client):
            yield Flaw(("entity_name",), f"{quoted(entity)} is not one of: {', '.join(_paths(client))}")

    def polls(self, values: Values) -> bool:
        return bool(values.get("client_name") or values.get("entity_name"))

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        waiting = _wait(ctx, values, _seconds(values, "create") + _checking(values), ctx.token)
        return waiting or _store(ctx, values, ctx.token)

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return self.create(ctx, thing.values)

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        seconds = _seconds(change.values, "update") if "value" in change.names else 0
        return _wait(ctx, change.values, seconds + _checking(change.values)) or _store(ctx, change.values)

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return _wait(ctx, thing.values, _seconds(thing.values, "delete")) or Done()

    def forces_replacement(self, thing: Thing, change: Change) -> Iterable[str]:
        forcing = ("update_replace_value", "value") if change.values["update_replace"] else ("update_replace_value",)
        return [name for name in forcing if name in change.names]

    def predict(self, values: Values, thing: Thing | None, changed: frozenset[str]) -> Values:
        return {"output": values["value"]}


def _wait(ctx: Context, values: Values, seconds: float, physical_id: str | None = None) -> NotYet | None:
    """Wait, and meanwhile poll a service if one is named, as a real type would."""
    waiting, client, entity = wait(ctx, seconds, physical_id), values.get("client_name"), values.get("entity_name")
    if not (waiting and client and entity):
        return waiting
    asked = values["value"] if values["value"].strip(".") else ctx.token  # dots alone would name another path
    with suppress(Failure):
        ctx.cloud.call(CLIENTS[client], "GET", f"{_paths(client)[entity]}/{quote(asked, safe='')}")
    return replace(waiting, seconds=min(waiting.seconds or 0, POLL_SECONDS))


def _paths(client: str) -> dict[str, str]:
    """Return the path of each collection of the client's service."""
    return {kind.plural: kind.path for kind in KINDS.values() if kind.service == CLIENTS[client]}


def _store(ctx: Context, values: Values, physical_id: str | None = None) -> Done:
    if values["fail"]:
        raise Failure(f"Test Resource failed {ctx.resource_name}")  # clients match on these words
    return Done(physical_id, {"output": values["value"]})


def _seconds(values: Values, action: str) -> float:
    seconds: float = values.get("action_wait_secs", {}).get(action, values["wait_secs"])
    return math.inf if seconds < 0 else seconds


def _checking(values: Values) -> float:
    return float(max(values["attr_wait_secs"], 0) + max(values["constraint_prop_secs"], 0))
