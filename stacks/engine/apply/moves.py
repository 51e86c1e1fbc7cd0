"""Follows the moves that records remember, so that going back to before a rename keeps the thing."""

from collections.abc import Iterator

from resources.contract import Declaration
from stacks.engine.evaluate.place import Level
from stacks.engine.gate.permits import plain_permit
from stacks.engine.state.run import Run
from stacks.models import Stack
from stacks.plan.gate import Call
from stacks.plan.paths import join, moved_path, within
from stacks.plan.record import TEMPLATE, Record, State
from stacks.plan.record_set import RecordSet


def follow_moves(run: Run, level: Level) -> None:
    """Before a level is built, move to its paths the records that belong there again."""
    ledger = run.ledger
    if not (run.cache.any_moved and (moves := list(_moves_to(run, level)))):
        return
    last = previous_revision(run)
    movers: dict[str, Record] = {}
    for record, to in moves:
        run.executor.note_move(record, to, f"it was moved from here to {record.path}")
        for mover in (record, *(ledger.under(record.path) if record.container else ())):
            movers[mover.id] = mover.moved(moved_path(mover.path, record.path, to), last)
    displaced = (ledger.current(mover.path) for mover in movers.values() if mover.state is State.CURRENT)
    for permit in [plain_permit(run, Call.DISPLACE, r) for r in displaced if r and r.id not in movers]:
        ledger.change(permit.record_id, state=State.RETIRED)
    for mover in movers.values():
        ledger.put(mover)
    _move_protection(run, {record.path: to for record, to in moves})


def previous_revision(run: Run) -> int:
    """Return the number of the stack's newest revision, other than the one that the operation goes to."""
    return max(run.job.stack.revisions.exclude(number=run.job.revision).values_list("number", flat=True), default=0)


def _moves_to(run: Run, level: Level) -> Iterator[tuple[Record, str]]:
    dispositions = run.this_pass.dispositions
    for name, definition in level.scope.definitions.items():
        path, wanted = join(level.path, name), definition.implementation
        for record in run.ledger.where(_earlier_paths, path):
            alike = record.implementation == (wanted.type_name if isinstance(wanted, Declaration) else TEMPLATE)
            was_here = run.job.going_back and record.path_in(run.job.revision) == path
            unclaimed = dispositions.unwanted(record.path) and not run.ledger.current(path)
            movable = record.path not in dispositions.staying and not within(path, record.path)
            if alike and movable and (was_here or unclaimed):
                yield record, path


def _move_protection(run: Run, moves: dict[str, str]) -> None:
    def moved(paths: list[str]) -> list[str]:
        return [next((moved_path(p, old, moves[old]) for old in moves if within(p, old)), p) for p in paths]

    stack = run.job.stack
    row, stack.protected = Stack.objects.filter(id=stack.id), moved(stack.protected)
    run.ledger.on_commit(lambda: row.update(protected=moved(row.get().protected)))


def _earlier_paths(_: RecordSet, record: Record) -> set[str]:
    return {path for path, _ in record.moves}
