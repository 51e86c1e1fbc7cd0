import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from resources.contract import (
    Change,
    Context,
    Done,
    Effect,
    Failure,
    Health,
    NotFound,
    NotYet,
    Observation,
    Orchestration,
    ResourceType,
    Thing,
)
from resources.contract.orchestration import StackState
from resources.schema import Attribute, Boolean, Integer, Map, TemplateText, Text
from resources.values import Values

ONE_CLOUD = "a project has the credentials of one cloud"
CONTEXT = {
    "region_name": Text(doc="The region to make it in. By default, this stack's own."),
    "credential_secret_id": Text(unsupported=ONE_CLOUD),
    "ca_cert": Text(unsupported=ONE_CLOUD),
    "insecure": Boolean(default=False, unsupported=ONE_CLOUD),
}


class RemoteStack(ResourceType):
    """A stack of its own, in this region or, through that region's orchestration service, in another."""

    type_name = "OS::Heat::Stack"
    kind = "stack"
    holds_data = True  # it may hold anything, so a failed one is updated or marked, never replaced unasked
    lists_losses = True
    properties = {
        "template": TemplateText(doc="The template's text, usually from get_file.", required=True, updatable=True),
        "parameters": Map(doc="Values of its parameters.", default={}, updatable=True),
        "timeout": Integer(doc="Minutes that its create or update may take.", minimum=0, updatable=True),
        "context": Map(CONTEXT, doc="Where it is made. Another region replaces it.", updatable=True),
    }
    attributes = {
        "stack_name": Attribute("Its name."),
        "outputs": Attribute("Its outputs, by name.", heat_type="map"),
    }

    def create(self, ctx: Context, values: Values) -> NotYet:
        return NotYet(physical_id=_service(ctx, values).create(_name(ctx), *_source(values)), progress={"asked": True})

    def find(self, ctx: Context, values: Values) -> list[str]:
        return _service(ctx, values).named(_name(ctx))

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        if thing.attributes and not ctx.progress:
            # An earlier operation's create, since looked at. An update takes it further and keeps what it did make.
            return Done(data={"unfinished": True})
        return _outcome(_service(ctx, thing.values).show(thing.physical_id))

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        state = _service(ctx, thing.values).show(thing.physical_id)
        return Observation(Health.HEALTHY, attributes=_attributes(state), complete=True)

    def must_update(self, thing: Thing, *, acted: bool) -> bool:
        """The files and the environment that go with the template may have changed."""
        return not acted or "unfinished" in thing.data

    def forces_replacement(self, thing: Thing, change: Change) -> Iterable[str]:
        return ["context"] if region_of(thing.values) != region_of(change.values) else []

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        """Keep the stack if its own region is only written out, or left out."""
        before, after = (region_of(values) or ctx.cloud.region for values in (thing.values, change.values))
        return ["context"] if before == after else []

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        template, parameters, _ = _source(change.values)
        return _service(ctx, thing.values).update_effects(thing.physical_id, template, parameters)

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        try:
            return _service(ctx, thing.values).delete_effects(thing.physical_id)
        except NotFound:
            return []

    def predict(self, values: Values, thing: Thing | None, changed: frozenset[str]) -> Values:
        return super().predict(values, thing, frozenset({"outputs"} if changed else ()))

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        return _asked(ctx, thing, lambda service: service.update(thing.physical_id, *_source(change.values)))

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        try:
            return _asked(ctx, thing, lambda service: service.act(thing.physical_id, "delete"))
        except NotFound:
            return Done()

    def abandon(self, ctx: Context, thing: Thing) -> None:
        """Cancel what the stack was asked to do. One in another region goes on, as no cloud may be called now."""
        with suppress(Failure):
            _service(ctx, {}).act(thing.physical_id, "cancel_without_rollback")

    def suspend(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return _asked(ctx, thing, lambda service: service.act(thing.physical_id, "suspend"))

    def resume(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return _asked(ctx, thing, lambda service: service.act(thing.physical_id, "resume"))


def region_of(values: Values) -> str:
    context = values.get("context") or {}
    return str(context.get("region_name", "")) if isinstance(context, dict) else str(context)


def _service(ctx: Context, values: Values) -> Orchestration:
    if ctx.regions is None:
        raise Failure("Stacks cannot be made from here.")
    return ctx.regions(region_of(values))


def _name(ctx: Context) -> str:
    """Return a name that a stack may have. It ends with a part of the token, so `find` can look for it."""
    return re.sub(r"[^A-Za-z0-9_.-]", "_", ctx.name)


def _source(values: Values) -> tuple[str, Values, int | None]:
    return values["template"], values["parameters"], values.get("timeout")


def _asked(ctx: Context, thing: Thing, ask: Callable[[Orchestration], None]) -> Done | NotYet:
    service = _service(ctx, thing.values)
    if ctx.progress.get("asked"):
        return _outcome(service.show(thing.physical_id))
    ask(service)
    return NotYet(progress={"asked": True})


def _outcome(state: StackState) -> Done | NotYet:
    if state.status == "IN_PROGRESS":
        return NotYet(f"Stack {state.name} is {state.action}_IN_PROGRESS.", progress={"asked": True})
    if state.status == "FAILED" or state.action == "ROLLBACK":
        raise Failure(f"Stack {state.name} is {state.action}_{state.status}: {state.reason}")
    return Done(attributes=_attributes(state), data={})


def _attributes(state: StackState) -> Values:
    return {"stack_name": state.name, "outputs": dict(state.outputs)}
