from collections.abc import Iterable

from resources.contract import (
    Blocker,
    Change,
    Claim,
    Context,
    Done,
    Effect,
    Health,
    Impact,
    Observation,
    ResourceType,
    Thing,
)
from resources.heat.software import swift_copy
from resources.heat.software.servers import deployed_box
from resources.nova.servers import guest
from resources.schema import Attribute, Flaw, Map, Text
from resources.values import Values


class DeployedServer(ResourceType):
    """A machine that exists already and that Nova does not know, made a target for deployments."""

    type_name = "OS::Heat::DeployedServer"
    properties = {
        "name": Text(doc="Its name.", updatable=True),
        "metadata": Map(doc="Labels, which its attribute show has. No Nova server holds them.", updatable=True),
        **guest.PROPERTIES,
    }
    attributes = {
        "name": Attribute("Its name."),
        "os_collect_config": guest.ATTRIBUTE,
        "show": Attribute("Its name and metadata.", heat_type="map"),
    }

    def check(self, written: Values) -> Iterable[Flaw]:
        return swift_copy.check(written)

    def create(self, ctx: Context, values: Values) -> Done:
        swift_copy.prepare(ctx, values)
        ctx.store.post(deployed_box(ctx.token), {"exists": True})
        guest.copy_to_swift(ctx, ctx.token, values)
        return Done(ctx.token, _attributes(ctx, values))

    def find(self, ctx: Context, values: Values) -> list[str]:
        return [ctx.token] if ctx.store.messages(deployed_box(ctx.token)) else []

    def settle(self, ctx: Context, thing: Thing) -> Done:
        guest.copy_to_swift(ctx, thing.physical_id, thing.values)
        return Done(attributes=_attributes(ctx, thing.values))

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        seen = guest.seen_in_swift(ctx, thing)
        return Observation(Health.HEALTHY, "", seen, _attributes(ctx, thing.values), complete=all(seen.values()))

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done:
        guest.copy_to_swift(ctx, thing.physical_id, change.values)
        return Done(attributes=_attributes(ctx, change.values))

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        return swift_copy.update_effects(thing.values, change.values)

    def predict(self, values: Values, thing: Thing | None, changed: frozenset[str]) -> Values:
        changed |= {"os_collect_config"} if swift_copy.PROPERTY in changed else set()
        return super().predict(values, thing, changed)

    def copies_metadata(self, values: Values) -> bool:
        return bool(values.get(swift_copy.PROPERTY))

    def claims(self, values: Values) -> Iterable[Claim]:
        return swift_copy.claims(values)

    def hold_on(self, thing: Thing, blocker: Blocker) -> Claim | None:
        return swift_copy.hold_on(thing.values, blocker)

    def release(self, ctx: Context, thing: Thing, claim: Claim) -> Done:
        swift_copy.remove(ctx, thing.physical_id)
        return Done()

    def delete(self, ctx: Context, thing: Thing) -> Done:
        swift_copy.remove(ctx, thing.physical_id)
        ctx.store.empty(deployed_box(thing.physical_id))
        return Done()

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        return [Effect(Impact.INTERRUPTS, "the machine keeps running, but the URL that its agent polls stops working")]

    def metadata(self, ctx: Context, thing: Thing) -> Values:
        return guest.polled(ctx, thing)


def _attributes(ctx: Context, values: Values) -> Values:
    name = values.get("name") or ctx.name
    shown = {"name": name, "metadata": values.get("metadata", {})}
    return {"name": name, "os_collect_config": guest.collect_config(ctx, values), "show": shown}
