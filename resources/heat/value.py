from collections.abc import Iterable
from typing import Any

from resources.contract import Change, Context, Done, Failure, ResourceType, Thing
from resources.schema import Attribute, Boolean, Flaw, ListOf, Map, Number, Property, Text
from resources.values import Unknown, Values

# Each type's check, and what null becomes.
TYPES: dict[str, tuple[Property, Any]] = {
    "string": (Text(), ""),
    "number": (Number(), 0),
    "comma_delimited_list": (ListOf(), []),
    "json": (Map(), {}),
    "boolean": (Boolean(), False),
}


class Value(ResourceType):
    """Gives a name to a value, so that it is worked out once and used in many places."""

    type_name = "OS::Heat::Value"
    pure = True
    properties = {
        "value": Property(doc="The value.", required=True, updatable=True),
        "type": Text(doc="The type to check it against and convert it to.", allowed=tuple(TYPES), updatable=True),
    }
    attributes = {"value": Attribute("The value, converted to its type.", heat_type="any")}

    def check(self, written: Values) -> Iterable[Flaw]:
        flaws: list[Flaw] = []
        _typed(written, flaws)
        return flaws

    def create(self, ctx: Context, values: Values) -> Done:
        return Done(ctx.token, _attributes(values))

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done:
        return Done(attributes=_attributes(change.values))

    def predict(self, values: Values, thing: Thing | None, changed: frozenset[str]) -> Values:
        return {} if isinstance(values.get("type"), Unknown) else {"value": _typed(values, [])}


def _attributes(values: Values) -> Values:
    flaws: list[Flaw] = []
    value = _typed(values, flaws)
    if flaws:
        raise Failure(flaws[0].message)
    return {"value": value}


def _typed(values: Values, flaws: list[Flaw]) -> Any:
    value = values.get("value")
    if values.get("type") not in TYPES:
        return value
    declared, empty = TYPES[values["type"]]
    return empty if value is None else declared.clean(value, ("value",), flaws)
