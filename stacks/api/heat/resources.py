"""A stack's resources."""

from typing import Any

from resources.schema import Boolean
from resources.values import Values, masked
from stacks.api.calls import Call, endpoint, segment
from stacks.api.fields import Words, any_of, count, flag
from stacks.api.guests import read_signal
from stacks.api.times import stamp
from stacks.models import Role
from stacks.operations.stacks import marks, signals
from stacks.operations.stacks.outputs import attributes_of, stored_attributes
from stacks.operations.stacks.tree import Entry, StackNode, entries, find_entry
from stacks.plan.paths import join, name_of
from stacks.plan.record import Record, State, Status, Verb

_NOT_BEGUN = Record("", "", "", "", State.PENDING, action=Verb.INIT, status=Status.COMPLETE)
_FILTERS = {
    "type": lambda entry, record: {entry.type_name, record.implementation},
    "name": lambda entry, record: {entry.name},
    "status": lambda entry, record: {record.status, f"{record.action}_{record.status}"},
    "action": lambda entry, record: {record.action},
    "id": lambda entry, record: {record.id},
    "physical_resource_id": lambda entry, record: {record.physical_id},
}
QUERY = {
    **{name: any_of("Only resources that have one of these.") for name in _FILTERS},
    "nested_depth": count("How many levels of nested stacks to include."),
    "with_detail": flag("Include attributes."),
}
MARK = {
    "mark_unhealthy": Boolean(doc="Whether the next update replaces it.", required=True),
    "resource_status_reason": Words(doc="Why.", max_length=4000),
}


@endpoint(Role.VIEWER, query=QUERY, strict=True)
def index(call: Call, level: StackNode) -> Any:
    """Lists a stack's resources."""
    listed = entries(level, call.query.get("nested_depth", 0), whole=call.query["with_detail"])
    for name in _FILTERS.keys() & call.query.keys():
        listed = [entry for entry in listed if _matches(entry, name, call.query[name])]
    rows = _rows(call, listed)
    if call.query["with_detail"]:
        stored = stored_attributes(call.actor, level, listed)
        rows = [row | _detail(call, attributes) for row, attributes in zip(rows, stored, strict=True)]
    return {"resources": rows}


@endpoint(Role.VIEWER, query={"with_attr": any_of("Attributes to add.")})
def show(call: Call, level: StackNode, name: str) -> Any:
    """Shows a resource with its attributes."""
    entry = find_entry(level, name)
    attributes = attributes_of(call.actor, entry, call.query.get("with_attr", ()))
    return {"resource": _rows(call, [entry])[0] | _detail(call, attributes)}


@endpoint(Role.VIEWER)
def metadata(call: Call, level: StackNode, name: str) -> Any:
    """Shows a resource's metadata."""
    entry = find_entry(level, name)
    return {"metadata": call.shown(signals.metadata(call.actor, level.stack, entry.path)) if entry.record else {}}


@endpoint(Role.OPERATOR)
def signal(call: Call, level: StackNode, name: str) -> None:
    """Sends a resource a signal, or clears a hook with {"unset_hook": NAME}."""
    path = join(level.path, name) if name in level.outline else find_entry(level, name).path
    signals.signal(call.actor, level.stack, path, read_signal(call.request))


@endpoint(Role.OPERATOR, body=MARK, strict=True)
def mark(call: Call, level: StackNode, name: str) -> None:
    """Marks a resource unhealthy, or healthy."""
    path, reason = find_entry(level, name).path, call.body.get("resource_status_reason", "")
    marks.mark(call.actor, level.stack, [path], unhealthy=call.body["mark_unhealthy"], reason=reason)


def _matches(entry: Entry, name: str, wanted: list[str]) -> bool:
    """As in Heat, a part of a type's name will do."""
    in_part = name == "type" and any(text in entry.type_name for text in wanted)
    return in_part or not _FILTERS[name](entry, entry.record or _NOT_BEGUN).isdisjoint(wanted)


def _rows(call: Call, listed: list[Entry]) -> list[dict[str, Any]]:
    rows, around, stack_url, parent = [], None, "", {}
    for level, name, type_name, held, required_by in listed:
        if level is not around:
            around, stack_url = level, call.url(level.name, level.id)
            parent = {"parent_resource": name_of(level.path)} if level.container else {}
        record = held or _NOT_BEGUN
        links = [{"href": f"{stack_url}/resources/{segment(name)}", "rel": "self"}, {"href": stack_url, "rel": "stack"}]
        if record.container and record.physical_id:
            links.append({"href": call.url(record.name, record.physical_id), "rel": "nested"})
        row = {
            "resource_name": name,
            "logical_resource_id": name,
            "physical_resource_id": masked(record.physical_id),
            "resource_type": type_name,
            "resource_status": f"{record.action}_{record.status}",
            "resource_status_reason": record.reason,
            "creation_time": stamp(record.created or level.stack.created_at),
            "updated_time": stamp(record.updated or record.created or level.stack.created_at),
            "required_by": required_by,
            "links": links,
            **parent,
        }
        rows.append(row)
    return rows


def _detail(call: Call, attributes: Values) -> dict[str, Any]:
    return {"description": "", "attributes": call.shown(attributes)}
