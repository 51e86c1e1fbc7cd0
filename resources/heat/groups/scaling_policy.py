from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from resources.contract import Adjustment, Context, Done, Failure, Health, Observation, Received, ResourceType, Thing
from resources.heat.groups.capacity import CHANGE, EXACT, PERCENT
from resources.schema import Attribute, Flaw, Integer, Number, Text, quoted
from resources.values import Unknown, Values

GROUP = Text(doc="The id of the group to scale.", required=True)
AMOUNT = Number(doc="The number of members, or the percentage.", required=True, updatable=True)
COOLDOWN = Number(doc="The cooldown that this policy starts, in place of the group's.", updatable=True)
LEAST_STEP = Integer(doc="The fewest members that a percentage adds or removes.", minimum=0, updatable=True)
URL = Attribute("A POST to this URL scales the group. It is good for this policy alone.", secret=True)


def kind_of_adjustment(kinds: Iterable[str]) -> Text:
    return Text(doc="What the adjustment means.", required=True, allowed=tuple(kinds), updatable=True)


class ScalingPolicy(ResourceType):
    """Resizes a scaling group whenever it is signalled, usually by an alarm."""

    type_name = "OS::Heat::ScalingPolicy"
    kinds: ClassVar[Mapping[str, str]] = {kind: kind for kind in (CHANGE, EXACT, PERCENT)}
    roles: ClassVar[Mapping[str, str]] = {
        "group": "auto_scaling_group_id",
        "kind": "adjustment_type",
        "amount": "scaling_adjustment",
        "cooldown": "cooldown",
        "least_step": "min_adjustment_step",
    }
    properties = {
        "auto_scaling_group_id": GROUP,
        "adjustment_type": kind_of_adjustment(kinds),
        "scaling_adjustment": AMOUNT,
        "cooldown": COOLDOWN,
        "min_adjustment_step": LEAST_STEP,
    }
    attributes = {"alarm_url": URL, "signal_url": URL}

    def check(self, written: Values) -> Iterable[Flaw]:
        kind, step = written[self.roles["kind"]], self.roles["least_step"]
        if step in written and not isinstance(kind, Unknown) and self.kinds[kind] != PERCENT:
            yield Flaw((step,), f"applies only to a change by a percentage, not to {kind}")

    def create(self, ctx: Context, values: Values) -> Done:
        return Done(ctx.token, dict.fromkeys(self.attributes, ctx.urls.signal()))

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        return Observation(Health.HEALTHY, attributes=dict.fromkeys(self.attributes, ctx.urls.signal()))

    def signal(self, ctx: Context, thing: Thing, message: Any) -> Received:
        message = {} if message is None else message
        if not isinstance(message, dict):
            raise Failure("a signal to a scaling policy must be empty or a JSON object")
        state = message.get("current", message.get("state", "alarm"))
        if str(state).lower() != "alarm":
            return Received(f"the alarm's state is {quoted(state)}, so nothing is scaled")
        if self.roles["group"] not in thing.values:
            raise Failure("an external policy is signalled in the stack that owns it")
        request = {role: thing.values[name] for role, name in self.roles.items() if name in thing.values}
        group, kind = request.pop("group"), request["kind"]
        return Received(f"alarm: {kind}", Adjustment(group, request | {"kind": self.kinds[kind]}))
