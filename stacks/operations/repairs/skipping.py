"""Skip and retain: the stack lets go of a thing, and the thing stays."""

from collections.abc import Sequence
from dataclasses import replace

from resources.contract import Health, ResourceType
from resources.values import leaves, masked
from stacks.engine.lifecycle.amend import Amendment
from stacks.engine.state.declarations import declaration_of, lives_outside
from stacks.engine.state.ledger import Ledger
from stacks.models import Operation, Stack
from stacks.operations.errors import Absent
from stacks.plan.cause import CauseKind
from stacks.plan.paths import within
from stacks.plan.record import Record, State, Status, Verb
from stacks.plan.relations import claims_of


def skip(stack: Stack, ledger: Ledger, paths: Sequence[str]) -> Amendment:
    causes = stack.failure.causes if stack.failure else ()
    saved = {cause.path for cause in causes if cause.kind == CauseKind.SNAPSHOT}
    unsaved = [path for path in paths if path in saved]
    chosen = {record.id: record for path in paths if path not in saved for record in _stuck_at(ledger, path)}
    also = _foundations(ledger, list(chosen.values()))
    dropped = [*chosen.values(), *also]
    left = [r for r in dropped if r.physical_id and lives_outside(r) and r.health is not Health.MISSING]
    notes = [f"{record.path} is retained too, as deleting it would take a retained thing along." for record in also]
    parts = [(path, s.parts[path]) for s in stack.snapshots.all() for path in unsaved if path in s.parts]
    notes += [f"What a snapshot saved of {path} stays in the cloud: {masked(part['data'])}" for path, part in parts]
    taken = {record.path: name for record in left if (name := taken_by(record, stack.failure))}
    notes += [f"{path} keeps its {name}, so the template has to ask for another." for path, name in taken.items()]
    amendment = Amendment("skip and retain", drop=dropped, leave=left, unsaved=unsaved, notes=notes, unsettles=True)
    return replace(amendment, audit={"taken": taken}, undoable=not unsaved)


def delete_failed(record: Record, failure: Operation) -> bool:
    """True also where it was to be deleted first, so that the cause lies with what needed its place."""
    failed = (record.operation, record.action, record.status) == (failure.id, Verb.DELETE, Status.FAILED)
    return failed and not record.container


def taken_by(record: Record, failure: Operation | None) -> str:
    """Return a property, such as a fixed address, whose value a successor cannot have while this thing exists."""
    if failure:
        own = (cause for cause in failure.causes if cause.record_id == record.id and cause.action != Verb.DELETE)
        needed = delete_failed(record, failure) and any(own)
    else:
        needed = record.state is State.CURRENT and not record.moves
    if not (needed and isinstance(kind := declaration_of(record), ResourceType)):
        return ""
    return next((claim.property for claim in claims_of(kind, record) if claim.enforced and not claim.releasable), "")


def _stuck_at(ledger: Ledger, path: str) -> list[Record]:
    """Beside a current record, only those that it has replaced or that failed to replace it."""
    here = ledger.at(path)
    if not here:
        raise Absent(f"There is no resource at {path}.")
    if any(record.container for record in here) and not ledger.current(path):
        return [record for record in ledger if within(record.path, path)]
    if any(record.container for record in here):
        below = [record for record in ledger.under(path) if not record.container]
        return [record for record in below if record.state is not State.CURRENT] or below
    others = [record for record in here if record.state is not State.CURRENT]
    return [record for record in others if record.status is Status.FAILED] or others or here


def _foundations(ledger: Ledger, retained: list[Record]) -> list[Record]:
    """What awaits clean-up and is named by something retained, such as a retained subnet's network."""
    known, found = {record.id for record in retained}, []
    while retained:
        mentioned = (leaf for leaf in leaves(dict(retained.pop().values)) if isinstance(leaf, str))
        for owner in filter(None, map(ledger.owner, mentioned)):
            if owner.state is State.RETIRED and owner.id not in known and lives_outside(owner):
                known.add(owner.id)
                found.append(owner)
                retained.append(owner)
    return found
