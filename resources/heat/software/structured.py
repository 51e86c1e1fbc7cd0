from collections.abc import Iterable
from typing import Any

from resources.contract import Change, Config, Context, Failure, Thing
from resources.heat.software.deployment import SoftwareDeployment
from resources.schema import Text, did_you_mean, quoted
from resources.values import Values, has_unknown

SUBSTITUTING = {
    "input_key": Text(doc="A map with only this key stands for the input that it names.", default="get_input"),
    "input_values_validate": Text(
        doc="Whether naming an input that does not exist gives null (LAX) or fails (STRICT).",
        default="LAX",
        allowed=("LAX", "STRICT"),
    ),
}


class StructuredDeployment(SoftwareDeployment):
    """Deploys a StructuredConfig, with each `{get_input: NAME}` in it replaced by that input's value."""

    type_name = "OS::Heat::StructuredDeployment"
    properties = {**SoftwareDeployment.properties, **SUBSTITUTING}

    def body(self, values: Values, source: Config, inputs: list[dict[str, Any]]) -> Any:
        given = {item["name"]: item["value"] for item in inputs}
        return _substituted(source.config, values["input_key"], given, values["input_values_validate"]) or {}

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        """Keep the deployment if the new way of filling in its inputs gives what the server already has."""
        offered = ctx.store.config(thing.data.get("derived", ""))
        source = ctx.store.config(thing.values.get("config", ""))
        if not (offered and source) or has_unknown([change.values[name] for name in SUBSTITUTING]):
            return ()
        try:
            same = self.body(change.values, source, offered.inputs) == offered.config
        except Failure:
            return ()
        return change.names.intersection(SUBSTITUTING) if same else ()


def _substituted(data: Any, key: str, inputs: Values, validate: str) -> Any:
    if isinstance(data, list):
        return [_substituted(item, key, inputs, validate) for item in data]
    if not isinstance(data, dict):
        return data
    if len(data) != 1 or not isinstance(name := data.get(key), str):
        return {name: _substituted(item, key, inputs, validate) for name, item in data.items()}
    if validate == "STRICT" and name not in inputs:
        raise Failure(f"the config uses an unknown input, {quoted(name)}. {did_you_mean(name, inputs)}".strip())
    return inputs.get(name)
