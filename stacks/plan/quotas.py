"""How much of each quota an operation needs at its worst moment. The figures come from the steps of a preview.

Steps at different paths may run at the same time, so what one path frees is never counted on for another. Only within
a *sequence* is the order sure: the steps at one path, or those in a group that is rolled in batches.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from resources.contract import FieldOf, Health, Held, QuotaUse
from resources.values import Unknown, Values
from stacks.plan.paths import ancestors
from stacks.plan.record import Record
from stacks.plan.record_set import RecordSet

UNITS = {
    "ram": "MB of RAM",
    "gigabytes": "GB of volumes",
    "floatingip": "floating IPs",
    "subnetpool": "subnet pools",
    "rbac_policy": "RBAC policies",
}


class Transition(NamedTuple):
    """A step of a preview, by its thing's values: a create has none before, and a delete none after."""

    record: Record
    before: Values | None
    after: Values | None


class Shift(NamedTuple):
    """Quota that a step takes, or with the sign -1 frees."""

    sign: int
    use: QuotaUse


@dataclass
class Demand:
    """What a preview's steps take and free."""

    sequences: list[list[Shift]] = field(default_factory=list)
    planned: dict[FieldOf, Any] = field(default_factory=dict)  # the fields of things that the operation itself makes
    stacks: list[Transition] = field(default_factory=list)  # the OS::Heat::Stacks that it makes or updates
    uncounted: list[str] = field(default_factory=list)  # paths

    def taken(self) -> set[tuple[str, str]]:
        """Return the service and the name of each quota of which something is taken."""
        return {(use.service, use.name) for sequence in self.sequences for sign, use in sequence if sign > 0}


@dataclass(frozen=True)
class QuotaNeed:
    """What an operation needs of one quota, beside what the project has left."""

    service: str
    name: str
    needed: int
    limit: int
    used: int
    exact: bool = True  # if not, some amount is not known yet, and more may be needed

    @property
    def free(self) -> int:
        return max(self.limit - self.used, 0)

    @property
    def short(self) -> bool:
        return self.needed > self.free

    @property
    def unit(self) -> str:
        """Return what the quota counts, in the plural: "ports", or "GB of volumes of type fast"."""
        name, _, volume_type = self.name.partition("_") if self.service == "block-storage" else (self.name, "", "")
        unit = UNITS.get(name) or f"{name.replace('_', ' ').removesuffix('s')}s"
        return f"{unit} of type {volume_type}" if volume_type else unit

    @property
    def text(self) -> str:
        """Return the figures as a clause: "needs 9 instances, 3 are free"."""
        noun, of, rest = self.unit.partition(" of ")
        noun = noun.replace("policies", "policy").removesuffix("s") if self.needed == 1 else noun
        amount = f"{'' if self.exact else 'at least '}{self.needed} {noun}{of}{rest}"
        return f"needs {amount}, {self.free} {'is' if self.free == 1 else 'are'} free"


def demand_of(records: RecordSet, transitions: Iterable[Transition], rolled: Collection[str], tenant: str) -> Demand:
    """Return the demand of the steps, which are in the order of the walk. `rolled` are the paths of rolled groups."""
    demand = Demand()
    sequences: dict[str, list[Shift]] = defaultdict(list)
    for transition in transitions:
        record, before, after = transition
        if not (kind := records.type_of(record)) or record.values.get("tenant_id", tenant) != tenant:
            continue
        if kind.kind == "stack" and after is not None:
            demand.stacks.append(transition)
        gone = after is None and (record.health is Health.MISSING or not record.made)
        old, new = (Counter(() if values is None or gone else kind.quota_use(values)) for values in (before, after))
        if shifts := list(_shifts(old, new, creating=before is None, deleting=after is None)):
            around = [path for path in ancestors(record.path) if path in rolled] if rolled else []
            sequences[min(around, key=len, default=record.path)] += shifts
        for asked in (value for use in new for value in (use.amount, use.suffix) if isinstance(value, FieldOf)):
            if isinstance(asked.id, Unknown) and (source := records.owner(asked.id)):
                demand.planned[asked] = source.values.get(asked.field)
    demand.sequences = list(sequences.values())
    return demand


def _shifts(old: Counter[QuotaUse], new: Counter[QuotaUse], *, creating: bool, deleting: bool) -> Iterator[Shift]:
    """Yield one step's shifts in order. A resize needs only the difference, and new parts come before the old go."""
    lost = [use for use in (old - new).elements() if use.held is Held.WHILE_IT_EXISTS or not deleting]
    lost = [use for use in lost if use.held is not Held.WHILE_CREATING]
    won = [use for use in (new - old).elements() if creating or use.held is not Held.WHILE_CREATING]
    yield from (Shift(-1, use) for use in lost if not use.part)
    yield from (Shift(1, use) for use in won)
    yield from (Shift(-1, use) for use in lost if use.part)
    yield from (Shift(-1, use) for use in won if use.held is Held.WHILE_CREATING)


def peak(demand: Demand, service: str, name: str, read: Callable[[FieldOf], Any]) -> tuple[int, bool]:
    """Return the most that the operation holds of a quota beyond what it holds now, and whether that is exact."""

    def value(asked: Any) -> Any:
        if not isinstance(asked, FieldOf):
            return asked
        return demand.planned.get(asked) if isinstance(asked.id, Unknown) else read(asked)

    def counts(use: QuotaUse) -> bool:
        by_suffix = use.suffix and name.startswith(f"{use.name}_")
        return use.service == service and name == (f"{use.name}_{value(use.suffix)}" if by_suffix else use.name)

    peaks = [_highest([s for s in sequence if counts(s.use)], value) for sequence in demand.sequences]
    return sum(most for most, _ in peaks), all(exact for _, exact in peaks)


def _highest(shifts: list[Shift], value: Callable[[Any], Any]) -> tuple[int, bool]:
    """Return the highest running total. It ends where an unknown amount is freed, as that could be any."""
    while shifts and shifts[-1].sign < 0:
        shifts.pop()
    total, most, exact = 0, 0, True
    for sign, use in shifts:
        if isinstance(amount := value(use.amount), int):
            most = max(most, total := total + sign * amount)
        elif sign < 0:
            return most, False
        else:
            exact = False
    return most, exact
