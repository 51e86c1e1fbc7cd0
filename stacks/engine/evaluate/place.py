"""A wanted resource at its path, and what a record keeps of its definition whatever the step."""

import time
from typing import Any, NamedTuple

from resources.values import count_secrets
from stacks.engine.state.run import Run
from stacks.hot import Definition, Evaluated, Scope
from stacks.models.ids import new_id
from stacks.plan.paths import join
from stacks.plan.record import Fields, Record, new_record
from stacks.plan.references import with_reference

LONGEST_NAME = 255


class Level(NamedTuple):
    """One template or group in the tree."""

    path: str
    scope: Scope
    stack_name: str


class Place(NamedTuple):
    level: Level
    path: str
    definition: Definition
    evaluated: Evaluated

    @property
    def needed_paths(self) -> tuple[str, ...]:
        names = self.level.scope.needs[self.definition.name]
        return tuple(join(self.level.path, name) for name in sorted(names)) if names else ()

    def facts(self, run: Run, referenced: Any = ()) -> Fields:
        """`referenced` are the ids that its names resolved to: what the stack owns of them is an edge too."""
        definition, location = self.definition, self.definition.location
        return {
            "type_name": definition.type_name,
            "file": location.file,
            "line": location.line,
            "deletion_policy": definition.deletion_policy,
            "import_id": definition.import_id or "",
            "hooks": tuple(sorted(definition.hooks)),
            "metadata": self.evaluated.metadata or {},
            "needs": self._needed_ids(run, referenced),
        }

    def _needed_ids(self, run: Run, referenced: Any) -> tuple[str, ...]:
        if not (self.level.scope.needs[self.definition.name] or referenced):
            return ()
        needs = [*map(run.ledger.current, self.needed_paths), *map(run.ledger.owner, referenced)]
        return tuple(sorted({record.id for record in needs if record and record.path != self.path}))

    def new_record(self, run: Run, implementation: str, fields: Fields) -> Record:
        record_id, job = new_id(), run.job
        suffix = f"-{record_id[-12:]}"
        name = f"{self.level.stack_name}-{self.definition.name}"[: LONGEST_NAME - len(suffix)] + suffix
        known: Fields = {"id": record_id, "path": self.path, "implementation": implementation, "name": name}
        record = new_record({**known, "tenant": job.tenant, "revision": job.revision, "created": time.time(), **fields})
        return with_reference(record, run.ledger.declaration_of(record))


def restate(run: Run, record_id: str, facts: Fields) -> Record:
    """Records the facts that differ, if any. Edges that change are remembered until the next clean-up."""
    record = run.ledger[record_id]
    known = vars(record)
    news: dict[str, Any] = {
        name: value
        for name, value in facts.items()
        if value != known[name] or (value and isinstance(value, dict) and _more_secret(value, known[name]))
    }
    if "needs" in news:
        news["needed"] = tuple(sorted({*record.needs, *(record.needed or ())}))
    return run.ledger.change(record_id, **news) if news else record


def _more_secret(new: Any, old: Any) -> bool:
    """A marked value equals its plain self, so comparing does not show that a parameter has been hidden."""
    return new is not old and (marks := count_secrets(new)) > 0 and marks > count_secrets(old)
