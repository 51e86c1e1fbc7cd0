"""The operations that bring no template: check, force-recover, suspend, resume, and those on snapshots."""

from stacks.engine.lifecycle.inbox import drop_scaling_requests
from stacks.engine.lifecycle.start import target_of
from stacks.models import Operation, OperationKind, Role, Snapshot, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import Absent, Conflict
from stacks.operations.stacks.changes import DEFAULTS, Options, held_to_stored, prepare, start_change
from stacks.operations.stacks.locking import locked, require_same_version
from stacks.operations.stacks.previews import preview_stored
from stacks.operations.stacks.protection import restore_refusal
from stacks.operations.stacks.starting import start


def check(actor: Actor, stack: Stack) -> Operation:
    """Looks at every resource, and changes nothing in the cloud."""
    return _when_idle(actor, stack, OperationKind.CHECK)


def force_recover(actor: Actor, stack: Stack, reason: str = "") -> Operation:
    """Stops whatever runs, looks at everything and makes the records true. Changes nothing in the cloud."""
    with locked(actor, stack, Role.OPERATOR) as fresh:
        drop_scaling_requests(fresh, f"{actor.name} force-recovered the stack first")
        return start(actor, fresh, Operation(kind=OperationKind.RECOVER, actor=actor.name, reason=reason))


def suspend(actor: Actor, stack: Stack) -> Operation:
    return _when_idle(actor, stack, OperationKind.SUSPEND)


def resume(actor: Actor, stack: Stack) -> Operation:
    return _when_idle(actor, stack, OperationKind.RESUME)


def take_snapshot(actor: Actor, stack: Stack, name: str = "") -> Snapshot:
    with locked(actor, stack, idle=True) as fresh:
        if refusal := snapshot_refusal(fresh):
            raise Conflict(refusal)
        assert fresh.good
        snapshot = Snapshot.objects.create(stack=fresh, revision=fresh.good, name=name[:255])
        start(actor, fresh, Operation(kind=OperationKind.SNAPSHOT, actor=actor.name, snapshot_id=snapshot.id))
        return snapshot


def snapshot_refusal(stack: Stack) -> str:
    """Say why no snapshot of an idle stack can be taken; empty if one can."""
    between = stack.failure_id or not stack.good_id
    return f"Stack {stack.name} is between revisions. Go forward or back before taking a snapshot." if between else ""


def restore_snapshot(actor: Actor, stack: Stack, snapshot_id: str, options: Options = DEFAULTS) -> Operation:
    """Start a restore. On a protected stack it is previewed first, and refused if it would stop halfway."""
    actor.require(Role.OPERATOR, stack)
    options = held_to_stored(actor, stack, options, lambda: restore_operation(stack, snapshot_id))
    preview = options.confirmed
    if preview is None and stack.protected and not stack.busy:
        preview = preview_stored(stack, restore_operation(stack, snapshot_id))
    prepare(actor, stack, lambda: restore_operation(stack, snapshot_id).revision)
    with locked(actor, stack, idle=True) as fresh:
        operation = restore_operation(fresh, snapshot_id)
        if preview:
            require_same_version(stack, fresh)
        if refusal := restore_refusal(fresh, preview):
            raise Conflict(refusal)
        assert operation.revision
        return start_change(actor, fresh, operation, target_of(fresh, operation.revision), options)


def restore_operation(stack: Stack, snapshot_id: str) -> Operation:
    """Return the unsaved operation that restores a snapshot."""
    snapshot = find_snapshot(stack, snapshot_id)
    if snapshot.status != "COMPLETE":
        raise Conflict(f"Snapshot {snapshot.id} is not complete.")
    return Operation(kind=OperationKind.RESTORE, revision=snapshot.revision, snapshot_id=snapshot.id)


def delete_snapshot(actor: Actor, stack: Stack, snapshot_id: str) -> Operation:
    with locked(actor, stack, idle=True) as fresh:
        snapshot = find_snapshot(fresh, snapshot_id)
        return start(
            actor, fresh, Operation(kind=OperationKind.DROP_SNAPSHOT, actor=actor.name, snapshot_id=snapshot.id)
        )


def _when_idle(actor: Actor, stack: Stack, kind: OperationKind) -> Operation:
    with locked(actor, stack, idle=True) as fresh:
        return start(actor, fresh, Operation(kind=kind, actor=actor.name))


def find_snapshot(stack: Stack, snapshot_id: str) -> Snapshot:
    if snapshot := stack.snapshots.filter(id=snapshot_id).first():
        return snapshot
    raise Absent(f"Stack {stack.name} has no snapshot {snapshot_id}.")
