"""The stored form of a heal, what follows a check of a stack that heals, and what a heal says at its end."""

from collections.abc import Iterable, Sequence

from resources.contract import Impact
from stacks.models import Operation, OperationKind, Stack, heal_policy
from stacks.plan.healing import HealScope
from stacks.plan.preview import Preview
from stacks.plan.record import Record, State
from stacks.plan.texts import first_few
from stacks.plan.verdict import Condition
from stacks.worker.queue import enqueue

# Named, not imported: healing is an operation, and operations lie above the engine.
TASK = "stacks.operations.healing.heal"
MOST_NAMED = 10  # resources in a summary; each also has its events


def heal_operation(stack: Stack, scope: HealScope) -> Operation:
    """Return the unsaved operation that heals a stack within a scope."""
    stored = {name: paths if isinstance(paths, dict) else sorted(paths) for name, paths in vars(scope).items()}
    return Operation(kind=OperationKind.HEAL, revision=stack.good, audit={"scope": stored})


def note_failures(operation: Operation, failed: Sequence[Record], preview: Preview) -> None:
    """Keep with a heal what it is to replace and what goes with that, for its summary."""
    effects = ((step.record_id, effect) for step in preview.steps for effect in step.effects)
    losing = {record_id for record_id, effect in effects if effect.impact is Impact.LOSES_DATA}
    operation.audit["failed"] = [
        {"id": r.id, "path": r.path, "physical_id": r.physical_id, "problem": r.problem, "disk": r.id in losing}
        for r in failed
    ]


def heal_if_asked(stack: Stack) -> None:
    """After a check, queue the task that decides what to heal. If that message is lost, the next check sends one."""
    if heal_policy(stack.project_id, stack.id).enabled and stack.condition != Condition.HEALTHY:
        enqueue(TASK, stack.id, lane=stack.project_id)
    else:
        stack.heal_entries.exclude(standing="").update(standing="")


def what_was_healed(operation: Operation, records: Iterable[Record]) -> str:
    """Say what a heal did, from the records as they are at its end."""
    left = {record.id: record for record in records}
    current = {record.path: record for record in left.values() if record.state is State.CURRENT}
    said = []
    for old in operation.audit["failed"]:
        if (new := current.get(old["path"])) and new.id != old["id"]:
            why = old["problem"].removesuffix(".")
            said.append(f"Replaced {new.path} ({why}): {old['physical_id']} is now {new.physical_id}.")
        elif new and not new.unhealthy:
            said.append(f"{new.path} had recovered, and was kept.")
        if old["disk"] and old["id"] not in left:
            said.append(f"The local disk of the old {old['path']} was deleted with it.")
    following = (current.get(path) for path in operation.audit["scope"]["following"])
    began = operation.created_at.timestamp()
    if changed := [record.path for record in following if record and record.started >= began]:
        said.append(f"Changed to follow: {first_few(changed, MOST_NAMED)}.")
    return " ".join(said)
