"""Stacks and their outputs as Heat shows them."""

import json
from typing import Any

from resources.values import MASK, Values, has_secret, masked
from stacks.api.calls import Call
from stacks.api.heat.declarations import Declared, declared_by
from stacks.api.times import stamp
from stacks.engine.state.events import ROUTINE
from stacks.models import Role, Stack
from stacks.operations.stacks.outputs import outputs_of
from stacks.operations.stacks.tree import StackNode, parent_level
from stacks.plan.record import Record

NO_DESCRIPTION = "No description"
ROW = (
    *("id", "name", "description", "action", "status", "reason", "owner", "tags"),
    *("created_at", "updated_at", "deleted_at", "project_id"),
)


def summary(call: Call, row: Values) -> dict[str, Any]:
    """`row` has the columns of `ROW`, and a nested stack's also has "parent"."""
    link = call.url(row["name"], row["id"]).replace(call.actor.project.id, row["project_id"], 1)
    return {
        "id": row["id"],
        "links": [{"href": link, "rel": "self"}],
        "stack_name": row["name"],
        "description": row["description"],
        "stack_status": f"{row['action']}_{row['status']}",
        "stack_status_reason": row["reason"],
        "creation_time": stamp(row["created_at"]),
        "updated_time": stamp(row["updated_at"]),
        "deletion_time": stamp(row["deleted_at"]),
        "stack_owner": row["owner"],
        "parent": row.get("parent"),
        "stack_user_project_id": row["project_id"],
        "tags": row["tags"] or None,
    }


def nested_row(root: Values, container: Record, parent_id: str) -> dict[str, Any]:
    return {
        **root,
        "id": container.physical_id,
        "name": container.name,
        "description": "",
        "action": container.action,
        "status": container.status,
        "reason": nested_reason(container.action, container.status, container.reason),
        "created_at": container.created,
        "updated_at": container.updated if container.action != "CREATE" else None,
        "parent": parent_id,
    }


def nested_reason(action: str, status: str, reason: str) -> str:
    """A container's reason, as its nested stack's."""
    ending = "started" if status == "IN_PROGRESS" else "completed successfully"
    return f"Stack {action} {ending}" if reason == ROUTINE else reason


def detail(call: Call, level: StackNode, *, with_outputs: bool = True) -> dict[str, Any]:
    stack, row = level.stack, root_row(level.stack)
    if level.container and (parent := parent_level(level)):
        row = nested_row(row, level.container, parent.id) | {"description": declared_by(level).description}
    description = row["description"] or NO_DESCRIPTION
    shown: dict[str, Any] = summary(call, row) | {
        "description": description,
        "template_description": description,
        "parameters": parameters(level),
        "disable_rollback": not stack.auto_rollback,
        "timeout_mins": stack.timeout_minutes,
        "tags": stack.tags,
        "capabilities": [],
        "notification_topics": [],
    }
    return shown | {"outputs": outputs(call, level)} if with_outputs and not stack.deleted_at else shown


def root_row(stack: Stack) -> dict[str, Any]:
    return {column: getattr(stack, column) for column in ROW}


def parameters(level: StackNode) -> dict[str, str]:
    container = level.container
    values = level.stack.parameters if container is None else container.values if container.template else {}
    pseudo = {"OS::stack_id": level.id, "OS::stack_name": level.name, "OS::project_id": level.stack.project.tenant}
    # A text or a number tells by itself how it is shown. A boolean or an empty list cannot be marked secret.
    plain = all(isinstance(value, str | int | float) and not isinstance(value, bool) for value in values.values())
    declared = Declared() if plain else declared_by(level)
    return pseudo | {name: _as_text(name, value, declared) for name, value in values.items()}


def outputs(call: Call, level: StackNode, *, afresh: bool = True) -> list[dict[str, Any]]:
    """As the template declares them, secrets included. A viewer gets those masked."""
    stack, container = level.stack, level.container
    about = declared_by(level).outputs if container or stack.busy else {}
    if stack.busy and stack.revision_id and not (about or container):  # so that polling it reads no records
        return []
    reveal = call.actor.may(Role.OPERATOR)
    return [
        {
            "output_key": name,
            "description": output.description or about.get(name) or "No description given",
            "output_value": output.value if reveal else masked(output.value),
            **({"output_error": output.error} if output.error else {}),
        }
        for name, output in outputs_of(call.actor, level, afresh=afresh).items()
    ]


def _as_text(name: str, value: Any, declared: Declared) -> str:
    if name in declared.hidden or has_secret(value):
        return MASK
    if isinstance(value, list) and name not in declared.json and all(isinstance(item, str) for item in value):
        return ",".join(value)
    return json.dumps(value) if isinstance(value, dict | list) else str(value)
