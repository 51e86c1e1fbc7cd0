"""The inputs that a config takes and the outputs that it gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from resources.contract import Failure
from resources.schema import Boolean, Flaw, ListOf, Map, Number, Property, Text, Where, clean, resolve
from resources.values import Unknown, Values, derived

DEFAULTS: Mapping[str, Property] = {  # how each type's default is checked
    "String": Text(),
    "Number": Number(),
    "CommaDelimitedList": ListOf(),
    "Json": Property(),
    "Boolean": Boolean(),
}
NAMED = {
    "name": Text(required=True),
    "description": Text(),
    "type": Text(default="String", allowed=tuple(DEFAULTS)),
}
INPUT = {
    **NAMED,
    "default": Property(doc="The value where a deployment gives none."),
    "replace_on_change": Boolean(doc="Whether a new value replaces the deployment.", default=False),
}
OUTPUT = {**NAMED, "error_output": Boolean(doc="Whether sending it means that the deployment failed.", default=False)}


@dataclass(frozen=True)
class Input(Map):
    """An input, whose default must be of its type."""

    def convert(self, value: Any, where: Where, flaws: list[Flaw]) -> Any:
        found = super().convert(value, where, flaws)
        kind, default = found.get("type", "String"), found.get("default")
        if default in (None, "") or not isinstance(kind, str) or kind not in DEFAULTS:
            return found
        if kind == "CommaDelimitedList" and isinstance(default, str) and not isinstance(default, Unknown):
            default = derived(default.split(","), default)
        return {**found, "default": DEFAULTS[kind].clean(default, (*where, "default"), flaws)}


INPUTS = ListOf(Input(INPUT), doc="The inputs that it takes.")
OUTPUTS = ListOf(Map(OUTPUT), doc="The outputs that it gives. They become attributes of its deployments.")


def checked_io(inputs: Any, outputs: Any) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The inputs and outputs of a config that comes through the API, as they are stored. Raises `Failure`."""
    schema = {"inputs": ListOf(Input({**INPUT, "value": Property()})), "outputs": OUTPUTS}
    flaws: list[Flaw] = []
    written = clean(schema, {"inputs": inputs, "outputs": outputs}, flaws)
    if flaws:
        raise Failure("; ".join(f"{'.'.join(map(str, flaw.where))}: {flaw.message}" for flaw in flaws))
    values = resolve(schema, written, lambda kind, text: text)
    return stored_inputs(values), values.get("outputs", [])


def stored_inputs(values: Values) -> list[dict[str, Any]]:
    """Clients expect `replace_on_change` only where it is true."""
    return [{k: v for k, v in item.items() if v or k != "replace_on_change"} for item in values.get("inputs", ())]
