import uuid
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from resources.contract import (
    Change,
    Config,
    Context,
    Deployment,
    Done,
    Effect,
    Failure,
    Health,
    Impact,
    MustReplace,
    NotYet,
    Observation,
    Received,
    ResourceType,
    Thing,
)
from resources.heat.software.configs import COMPONENT, UNGROUPED, USUAL_ACTIONS
from resources.heat.software.inputs import NO_SIGNAL, derived_inputs, watched, watched_changes
from resources.heat.software.results import COMPLETE, FAILED, IN_PROGRESS, STANDARD_OUTPUTS, with_result
from resources.heat.software.servers import can_answer
from resources.heat.software.swift_copy import publish
from resources.heat.transports import SIGNAL_TRANSPORTS, Transport
from resources.schema import Attribute, Flaw, ListOf, Map, Text, did_you_mean, quoted
from resources.values import Unknown, Values, has_unknown, leaves

LOOK_AGAIN = 15.0  # a signal wakes the wait; this is for a result put through the API, or a server that disappears

DEPLOYING = {
    "config": Text(doc="The id of the config to apply.", updatable=True),
    "input_values": Map(doc="Values for the config's inputs.", updatable=True),
    "actions": ListOf(
        Text(allowed=("CREATE", "UPDATE", "DELETE", "SUSPEND", "RESUME")),
        doc="The actions on which it is applied. A SoftwareComponent names its own.",
        default=USUAL_ACTIONS,
        ordered=False,
        updatable=True,
    ),
    "name": Text(doc="A server applies its deployments in the order of their names.", updatable=True),
    "signal_transport": Transport(
        doc="How the server reports. With NO_SIGNAL nothing waits for it.",
        default="CFN_SIGNAL",
        allowed=SIGNAL_TRANSPORTS,
    ),
}


class SoftwareDeployment(ResourceType):
    """Has the agent on a server apply a config, and waits for its result. The config's outputs are attributes."""

    type_name = "OS::Heat::SoftwareDeployment"
    any_attribute = True
    properties = {"server": Text(doc="The id of the server.", required=True), **DEPLOYING}
    attributes = {
        "deploy_stdout": Attribute("What the config wrote to standard output."),
        "deploy_stderr": Attribute("What it wrote to standard error."),
        "deploy_status_code": Attribute("Its exit status."),
    }

    def body(self, values: Values, source: Config, inputs: list[dict[str, Any]]) -> Any:
        return source.config or ""

    def check_among(self, written: Values, sibling: Callable[[Any], Values]) -> Iterable[Flaw]:
        form = sibling(written.get("server")).get("user_data_format", "SOFTWARE_CONFIG")
        if form != "SOFTWARE_CONFIG" and not isinstance(form, Unknown):
            message = f"is a server whose user_data_format is {quoted(form)}, so it will never ask for a deployment"
            yield Flaw(("server",), message, "Give the server user_data_format: SOFTWARE_CONFIG.")

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        return replace(self.settle(ctx, Thing(ctx.token, values)), physical_id=ctx.token)

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return self._run(ctx, thing, "CREATE")

    def find(self, ctx: Context, values: Values) -> list[str]:
        return [ctx.token] if ctx.store.deployment(ctx.token) else []

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        found = ctx.store.deployment(thing.physical_id)
        if found is None and thing.data.get("derived"):
            return Observation(Health.MISSING, "the software deployment has been deleted")
        if found is None:
            return Observation(Health.HEALTHY)
        outputs = found.output_values or {}
        if found.action == "DELETE":
            return Observation(Health.BROKEN, "the server has been told to undo it", attributes=outputs)
        # After a failed UPDATE it is enough to update again: replacing it would also run its DELETE action.
        if (found.action, found.status) == ("CREATE", FAILED):
            return Observation(Health.BROKEN, found.status_reason, attributes=outputs)
        return Observation(Health.HEALTHY, attributes=outputs, complete=found.status == COMPLETE)

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        offered = None if ctx.progress else ctx.store.config(thing.data.get("derived", ""))
        if offered:
            before = {item["name"]: item["value"] for item in offered.inputs}
            defaults = {name: value for name, value in watched(_source(ctx, change.values)).items() if name in before}
            if changed := watched_changes(defaults, before, change.values.get("input_values", {})):
                raise MustReplace(f"the input {changed[0]} has replace_on_change")
        return self._run(ctx, replace(thing, values=change.values), "UPDATE")

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        if self._undoes(ctx, thing) and isinstance(answer := self._run(ctx, thing, "DELETE"), NotYet):
            return answer
        found = ctx.store.deployment(thing.physical_id)
        ctx.store.delete_deployment(thing.physical_id)
        _delete_derived(ctx, thing, found)
        publish(ctx.cloud, ctx.store, thing.values["server"])
        return Done()

    def suspend(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return self._run(ctx, thing, "SUSPEND")

    def resume(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return self._run(ctx, thing, "RESUME")

    def abandon(self, ctx: Context, thing: Thing) -> None:
        if (found := ctx.store.deployment(thing.physical_id)) and found.status == IN_PROGRESS:
            ctx.store.save_deployment(replace(found, status=FAILED, status_reason="Deployment cancelled."))

    def signal(self, ctx: Context, thing: Thing, message: Any) -> Received:
        if not isinstance(message, dict | None):
            raise Failure("a deployment's result must be a JSON object")
        found = ctx.store.deployment(thing.physical_id or ctx.token)
        if found is None or found.status != IN_PROGRESS or (config := ctx.store.config(found.config_id)) is None:
            return Received(f"deployment {thing.physical_id} was not waiting for a result")
        ctx.store.save_deployment(found := with_result(found, config, message or {}))
        return Received(f"deployment {found.id} {'failed' if found.status == FAILED else 'succeeded'}")

    def forces_replacement(self, thing: Thing, change: Change) -> Iterable[str]:
        yield from super().forces_replacement(thing, change)
        # A preview expects a new config to watch the same inputs as the old one; `update` reads it and knows.
        alike = "config" not in change.names or isinstance(change.values.get("config"), Unknown)
        before, after = (values.get("input_values", {}) for values in (thing.values, change.values))
        if alike and "derived" in thing.data and watched_changes(thing.data["watched"], before, after):
            yield "input_values"

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        # The server is not the target: it may be another stack's, and its deployments must not wait for each other.
        config, actions = change.values.get("config"), change.values["actions"]
        if isinstance(config, Unknown):
            actions = [*leaves(actions), *_last_actions(thing)]  # the new config may be a component like the last
        elif config and (source := ctx.store.config(config)):
            actions = _actions({"actions": leaves(actions)}, source)
        if has_unknown(actions) or "UPDATE" in actions:
            yield Effect(
                Impact.INTERRUPTS, f"server {thing.values['server']} runs the config, which may restart things"
            )

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        if "DELETE" in _last_actions(thing):
            yield Effect(Impact.INTERRUPTS, f"server {thing.values['server']} runs the config's DELETE action")

    def predict(self, values: Values, thing: Thing | None, changed: frozenset[str]) -> Values:
        return thing.attributes if thing and not changed else {}

    def attribute(self, thing: Thing, name: str) -> Any:
        known = [*STANDARD_OUTPUTS, *thing.attributes, *thing.data.get("outputs", ())]
        if name not in known and "outputs" in thing.data:
            raise Failure(f"the deployed config has no output {quoted(name)}. {did_you_mean(name, known)}".strip())
        return thing.attributes.get(name)

    def needs_alive(self, thing: Thing) -> Iterable[str]:
        return [thing.values["server"]] if "DELETE" in _last_actions(thing) else []

    def _undoes(self, ctx: Context, thing: Thing) -> bool:
        if not ctx.progress:
            source = ctx.store.config(thing.values["config"]) if thing.values.get("config") else _source(ctx, {})
            if source is None or "DELETE" not in _actions(thing.values, source):
                return False
        return can_answer(ctx, thing.values["server"])

    def _run(self, ctx: Context, thing: Thing, action: str) -> Done | NotYet:
        """Offer the config to the server on the first call, and return the result once the server has sent it."""
        data = ctx.progress
        if not data:
            source = _source(ctx, thing.values)
            actions = _actions(thing.values, source)
            data = {**thing.data, "actions": actions, "watched": watched(source)}
            data["outputs"] = [output["name"] for output in source.outputs]
            if action not in actions:
                return Done(data=data)
            data["derived"] = self._offer(ctx, thing, action, source)
            publish(ctx.cloud, ctx.store, thing.values["server"])
        found = ctx.store.deployment(thing.physical_id)
        if found is None and action != "DELETE":
            raise Failure("the software deployment was deleted before the server had answered")
        if found and found.status == FAILED:
            raise Failure(f"Deployment to server failed: {found.status_reason}")
        if found and found.status != COMPLETE:
            return NotYet("waiting for the server's result", LOOK_AGAIN, data=data, progress=data, passive=True)
        return Done(attributes=found.output_values if found else None, data=data)

    def _offer(self, ctx: Context, thing: Thing, action: str, source: Config) -> str:
        # An agent applies each id once, so every attempt needs a new one and a repeat after a crash the same one.
        attempt = action if action == "CREATE" else f"{action} {ctx.started}"
        config_id = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{thing.physical_id} {attempt}"))
        values, earlier = thing.values, ctx.store.deployment(thing.physical_id)
        if earlier is None or earlier.config_id != config_id:
            inputs = derived_inputs(ctx, values, source, action)
            name, body = values.get("name") or source.name, self.body(values, source, inputs)
            ctx.store.save_config(replace(source, id=config_id, name=name, config=body, inputs=inputs))
            ctx.store.save_deployment(_offered(thing, earlier, config_id, action))
        _delete_derived(ctx, thing, earlier, keep=config_id)
        return config_id


def _offered(thing: Thing, earlier: Deployment | None, config_id: str, action: str) -> Deployment:
    waits = thing.values["signal_transport"] != NO_SIGNAL
    return replace(
        earlier or Deployment(thing.physical_id, thing.values["server"], config_id),
        config_id=config_id,
        action=action,
        status=IN_PROGRESS if waits else COMPLETE,
        status_reason="Deploy data available" if waits else "Not waiting for outputs signal",
        input_values=thing.values.get("input_values", {}),
    )


def _delete_derived(ctx: Context, thing: Thing, found: Deployment | None, keep: str = "") -> None:
    for config_id in {thing.data.get("derived", keep), found.config_id if found else keep} - {keep}:
        ctx.store.delete_config(config_id)


def _source(ctx: Context, values: Values) -> Config:
    if not values.get("config"):
        return Config("", ctx.name, UNGROUPED)
    if (source := ctx.store.config(values["config"])) is None:
        raise Failure(f"there is no software config with the id {quoted(values['config'])}")
    return source


def _last_actions(thing: Thing) -> list[str]:
    """Return the actions on which the config that was last deployed runs."""
    return list(thing.data.get("actions", thing.values.get("actions", ())))


def _actions(values: Values, source: Config) -> list[str]:
    if source.group == COMPONENT and isinstance(source.config, dict):
        return [action for config in source.config.get("configs", ()) for action in config.get("actions", ())]
    return list(values["actions"])
