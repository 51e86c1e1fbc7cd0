"""What a running operation waits for. It is read from what is stored, and calls no cloud."""

from dataclasses import dataclass

from stacks.engine.state.events import ROUTINE
from stacks.models import Operation, Outcome, Stack
from stacks.operations.stacks.verdicts import is_stalled
from stacks.plan.record import Record, Status


@dataclass(frozen=True)
class Wait:
    path: str  # empty for the operation as a whole
    reason: str
    hook: str = ""  # the hook that a person has to clear
    routine: bool = False  # a step is under way, and has said no more than that


def waits_of(stack: Stack, operation: Operation | None) -> list[Wait]:
    """Return one wait for each path that is held up, those that need a person first."""
    if operation is None or operation.outcome != Outcome.RUNNING:
        return []
    running = stack.stored_records.all().filter(status=Status.IN_PROGRESS, container=False).briefs()
    by_path = {record.path: _step_under_way(record) for record in running if record.operation == operation.id}
    for path, sentence in operation.notes.get("waiting", {}).items():
        by_path[path] = Wait(path, _sentence(sentence))
    for path, hook in operation.notes.get("hooks", {}).items():
        by_path[path] = Wait(path, f"It waits at its {hook} hook.", hook)
    waits = sorted(by_path.values(), key=lambda wait: (not wait.hook, wait.routine, wait.path))
    return [*_wait_for_worker(stack, operation), *waits]


def _wait_for_worker(stack: Stack, operation: Operation) -> list[Wait]:
    if is_stalled(stack):
        return [Wait("", "No worker has taken it up for a long time. Check that the workers are running.")]
    if operation.started_at:
        return []
    return [Wait("", "It waits for a worker, or for the last calls of an operation that it stopped.", routine=True)]


def _step_under_way(record: Record) -> Wait:
    doing = f"Its {record.action.lower()} is under way"
    if record.reason in ("", ROUTINE):
        return Wait(record.path, f"{doing}.", routine=True)
    return Wait(record.path, f"{doing} ({record.reason.removesuffix('.')}).")


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."
