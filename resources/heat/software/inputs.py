"""The inputs of a derived config: the copy of a config that one server is given for one action."""

from typing import Any

from resources.contract import Config, Context
from resources.values import Unknown, Values

NO_SIGNAL = "NO_SIGNAL"


def derived_inputs(ctx: Context, values: Values, source: Config, action: str) -> list[dict[str, Any]]:
    given = values.get("input_values", {})
    declared = {item["name"] for item in source.inputs}
    return [
        *({**item, "value": given.get(item["name"], item.get("default"))} for item in source.inputs),
        *({"name": str(name), "type": "String", "value": given[name]} for name in given if name not in declared),
        *({"name": n, "type": "String", "description": d, "value": v} for n, d, v in _own(ctx, values, action)),
    ]


def _own(ctx: Context, values: Values, action: str) -> list[tuple[str, str, Any]]:
    transport = values["signal_transport"]
    inputs = [
        ("deploy_server_id", "The server that applies this.", values["server"]),
        ("deploy_action", "The action that is under way.", action),
        ("deploy_stack_id", "The deployment's stack, as name/id.", f"{ctx.stack_name}/{ctx.stack_id}"),
        ("deploy_resource_name", "The deployment's name in its stack.", ctx.resource_name),
        ("deploy_signal_transport", "How the template asks for the result to be sent.", transport),
    ]
    if transport == NO_SIGNAL:
        return inputs
    # Agents use this URL whenever it is there, whatever the transport is called.
    return [
        *inputs,
        ("deploy_signal_id", "The URL to send the result to.", ctx.urls.signal()),
        ("deploy_signal_verb", "The HTTP method to send it with.", "PUT" if transport == "TEMP_URL_SIGNAL" else "POST"),
    ]


def watched(source: Config) -> dict[str, Any]:
    """The defaults of the inputs whose change replaces the deployment."""
    return {item["name"]: item.get("default") for item in source.inputs if item.get("replace_on_change")}


def watched_changes(defaults: Values, before: Values, after: Values) -> list[str]:
    if isinstance(after, Unknown):
        return list(defaults)
    return [name for name, default in defaults.items() if before.get(name, default) != after.get(name, default)]
