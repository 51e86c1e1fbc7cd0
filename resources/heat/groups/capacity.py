"""How large a scaling group is, and how a scaling request changes that."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from resources.contract import Failure, Group, Undecided
from resources.heat.groups.batches import MOST_MEMBERS
from resources.schema import Flaw
from resources.values import Values, has_unknown

CHANGE, EXACT, PERCENT = "change_in_capacity", "exact_capacity", "percent_change_in_capacity"


@dataclass(frozen=True)
class Capacity:
    """The names of the properties that bound a group's size."""

    least: str
    most: str
    desired: str
    cooldown: str

    def check(self, written: Values) -> Iterable[Flaw]:
        least, most, desired = written[self.least], written[self.most], written.get(self.desired)
        if has_unknown([least, most]):
            return
        if least > most:
            yield Flaw((self.least,), f"{least} is more than {self.most}, which is {most}")
        elif isinstance(desired, int) and not least <= desired <= most:
            yield Flaw((self.desired,), f"{desired} is not between {self.least} and {self.most}, {least} and {most}")

    def state(self, group: Group) -> Values:
        """The capacity that scaling has reached stands until the template asks for another."""
        least, most, desired = (group.values.get(name) for name in (self.least, self.most, self.desired))
        if has_unknown([least, most, desired]):
            raise Undecided
        adopted = {"capacity": len(group.existing), "desired": desired} if group.existing else {}
        before = {**adopted, **group.state}
        asked_anew = desired is not None and desired != before.get("desired")
        capacity = self._bounded(group, desired if asked_anew else before.get("capacity"))
        return {"capacity": capacity, "desired": desired, "cool_at": group.state.get("cool_at", 0)}

    def adjusted(self, group: Group, request: Values) -> Values:
        state = self.state(group)
        if (left := state["cool_at"] - group.now) > 0:
            raise Failure(f"the group is in its cooldown for another {math.ceil(left)} s")
        capacity = self._bounded(group, min(_asked(state["capacity"], request), MOST_MEMBERS))
        if capacity == state["capacity"]:
            raise Failure(f"the group's size stays {capacity}")
        cooldown = request.get("cooldown", group.values.get(self.cooldown, 0))
        return {**group.state, **state, "capacity": capacity, "cool_at": group.now + cooldown}

    def _bounded(self, group: Group, capacity: int | None) -> int:
        return int(max(group.values[self.least], min(capacity or 0, group.values[self.most])))


def _asked(capacity: int, request: Values) -> int:
    amount = request["amount"]
    if request["kind"] == EXACT:
        return int(amount)
    if request["kind"] == CHANGE:
        return capacity + int(amount)
    if amount == 0:
        return capacity
    change = abs(capacity * amount) / 100
    step = max(math.ceil(change) if change < 1 else math.floor(change), request.get("least_step", 0))
    return int(capacity + math.copysign(step, amount))
