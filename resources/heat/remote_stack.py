import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from resources.barbican import base as barbican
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
from resources.contract.orchestration import OtherCloud, StackState
from resources.schema import Attribute, Boolean, Flaw, Integer, Map, TemplateText, Text, quoted
from resources.values import Values, has_unknown

SECRET = "credential_secret_id"
CONTEXT = {
    "region_name": Text(doc="The region to make it in. By default, this stack's own."),
    SECRET: Text(doc="The id or URL of a Barbican secret with the credentials of another cloud, to make it there."),
    "ca_cert": Text(doc="The certificates, in PEM, of the only authorities to trust in that cloud."),
    "insecure": Boolean(doc="Whether that cloud's certificates go unchecked.", default=False),
}


class RemoteStack(ResourceType):
    """A stack of its own, in this region or, through its orchestration service, in another region or cloud."""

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

    def check(self, written: Values) -> Iterable[Flaw]:
        context = written.get("context")
        if isinstance(context, dict) and not context.get(SECRET):
            for name in ("ca_cert", "insecure"):
                if context.get(name) and not has_unknown(context[name]):
                    why = "the project's own credentials are sent only as its cloud's settings say"
                    yield Flaw(("context", name), f"needs a {SECRET}: {why}")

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
        try:
            service = _service(ctx, thing.values)
        except Failure as error:
            if not in_other_cloud(thing.values):
                raise
            return Observation(Health.UNKNOWN, str(error))  # an update can then go on, and bring another secret
        state = service.show(thing.physical_id)
        return Observation(Health.HEALTHY, attributes=_attributes(state), complete=True)

    def must_update(self, thing: Thing, *, acted: bool) -> bool:
        """The files and the environment that go with the template may have changed."""
        return not acted or "unfinished" in thing.data

    def forces_replacement(self, thing: Thing, change: Change) -> Iterable[str]:
        return ["context"] if region_of(thing.values) != region_of(change.values) else []

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        """Keep the stack if its own region is only written out, or left out."""
        before, after = (region_of(values) or ctx.cloud.region for values in (thing.values, change.values))
        if before == after and _secret_of(thing.values) != _secret_of(change.values):
            with _changed_service(ctx, thing, change) as service:
                service.show(thing.physical_id)
        return ["context"] if before == after else []

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        template, parameters, _ = _source(change.values)
        with _changed_service(ctx, thing, change) as service:
            return service.update_effects(thing.physical_id, template, parameters)

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        try:
            return _service(ctx, thing.values).delete_effects(thing.physical_id)
        except NotFound:
            return []

    def predict(self, values: Values, thing: Thing | None, changed: frozenset[str]) -> Values:
        return super().predict(values, thing, frozenset({"outputs"} if changed else ()))

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        with _changed_service(ctx, thing, change) as service:
            return _asked(ctx, thing, lambda it: it.update(thing.physical_id, *_source(change.values)), service)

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


def in_other_cloud(values: Values) -> bool:
    return bool(_secret_of(values))


def _secret_of(values: Values) -> str:
    return context.get(SECRET, "") if isinstance(context := values.get("context"), dict) else ""


def _service(ctx: Context, values: Values) -> Orchestration:
    if ctx.regions is None:
        raise Failure("Stacks cannot be made from here.")
    if not in_other_cloud(values):
        return ctx.regions(region_of(values))
    context = values["context"]
    other = OtherCloud(_credential(ctx, context[SECRET]), context.get("ca_cert", ""), bool(context.get("insecure")))
    return ctx.regions(region_of(values), other)


@contextmanager
def _changed_service(ctx: Context, thing: Thing, change: Change) -> Iterator[Orchestration]:
    """Give the service as the new values reach it. Other credentials must see the same stack: it is never moved."""
    values = thing.values if has_unknown(change.values.get("context")) else change.values
    try:
        yield _service(ctx, values)
    except NotFound:
        if _secret_of(values) == _secret_of(thing.values):
            raise
        advice = "To make it elsewhere, give the resource another name."
        raise Failure(f"The new credentials do not see its stack, {thing.physical_id}. {advice}") from None


def _credential(ctx: Context, ref: str) -> str:
    try:
        return barbican.as_text(barbican.payload_of(ctx, barbican.call(ctx, "GET", "secret", ref))) or ""
    except NotFound:  # which must not be taken to mean that the stack is gone
        raise Failure(f"Barbican has no secret {quoted(ref)}, which {SECRET} names.") from None


def _name(ctx: Context) -> str:
    """Return a name that a stack may have. It ends with a part of the token, so `find` can look for it."""
    return re.sub(r"[^A-Za-z0-9_.-]", "_", ctx.name)


def _source(values: Values) -> tuple[str, Values, int | None]:
    return values["template"], values["parameters"], values.get("timeout")


def _asked(
    ctx: Context, thing: Thing, ask: Callable[[Orchestration], None], service: Orchestration | None = None
) -> Done | NotYet:
    service = service or _service(ctx, thing.values)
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
