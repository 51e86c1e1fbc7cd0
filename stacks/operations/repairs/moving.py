"""Move: gives a record, and all below it, another path. It is a repair of its own, or part of an update."""

from collections.abc import Mapping

from stacks.engine.lifecycle.amend import Amendment, records_after
from stacks.engine.state.ledger import Ledger
from stacks.hot import Source
from stacks.models import Operation, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import Absent, BadRequest, Conflict
from stacks.operations.repairs.new_records import missing_containers
from stacks.operations.stacks.changes import Options, start_update
from stacks.operations.stacks.locking import locked, require_same_version
from stacks.operations.stacks.previews import preview_update
from stacks.operations.stacks.starting import edit_records
from stacks.operations.templates.validation import checked
from stacks.plan.paths import ancestors, moved_path, within
from stacks.plan.preview import Preview
from stacks.plan.record import Record


def move(stack: Stack, ledger: Ledger, path: str, to: str) -> Amendment:
    """Return the amendment that moves one record ahead of the update that renames it."""
    note = f"Update the stack next, with a template that has it at {to}. Otherwise it counts as no longer wanted."
    return _amendment(stack, ledger, {path: to}, notes=(note,))


def preview_with_moves(
    actor: Actor, stack: Stack, source: Source, moves: Mapping[str, str], *, converge: bool = False
) -> Preview:
    """Preview an update as if the records had been moved, each from its key in `moves`. Nothing is stored."""
    actor.require(Role.ADMIN, stack)
    ledger = Ledger(stack.stored_records.all().records())
    records = records_after(ledger, _amendment(stack, ledger, moves))
    return preview_update(actor, stack, source, converge=converge, records=records)


def update_with_moves(
    actor: Actor, stack: Stack, source: Source, moves: Mapping[str, str], options: Options
) -> Operation:
    """Move records and start an update in one transaction, so that both happen or neither does."""
    actor.require(Role.ADMIN, stack)
    target = checked(stack, source)
    with locked(actor, stack, Role.ADMIN, idle=True) as fresh:
        require_same_version(stack, fresh)
        amendment = _amendment(fresh, Ledger(fresh.stored_records.all().records()), moves)
        edit_records(actor, fresh, amendment, options.reason or "Renamed in the template")
        return start_update(actor, fresh, source, target, options)


def _amendment(stack: Stack, ledger: Ledger, moves: Mapping[str, str], notes: tuple[str, ...] = ()) -> Amendment:
    after, protected = Ledger(ledger), list(stack.protected)
    put: dict[str, Record] = {}
    last = stack.good.number if stack.good else 0
    for path, to in moves.items():
        _require_movable(after, path, to)
        moved = [record.moved(moved_path(record.path, path, to), last) for record in after if within(record.path, path)]
        put |= {record.id: after.put(record) for record in (*missing_containers(stack, after, to), *moved)}
        protected = [moved_path(old, path, to) for old in protected]
    return Amendment("move", put=list(put.values()), stack={"protected": protected}, notes=notes, unsettles=True)


def _require_movable(ledger: Ledger, path: str, to: str) -> None:
    if not ledger.at(path):
        raise Absent(f"There is no resource at {path}.")
    if not all(to.split("/")) or not to.isprintable():
        raise BadRequest("A path is names joined by /, such as network/subnet.")
    if within(to, path):
        raise BadRequest(f"{path} cannot be moved into itself.")
    if ledger.at(to):
        raise Conflict(f"There already is a resource at {to}.")


def possible_moves(stack: Stack, preview: Preview) -> dict[str, str]:
    """Return the preview's renames that a move can follow, as new paths by old. The new path must be free."""
    renames = dict(preview.renames)
    wanted = {place for to in renames.values() for place in (to, *ancestors(to))}
    held = list(stack.stored_records.filter(path__in=wanted).values_list("path", "container"))
    taken, things = {path for path, _ in held}, {path for path, container in held if not container}
    return {
        path: to
        for path, to in renames.items()
        if to not in taken and not within(to, path) and things.isdisjoint(ancestors(to))
    }
