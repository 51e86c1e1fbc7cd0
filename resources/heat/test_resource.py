import math
from collections.abc import Iterable

from resources.contract import Change, Context, Done, Failure, NotYet, ResourceType, Thing
from resources.heat.clock import wait
from resources.schema import Attribute, Boolean, Map, Number, Text
from resources.values import Values

NOT_POLLED = "no service is polled while it waits"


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
        "client_name": Text(default="", updatable=True, unsupported=NOT_POLLED),
        "entity_name": Text(default="", updatable=True, unsupported=NOT_POLLED),
    }
    attributes = {"output": Attribute("The stored string.")}

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        return wait(ctx, _seconds(values, "create") + _checking(values), ctx.token) or _store(ctx, values, ctx.token)

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return self.create(ctx, thing.values)

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        seconds = _seconds(change.values, "update") if "value" in change.names else 0
        return wait(ctx, seconds + _checking(change.values)) or _store(ctx, change.values)

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return wait(ctx, _seconds(thing.values, "delete")) or Done()

    def forces_replacement(self, thing: Thing, change: Change) -> Iterable[str]:
        forcing = ("update_replace_value", "value") if change.values["update_replace"] else ("update_replace_value",)
        return [name for name in forcing if name in change.names]

    def predict(self, values: Values, thing: Thing | None, changed: frozenset[str]) -> Values:
        return {"output": values["value"]}


def _store(ctx: Context, values: Values, physical_id: str | None = None) -> Done:
    if values["fail"]:
        raise Failure(f"Test Resource failed {ctx.resource_name}")  # clients match on these words
    return Done(physical_id, {"output": values["value"]})


def _seconds(values: Values, action: str) -> float:
    seconds: float = values.get("action_wait_secs", {}).get(action, values["wait_secs"])
    return math.inf if seconds < 0 else seconds


def _checking(values: Values) -> float:
    return float(max(values["attr_wait_secs"], 0) + max(values["constraint_prop_secs"], 0))
