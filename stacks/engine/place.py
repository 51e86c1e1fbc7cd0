"""A wanted resource at its path, and what a record keeps of its definition whatever the step."""

import time
from dataclasses import dataclass
from typing import Any

from resources.values import Secret, leaves
from stacks.engine.run import Run
from stacks.hot import Definition, Evaluated, Scope
from stacks.models.ids import new_id
from stacks.plan.paths import join
from stacks.plan.record import Record

LONGEST_NAME = 255


@dataclass(frozen=True, slots=True)
class Level:
    """One template or group in the tree."""

    path: str
    scope: Scope
    stack_name: str


@dataclass(frozen=True, slots=True)
class Place:
    level: Level
    path: str
    definition: Definition
    evaluated: Evaluated

    @property
    def needed_paths(self) -> tuple[str, ...]:
        return tuple(join(self.level.path, name) for name in sorted(self.level.scope.needs[self.definition.name]))

    def facts(self, run: Run, referenced: Any = ()) -> dict[str, Any]:
        """`referenced` are the ids that its names resolved to: what the stack owns of them is an edge too."""
        needs = [*map(run.ledger.current, self.needed_paths), *map(run.ledger.owner, referenced)]
        definition = self.definition
        return {
            "type_name": definition.type_name,
            "file": definition.location.file,
            "line": definition.location.line,
            "deletion_policy": definition.deletion_policy,
            "hooks": tuple(sorted(definition.hooks)),
            "metadata": self.evaluated.metadata or {},
            "needs": tuple(sorted({record.id for record in needs if record and record.path != self.path})),
        }

    def new_record(self, run: Run, implementation: str, **fields: Any) -> Record:
        record_id = new_id()
        suffix = f"-{record_id[-12:]}"
        name = f"{self.level.stack_name}-{self.definition.name}"[: LONGEST_NAME - len(suffix)] + suffix
        return _BLANK.but(
            id=record_id,
            path=self.path,
            implementation=implementation,
            name=name,
            tenant=run.tenant,
            revision=run.revision,
            created=time.time(),
            **fields,
        )


_BLANK = Record(id="", path="", implementation="", type_name="")


def restate(run: Run, record_id: str, facts: dict[str, Any]) -> Record:
    """Records the facts that differ, if any. Edges that change are remembered until the next clean-up."""
    record = run.ledger[record_id]
    known = vars(record)
    news = {name: value for name, value in facts.items() if known[name] != value or _more_secret(value, known[name])}
    if "needs" in news:
        news["needed"] = tuple(sorted({*record.needs, *(record.needed or ())}))
    return run.ledger.change(record_id, **news) if news else record


def _more_secret(new: Any, old: Any) -> bool:
    """A marked value equals its plain self, so comparing does not show that a parameter has been hidden."""
    if new is old or not new or not isinstance(new, dict):
        return False
    marks = _marks(new)
    return marks > 0 and marks > _marks(old)


def _marks(value: Any) -> int:
    return sum(isinstance(leaf, Secret) for leaf in leaves(value))
