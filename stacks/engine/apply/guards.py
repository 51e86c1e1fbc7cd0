"""What stands between an operation and destroying something."""

from stacks.engine.runtime.errors import Stopped
from stacks.engine.state.declarations import holds_data
from stacks.engine.state.run import Run
from stacks.plan.paths import ancestors, within
from stacks.plan.record import Record, State


def retained(run: Run, record: Record) -> bool:
    """Retain on a container covers all below it."""
    for path in ancestors(record.path):
        for container in run.ledger.at(path):
            if container.deletion_policy == "Retain":
                return True
    return record.deletion_policy == "Retain"


def guard(run: Run, record: Record, *, successor_exists: bool = False) -> None:
    """Raises unless the record's thing may be replaced or deleted."""
    if not record.is_live:
        return
    if not successor_exists:
        guard_protection(run, record)
    allowed = run.operation.allowed
    if allowed is not None and record.id not in allowed and record.created < run.operation.created_at.timestamp():
        message = f"Going on would destroy {record.path}, and the confirmed preview did not show that. Preview again."
        raise Stopped(message, "Unconfirmed", about=record.id)


def protected(run: Run, path: str) -> bool:
    return any(within(path, top) for top in run.stack.protected)


def guard_protection(run: Run, record: Record | None) -> None:
    """Raises if the record's thing may not lose its place."""
    if record and run.stack.protected and record.is_live and protected(run, record.path):
        message = f"{record.path} is protected from deletion and replacement. Lift the protection first."
        raise Stopped(message, "Protected")


def guard_early_delete(run: Run, record: Record) -> None:
    """Deleting before the successor exists cannot be rolled back, so more is asked."""
    if record.external:
        raise Stopped(f"{record.path} is in the way, and has an external_id, so it is never deleted.", "Restricted")
    if record.path in run.irreplaceable and record.state is State.CURRENT and record.is_live:
        raise Stopped(f"{record.path} is in the way, and the environment restricts replacing it.", "Restricted")
    guard(run, record)
    confirmed = run.draft is not None or record.id in (run.operation.allowed or ())
    if not confirmed and record.is_live and (holds_data(record) or retained(run, record)):
        why = "holds data" if holds_data(record) else "is to be retained"
        message = f"{record.path} must be deleted first, and it {why}. Confirm that in a preview."
        raise Stopped(message, "Unconfirmed", about=record.id)


def has_successor(run: Run, record: Record) -> bool:
    current = run.ledger.current(record.path)
    return bool(current and record.state is not State.CURRENT and not run.dispositions.unwanted(record.path))
