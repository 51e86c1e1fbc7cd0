"""What a create or an update would do. Each answer also has Anneal's own `plan`, which Heat's clients ignore."""

from collections import defaultdict
from typing import Any

from resources.registry import all_types
from stacks.api.calls import Call, endpoint, root_of
from stacks.api.fields import flag
from stacks.api.heat import shapes
from stacks.api.heat.sources import CREATE, PATCH, UPDATE, options_in, parts_in, source_in
from stacks.hot import Source
from stacks.models import Role, Stack
from stacks.operations.stacks.checksums import checksum_of
from stacks.operations.stacks.drafts import draft_stack
from stacks.operations.stacks.previews import plan_data, preview_update, stop_warnings
from stacks.operations.stacks.tree import StackNode
from stacks.operations.templates.sources import patched
from stacks.plan.decide import Action
from stacks.plan.paths import ancestors, name_of, parent_of
from stacks.plan.preview import PlannedStep, Preview

NO_ID = "None"  # what Heat calls a stack that does not exist yet
QUERY = {"show_nested": flag("Include the resources of nested stacks.")}
GROUPS = {
    Action.KEEP: "unchanged",
    Action.CREATE: "added",
    Action.IMPORT: "added",
    Action.REPLACE: "replaced",
    Action.DELETE: "deleted",
    Action.RETAIN: "deleted",
}


@endpoint(Role.OPERATOR, planning=True, body=CREATE)
def create(call: Call) -> Any:
    """Shows the stack that a create would make."""
    source = source_in(call.body)
    stack, preview = draft_stack(call.actor, call.body["stack_name"], source, options_in(call.body))
    stack.id = NO_ID
    shown = shapes.detail(call, StackNode(stack))
    del shown["stack_status"], shown["stack_status_reason"]
    members: dict[str, list[Any]] = defaultdict(list)
    for step, row in zip(preview.steps, _rows(stack, preview), strict=True):
        members[parent_of(step.path)].append(members[step.path] if step.container else row)
    return {"stack": shown | {"resources": members[""]}, "plan": _plan(stack, source, preview)}


@endpoint(Role.OPERATOR, planning=True, query=QUERY, body=UPDATE)
def update(call: Call, level: StackNode) -> Any:
    """Shows what an update would do to each resource."""
    return _changes(call, root_of(level), source_in(call.body))


@endpoint(Role.OPERATOR, query=QUERY, body=PATCH)
def patch(call: Call, level: StackNode) -> Any:
    """Shows what a partial update would do to each resource."""
    stack = root_of(level)
    return _changes(call, stack, patched(call.actor, stack, parts_in(call.body), call.body.get("clear_parameters", ())))


def _changes(call: Call, stack: Stack, source: Source) -> Any:
    preview = preview_update(call.actor, stack, source, converge=call.body.get("converge", False))
    touched = {path for step in preview.changes for path in ancestors(step.path)}
    groups: dict[str, list[Any]] = {name: [] for name in ("added", "deleted", "replaced", "unchanged", "updated")}
    for step, row in zip(preview.steps, _rows(stack, preview), strict=True):
        if call.query["show_nested"] or "/" not in step.path:
            inside = step.action is Action.KEEP and step.path in touched
            groups["updated" if inside else GROUPS.get(step.action, "updated")].append(row)
    return {"resource_changes": groups, "plan": _plan(stack, source, preview)}


def _plan(stack: Stack, source: Source, preview: Preview) -> dict[str, Any]:
    warnings = [*stop_warnings(preview), *preview.warnings]
    return plan_data(preview) | {"checksum": checksum_of(stack, source, preview), "warnings": warnings}


def _rows(stack: Stack, preview: Preview) -> list[dict[str, Any]]:
    needers: dict[str, list[str]] = defaultdict(list)
    for step in preview.steps:
        for path in step.needs:
            needers[path].append(name_of(step.path))
    containers = stack.stored_records.filter(container=True).values_list("path", "name", "physical_id")
    existing = {"": (stack.name, stack.id)} | {path: (name, identifier) for path, name, identifier in containers}
    rows = []
    for step in preview.steps:
        parent = parent_of(step.path)
        name, identifier = existing.get(parent) or (f"{stack.name}-{parent.replace('/', '-')}", NO_ID)
        identity = {"tenant": stack.project_id, "stack_name": name, "stack_id": identifier, "path": ""}
        rows.append(_row(step, identity) | {"required_by": needers.get(step.path, [])})
    return rows


def _row(step: PlannedStep, identity: dict[str, str]) -> dict[str, Any]:
    name, parent, kind = name_of(step.path), parent_of(step.path), all_types().get(step.type_name)
    return {
        "resource_name": name,
        "resource_type": step.type_name,
        "physical_resource_id": step.physical_id,
        "resource_action": "CREATE" if step.physical_id else "INIT",
        "resource_status": "COMPLETE",
        "resource_status_reason": step.because if step.record_id else "",
        "resource_identity": identity | {"path": f"/resources/{name}"},
        "stack_identity": identity,
        "stack_name": identity["stack_name"],
        "creation_time": None,
        "updated_time": None,
        "description": "",
        "metadata": {},
        "attributes": dict.fromkeys(kind.attributes if kind else ()),
        "properties": dict.fromkeys(kind.properties if kind else ()) | (step.properties or {}),
        **({"parent_resource": name_of(parent)} if parent else {}),
    }
