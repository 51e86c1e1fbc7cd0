from collections.abc import Iterable

from resources.contract import Change, Context, Done, Effect, Health, Impact, Observation, ResourceType, Thing
from resources.heat.software.servers import deployed_box
from resources.nova.servers import guest
from resources.schema import Attribute, Map, Text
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

    def create(self, ctx: Context, values: Values) -> Done:
        ctx.store.post(deployed_box(ctx.token), {"exists": True})
        return Done(ctx.token, _attributes(ctx, values))

    def find(self, ctx: Context, values: Values) -> list[str]:
        return [ctx.token] if ctx.store.messages(deployed_box(ctx.token)) else []

    def settle(self, ctx: Context, thing: Thing) -> Done:
        return Done(attributes=_attributes(ctx, thing.values))

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        return Observation(Health.HEALTHY, attributes=_attributes(ctx, thing.values), complete=True)

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done:
        return Done(attributes=_attributes(ctx, change.values))

    def delete(self, ctx: Context, thing: Thing) -> Done:
        ctx.store.empty(deployed_box(thing.physical_id))
        return Done()

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        return [Effect(Impact.INTERRUPTS, "the machine keeps running, but the URL that its agent polls stops working")]

    def metadata(self, ctx: Context, thing: Thing) -> Values:
        return guest.polled(ctx, thing.physical_id)


def _attributes(ctx: Context, values: Values) -> Values:
    name = values.get("name") or ctx.name
    shown = {"name": name, "metadata": values.get("metadata", {})}
    return {"name": name, "os_collect_config": guest.collect_config(ctx), "show": shown}
