"""A stack's snapshots."""

from typing import Any

from resources.values import masked
from stacks.api.calls import Call, endpoint, root_of
from stacks.api.fields import Words
from stacks.api.times import stamp
from stacks.models import Role, Snapshot
from stacks.operations.stacks import actions
from stacks.operations.stacks.tree import StackNode


@endpoint(Role.VIEWER)
def index(call: Call, level: StackNode) -> Any:
    """Lists a stack's snapshots."""
    rows = () if level.container else level.stack.snapshots.select_related("revision").order_by("created_at")
    return {"snapshots": [_shown(level, snapshot) for snapshot in rows]}


@endpoint(Role.OPERATOR, body={"name": Words(doc="The snapshot's name.", max_length=255)})
def create(call: Call, level: StackNode) -> Any:
    """Takes a snapshot."""
    return _shown(level, actions.take_snapshot(call.actor, root_of(level), call.body.get("name", "")))


@endpoint(Role.VIEWER)
def show(call: Call, level: StackNode, snapshot_id: str) -> Any:
    """Shows a snapshot."""
    return {"snapshot": _shown(level, actions.find_snapshot(root_of(level), snapshot_id))}


@endpoint(Role.OPERATOR, status=204)
def delete(call: Call, level: StackNode, snapshot_id: str) -> None:
    """Deletes a snapshot, and what the resources saved for it."""
    actions.delete_snapshot(call.actor, root_of(level), snapshot_id)


@endpoint(Role.OPERATOR, status=202)
def restore(call: Call, level: StackNode, snapshot_id: str) -> None:
    """Takes a stack back to a snapshot. On a protected stack, a restore that would be stopped gets 409."""
    actions.restore_snapshot(call.actor, root_of(level), snapshot_id)


def _shown(level: StackNode, snapshot: Snapshot) -> dict[str, Any]:
    resources = {
        path: {"name": path, "type": part["implementation"], "resource_data": masked(part["data"])}
        for path, part in snapshot.parts.items()
    }
    state = {"action": "SNAPSHOT", "status": snapshot.status}
    data = {"id": level.id, "name": level.name, **state, "revision": snapshot.revision.number, "resources": resources}
    return {
        "id": snapshot.id,
        "name": snapshot.name or None,
        "action": "CREATE",
        "status": snapshot.status,
        "status_reason": snapshot.reason or None,
        "data": None if snapshot.status == "IN_PROGRESS" else data,
        "creation_time": stamp(snapshot.created_at),
    }
