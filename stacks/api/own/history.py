"""What was asked of a stack, and what was done to it."""

from typing import Any

from resources.schema import Integer, ListOf, Map, Text
from stacks.api.calls import Call, endpoint, number, root_of
from stacks.api.own.answers import EDIT, NEXT, OPERATION, PATHS, REVISION, WAIT, texts
from stacks.api.paging import PAGING, next_links, ordered
from stacks.api.times import stamp
from stacks.models import Operation, OperationKind, Revision, Role, Stack
from stacks.operations.errors import Absent
from stacks.operations.repairs.edits import audited_edits
from stacks.operations.stacks.reading import Reading
from stacks.operations.stacks.tree import StackNode
from stacks.operations.stacks.waiting import waits_of

SOURCE = {"template": Text(doc="Its text."), "files": Map(), "environment": Map(doc="Merged, with the parameters.")}
EVENT = {
    "id": Integer(),
    **texts(event_time="When.", path="The resource. Empty for the stack.", reason="What happened."),
    **texts(action="Such as CREATE.", status="Such as COMPLETE."),
}
DETAIL = {
    "skipped": PATHS,
    "edits": ListOf(Map(EDIT), doc="What a repair did to the records."),
    "waiting": ListOf(Map(WAIT), doc="What a running operation waits for."),
}


@endpoint(Role.VIEWER, query=PAGING, gives={"revisions": ListOf(Map(REVISION)), **NEXT})
def list_revisions(call: Call, level: StackNode) -> Any:
    """Lists what was asked of a stack, newest first."""
    rows = root_of(level).revisions.defer("inputs", "files")
    last = rows.filter(number=number(call.query["marker"])) if "marker" in call.query else None
    page = [_revision(level.stack, row) for row in ordered(rows, ["number"], "desc", last)[: call.query.get("limit")]]
    return {"revisions": page, **next_links(call, page)}


@endpoint(Role.VIEWER, gives={"revision": Map(REVISION | SOURCE)})
def show_revision(call: Call, level: StackNode, revision: str) -> Any:
    """Shows a revision's source, with hidden values masked."""
    if (row := root_of(level).revisions.filter(number=number(revision)).first()) is None:
        raise Absent(f"Stack {level.name} has no revision {revision}.")
    reading = Reading(call.actor, row)
    source = {
        "template": reading.masked_text(reading.source.name),
        "files": reading.masked_files(),
        "environment": reading.scrubbed(reading.program.environment.as_dict()),
    }
    return {"revision": _revision(level.stack, row) | source}


@endpoint(Role.VIEWER, query=PAGING, gives={"operations": ListOf(Map(OPERATION)), **NEXT})
def list_operations(call: Call, level: StackNode) -> Any:
    """Lists what was done to a stack, newest first. This is its audit log."""
    rows = root_of(level).operations.select_related("revision").defer("audit", "revision__inputs", "revision__files")
    last = rows.filter(id=number(call.query["marker"])) if "marker" in call.query else None
    page = [operation_row(row) for row in ordered(rows, ["id"], "desc", last)[: call.query.get("limit")]]
    return {"operations": page, **next_links(call, page)}


@endpoint(Role.VIEWER, gives={"operation": Map(OPERATION | DETAIL)})
def show_operation(call: Call, level: StackNode, operation: str) -> Any:
    """Shows an operation. Poll it until its outcome is no longer running."""
    if (row := root_of(level).operations.filter(id=number(operation)).first()) is None:
        raise Absent(f"Stack {level.name} has no operation {operation}.")
    edits = [vars(edit) for edit in audited_edits(row)] if row.kind == OperationKind.REPAIR else []
    waiting = [{name: getattr(wait, name) for name in WAIT} for wait in waits_of(level.stack, row)]
    return {"operation": operation_row(row) | {"skipped": row.skipped, "edits": edits, "waiting": waiting}}


@endpoint(Role.VIEWER, query=PAGING, gives={"events": ListOf(Map(EVENT)), **NEXT})
def list_events(call: Call, level: StackNode, operation: str) -> Any:
    """Lists an operation's events at every depth, oldest first."""
    rows = root_of(level).events.filter(operation=number(operation), id__gt=number(call.query.get("marker", "")))
    columns = ("id", "path", "action", "status", "reason")
    found = rows.order_by("id").values_list("at", *columns)[: call.query.get("limit")]
    page = [dict(zip(columns, row, strict=True)) | {"event_time": stamp(at)} for at, *row in found]
    return {"events": page, **next_links(call, page)}


def operation_row(operation: Operation) -> dict[str, Any]:
    return {
        **{name: getattr(operation, name) for name in ("id", "kind", "actor", "reason", "outcome", "summary")},
        "revision": operation.revision.number if operation.revision else None,
        "creation_time": stamp(operation.created_at),
        "end_time": stamp(operation.ended_at),
        "causes": operation.cause_data,
    }


def _revision(stack: Stack, revision: Revision) -> dict[str, Any]:
    return {
        "id": revision.number,
        "author": revision.author,
        "creation_time": stamp(revision.created_at),
        "tags": revision.options.get("tags"),
        "timeout_mins": revision.options.get("timeout_minutes"),
        "asked": revision.id == stack.revision_id,
        "reached": revision.id == stack.good_id,
    }
