import random

from resources.contract import Context, Done, NotYet, ResourceType, Thing
from resources.heat.clock import wait
from resources.schema import ListOf, Number, Text
from resources.values import Values


class Delay(ResourceType):
    """Holds up whatever depends on it, for a fixed time and a random one. It spreads out the load of a large group."""

    type_name = "OS::Heat::Delay"
    pure = True
    known_by = "resource_name"
    properties = {
        "min_wait": Number(doc="The shortest wait, in seconds.", default=0, minimum=0, updatable=True),
        "max_jitter": Number(doc="The most that chance adds to it.", default=0, minimum=0, updatable=True),
        "jitter_multiplier": Number(doc="Seconds per unit of max_jitter.", default=1, minimum=0, updatable=True),
        "actions": ListOf(
            Text(allowed=("CREATE", "DELETE", "SUSPEND", "RESUME")),
            doc="The actions that wait.",
            default=["CREATE"],
            ordered=False,
            updatable=True,
        ),
    }

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        return wait(ctx, _seconds(ctx, values, "CREATE"), ctx.token) or Done(ctx.token)

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return wait(ctx, _seconds(ctx, thing.values, "CREATE")) or Done()

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return wait(ctx, _seconds(ctx, thing.values, "DELETE")) or Done()

    def suspend(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return wait(ctx, _seconds(ctx, thing.values, "SUSPEND")) or Done()

    def resume(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return wait(ctx, _seconds(ctx, thing.values, "RESUME")) or Done()


def _seconds(ctx: Context, values: Values, action: str) -> float:
    if action not in values["actions"]:
        return 0
    # Seeded, so that every look during one action finds the same deadline.
    chance = random.Random(f"{ctx.token} {ctx.started}").random()
    return float(values["min_wait"] + values["max_jitter"] * values["jitter_multiplier"] * chance)
