"""What holds for every stack between operations. Tests check it after each one; `doctor` checks it on live data."""

from collections import Counter
from collections.abc import Iterator

from resources.values import has_unknown
from stacks.engine.state.ledger import Ledger
from stacks.models import CHANGES, OperationKind, Outcome, Stack
from stacks.models.verdict import judge_stack
from stacks.operations.stacks.verdicts import verdict_of
from stacks.plan.paths import join, parent_of
from stacks.plan.record import Record, State, Status
from stacks.plan.relations import is_link

# A repair may leave the records apart from the revision on purpose, until the next of the others.
SHAPING = (*CHANGES, OperationKind.REPAIR)


def check_invariants(stack: Stack) -> list[str]:
    """What is wrong, in words. While an operation runs, only what holds at every commit is checked."""
    operations = list(stack.operations.order_by("-id").values_list("kind", "outcome"))
    running = sum(outcome == Outcome.RUNNING for _, outcome in operations)
    last = next((kind for kind, _ in operations if kind in SHAPING), None)
    records = stack.stored_records.all().records()
    return violations(stack, records, running, last) or list(_of_verdict(stack, records, last))


def violations(stack: Stack, records: list[Record], running: int, last: str | None) -> list[str]:
    """Makes no query. `running` counts the stack's running operations, and `last` is its latest of `SHAPING`."""
    ledger = Ledger(records)
    problems = [*_always(stack, ledger, running)]
    if not stack.busy:
        problems += _when_idle(stack, ledger)
    if not stack.busy and stack.failure_id is None and last != OperationKind.REPAIR:
        problems += _when_reached(stack, ledger)
    return problems


def _of_verdict(stack: Stack, records: list[Record], last: str | None) -> Iterator[str]:
    if not stack.busy:
        stored, fresh = verdict_of(stack), judge_stack(stack, records, changed=last != OperationKind.REPAIR)
        if (stored.action, stored.status, stored.condition) != (fresh.action, fresh.status, fresh.condition):
            yield f"its stored verdict is {stack.shown_status}, {stored.condition}, and is out of date"


def _always(stack: Stack, ledger: Ledger, running: int) -> Iterator[str]:
    current = [record for record in ledger if record.state is State.CURRENT]
    for path, count in Counter(record.path for record in current).items():
        if count > 1:
            yield f"{path} has {count} current records"
    owned = Counter((r.implementation, r.physical_id) for r in current if not (r.external or is_link(ledger, r)))
    yield from (f"{count} current records own {thing[1]}" for thing, count in owned.items() if count > 1)
    for record in ledger:
        yield from (f"{record.path} {problem}" for problem in _of_record(record, ledger))
    if running != int(stack.busy):
        yield f"the stack is {stack.full_status}, and {running} operations are running"
    if stack.busy != (stack.due_at is not None):
        yield f"the stack is {stack.full_status}, and is {'not ' if stack.busy else ''}waiting for a worker"


def _of_record(record: Record, ledger: Ledger) -> Iterator[str]:
    parent = parent_of(record.path)
    if parent and not any(above.container for above in ledger.at(parent)):
        yield "is in no container"
    if record.state is State.CURRENT and not (record.physical_id and (record.made or record.container)):
        yield "is current, and was never made"
    if has_unknown((record.values, record.attributes)):
        yield "holds a value from a preview"


def _when_idle(stack: Stack, ledger: Ledger) -> Iterator[str]:
    yield from (f"{r.path} is in progress, and nothing runs" for r in ledger if r.status is Status.IN_PROGRESS)
    if stack.deleted_at and (left := len(list(ledger))):
        yield f"the stack is deleted, and has {left} records"


def _when_reached(stack: Stack, ledger: Ledger) -> Iterator[str]:
    wanted = {name for name, _ in stack.outline} | {join(r.path, name) for r in ledger for name in r.outline}
    yield from (f"{path} is wanted, and has no current record" for path in wanted if not ledger.current(path))
    for record in ledger:
        if record.state is not State.CURRENT or record.path not in wanted:
            yield f"{record.path} has a {record.state} record that clean-up left behind"
        if any(ledger.get(need) is None for need in record.needs):
            yield f"{record.path} depends on a record that is gone"
