"""What an operation would do, as data."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from resources.contract import Effect, Impact
from resources.values import Secret, Values, has_unknown, leaves, map_leaves, masked
from stacks.hot.parse.files import TEMPLATE_SUFFIXES
from stacks.plan.decide import Action, Step
from stacks.plan.diff import identical
from stacks.plan.gate import LOSSES, plan_key
from stacks.plan.paths import ancestors, name_of
from stacks.plan.quotas import Demand, QuotaNeed
from stacks.plan.record import TEMPLATE, Record


@dataclass(frozen=True)
class PropertyChange:
    """Secrets are masked. `new` may hold `Unknown` values."""

    name: str
    old: Any
    new: Any
    forces: bool = False
    hidden: bool = False  # a secret in it changes, which the masks do not show
    names: Mapping[str, str] = field(default_factory=dict)  # of the things whose ids the values hold, by id


@dataclass
class PlannedStep:
    """One step of a preview. It is not frozen only because that makes it five times as costly to build."""

    path: str
    action: Action
    type_name: str
    because: str = ""
    changes: tuple[PropertyChange, ...] = ()
    certain: bool = True  # if not, it "may" happen: it hangs on a value that is known after apply
    container: bool = False
    record_id: str = ""  # of what exists now
    physical_id: str = ""
    loses_data: bool = False
    effects: tuple[Effect, ...] = ()  # with secrets scrubbed
    irreversible: bool = False  # deleted before its successor exists, so a rollback cannot bring it back
    moved_from: str = ""
    needs: tuple[str, ...] = ()  # the paths that it waits for
    properties: Any = None  # all wanted values, masked
    fingerprint: str = ""  # equal for a deletion and a creation of the same definition
    hands_over: bool = False  # the stack's own thing becomes external
    passed_on: tuple[PropertyChange, ...] = ()  # by a container; they join `changes` if no step inside it shows one

    @property
    def interrupts(self) -> bool:
        return any(effect.impact is Impact.INTERRUPTS for effect in self.effects)

    @property
    def destroys(self) -> bool:
        """True if its thing goes, or something in it, as in an OS::Heat::Stack."""
        return self.removes or any(effect.impact is Impact.DESTROYS for effect in self.effects)

    @property
    def removes(self) -> bool:
        return self.action in (Action.REPLACE, Action.DELETE) and not self.container

    def with_effects(self, effects: Iterable[Effect]) -> "PlannedStep":
        together = tuple(dict.fromkeys((*self.effects, *effects)))
        return replace(self, effects=together, loses_data=any(e.impact is Impact.LOSES_DATA for e in together))


@dataclass(frozen=True)
class Preview:
    steps: tuple[PlannedStep, ...]
    warnings: tuple[str, ...] = ()
    quotas: tuple[QuotaNeed, ...] = ()  # those that have a limit and are needed; first those that fall short
    quota_gaps: tuple[str, ...] = ()  # sentences that say what the figures leave out
    demand: Demand = field(default_factory=Demand, repr=False, compare=False)  # unmasked; `quotas` is made from it

    @property
    def changes(self) -> list[PlannedStep]:
        return [step for step in self.steps if step.action is not Action.KEEP]

    def folds(self, step: PlannedStep) -> bool:
        """True for a container's step that says nothing, or nothing that the steps inside it do not."""
        return _says_nothing(step) or (_only_holds(step) and step.path in self._around_changes)

    @cached_property
    def _around_changes(self) -> set[str]:
        return {path for step in self.changes if not _says_nothing(step) for path in ancestors(step.path)}

    @property
    def allows(self) -> frozenset[str]:
        """What confirming this preview allows: the key of each loss that it shows."""
        return frozenset(
            plan_key(e, step.physical_id) for step in self.steps for e in step.effects if e.impact in LOSSES
        )

    @property
    def checksum(self) -> str:
        """A digest of what would be done, which shows whether a confirmed preview has gone stale."""
        imported = {s.record_id: s.physical_id for s in self.steps if s.action is Action.IMPORT}  # their ids are new
        rows = sorted(
            (
                s.path,
                s.action,
                imported.get(s.record_id, s.record_id),
                s.irreversible,
                [c.name for c in s.changes],
                _harms(s),
            )
            for s in self.changes
        )
        return hashlib.sha256(repr(rows).encode()).hexdigest()

    @property
    def renames(self) -> list[tuple[str, str]]:
        """(old path, new path) wherever one resource goes and one just like it comes: a move would keep it."""
        alike: dict[str, dict[Action, list[str]]] = defaultdict(lambda: defaultdict(list))
        for step in self.steps:
            if step.fingerprint and step.action in (Action.DELETE, Action.CREATE):
                alike[step.fingerprint][step.action].append(step.path)
        pairs = ((paths[Action.DELETE], paths[Action.CREATE]) for paths in alike.values())
        return [(old[0], new[0]) for old, new in pairs if len(old) == len(new) == 1 and old != new]


def _only_holds(step: PlannedStep) -> bool:
    return step.container and not (step.effects or step.changes)


def _says_nothing(step: PlannedStep) -> bool:
    """True for a container that is at most spelled otherwise, or that passes other values to its members."""
    return _only_holds(step) and step.action in (Action.KEEP, Action.UPDATE) and not step.because


def _harms(step: PlannedStep) -> list[str]:
    return sorted({plan_key(effect, "") for effect in step.effects if effect.impact is not Impact.INTERRUPTS})


def property_changes(step: Step, written: Values) -> tuple[PropertyChange, ...]:
    """Return the properties whose values change. One that is only set again is left out."""
    if step.record and step.record.container:
        return _group_changes(step.record, written) if step.action is Action.UPDATE else ()
    if not (step.record and step.difference and step.difference.names):
        return ()
    old, new = {**step.record.values, **step.record.drift}, step.difference.values
    return _changes(step.difference.names, old, new, step.difference.forcing)


def _group_changes(record: Record, written: Values) -> tuple[PropertyChange, ...]:
    """A group's numbers, such as its sizes and its pace, are its own. It passes on what else it is given."""
    if record.implementation == TEMPLATE or not record.made:
        return ()
    numbers = {name for side in (record.written, written) for name in side if _is_numbers(side[name])}
    return _changes(numbers, record.written, written, frozenset())


def _is_numbers(value: Any) -> bool:
    return (
        bool(value) and all(map(_is_numbers, value.values()))
        if isinstance(value, dict)
        else isinstance(value, int | float)
    )


def passed_on(step: Step, after: Record | None) -> tuple[PropertyChange, ...]:
    """Return the known changes to a nested template's parameters, or to a group's properties but for its numbers."""
    if not (step.action is Action.UPDATE and (before := step.record) and before.container and before.made and after):
        return ()
    old, new = (record.values if record.implementation == TEMPLATE else record.written for record in (before, after))
    own = {change.name for change in _group_changes(before, new)}
    names = [name for name in {*old, *new} - own if not has_unknown(new.get(name))]
    if before.implementation != TEMPLATE:
        names = [name for name in names if not identical(*_without_folders([old.get(name), new.get(name)]))]
    return _changes(names, old, new, frozenset())


def _without_folders(value: Any) -> Any:
    """Return the value with only the last name of each template. Clients write where it is in different ways."""
    return map_leaves(value, lambda leaf: name_of(leaf) if str(leaf).endswith(TEMPLATE_SUFFIXES) else leaf)


def _changes(names: Iterable[str], old: Values, new: Values, forcing: frozenset[str]) -> tuple[PropertyChange, ...]:
    sides = ((name, old.get(name), new.get(name)) for name in sorted(names))
    return tuple(
        PropertyChange(name, masked(before), masked(after), name in forcing, _secret_changes(before, after))
        for name, before, after in sides
        if not identical(before, after)
    )


def _secret_changes(old: Any, new: Any) -> bool:
    before, after = ({leaf for leaf in leaves(side) if isinstance(leaf, Secret)} for side in (old, new))
    return bool(before - after and after - before)


def is_certain(step: Step) -> bool:
    if not step.difference or not step.difference.names:
        return True
    deciding = step.difference.forcing or step.difference.names
    return not all(has_unknown(step.difference.values.get(name)) for name in deciding)


class PreviewBuilder:
    """A preview being written. A path may be walked more than once, and each of its steps is listed once."""

    def __init__(self) -> None:
        self._steps: dict[str, dict[tuple[Action, str], PlannedStep]] = defaultdict(dict)
        self._suffered: dict[str, list[Effect]] = defaultdict(list)

    def add(self, step: PlannedStep) -> None:
        steps = self._steps[step.path]
        if not steps:
            steps[step.action, step.record_id] = step
            return
        if step.action is Action.KEEP:
            return
        if step.action is Action.UPDATE and (imported := steps.get((Action.IMPORT, step.record_id))):
            because = f"{imported.because}, and is updated {step.because}"
            step = replace(imported.with_effects(step.effects), changes=step.changes, because=because)
        elif step.action is Action.DELETE and (replaced := steps.get((Action.REPLACE, step.record_id))):
            step = replace(replaced.with_effects(step.effects), irreversible=replaced.irreversible or step.irreversible)
        elif step.action is Action.REPLACE and (deleted := steps.pop((Action.DELETE, step.record_id), None)):
            step = replace(step.with_effects(deleted.effects), irreversible=deleted.irreversible)
        elif earlier := steps.get((step.action, step.record_id)):
            step = step.with_effects(earlier.effects)
        steps.pop((Action.KEEP, step.record_id), None)
        steps[step.action, step.record_id] = step

    def add_effects(self, record_id: str, effects: Iterable[Effect]) -> None:
        """Note what another path's step does to a record. It is shown unless the record's own step says as much."""
        self._suffered[record_id] += effects

    def preview(self, warnings: Iterable[str] = ()) -> Preview:
        steps = (step for at_path in self._steps.values() for step in at_path.values())
        whole = (
            s.with_effects(self._suffered[s.record_id]) if s.record_id in self._suffered and not s.interrupts else s
            for s in steps
        )
        return Preview(_showing_what_is_passed_in_vain(tuple(whole)), tuple(warnings))


def _showing_what_is_passed_in_vain(steps: tuple[PlannedStep, ...]) -> tuple[PlannedStep, ...]:
    """Return the steps, where a container in which nothing changes has what it passes on among its own changes."""
    if not any(step.passed_on for step in steps):
        return steps
    telling = (s for s in steps if s.passed_on or not (s.action is Action.KEEP or _says_nothing(s)))
    around = {path for step in telling for path in ancestors(step.path)}
    return tuple(
        replace(s, changes=s.changes + s.passed_on) if s.passed_on and s.path not in around else s for s in steps
    )
