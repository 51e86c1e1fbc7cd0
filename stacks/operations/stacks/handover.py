"""Export and abandon: a stack in the form that Heat, or Anneal, can adopt."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.core import signing
from django.utils import timezone

from resources.nova import ports
from resources.nova.servers.server import Server
from resources.values import Secret, has_secret, leaves, plain
from stacks.engine.evaluate.programs import limits, load_program
from stacks.engine.lifecycle.amend import Amendment
from stacks.engine.state.declarations import declaration_of
from stacks.hot import Invalid, Program
from stacks.hot.limits import weigh
from stacks.hot.problems import Mistake
from stacks.models import Role, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import Conflict
from stacks.operations.stacks.changes import forward_revision
from stacks.operations.stacks.locking import locked
from stacks.operations.stacks.starting import edit_records
from stacks.operations.stacks.tree import template_of
from stacks.plan.paths import name_of, parent_of
from stacks.plan.record import Record, State

NOTE = "anneal"  # the key in resource_data of what only Anneal reads


def export(actor: Actor, stack: Stack) -> dict[str, Any]:
    """Holds hidden parameters and generated secrets in the clear, as adopting needs them."""
    with locked(actor, stack, Role.OPERATOR, idle=True) as fresh:
        return _exported(fresh, fresh.stored_records.all().records())


def abandon(actor: Actor, stack: Stack) -> dict[str, Any]:
    """Lets go of everything and deletes nothing. What the export has no room for is listed as leftovers."""
    with locked(actor, stack, Role.OPERATOR, idle=True) as fresh:
        if fresh.protected:
            raise Conflict(f"Stack {fresh.name} cannot be abandoned while it, or a part of it, is protected.")
        records = fresh.stored_records.all().records()
        data, exported = _exported(fresh, records), {record.id for record in _standing(fresh, records)}
        left = [r for r in records if r.id not in exported and r.physical_id and not (r.container or r.external)]
        fresh.deleted_at, fresh.failure, fresh.outline, fresh.outputs = timezone.now(), None, [], {}
        ending = {"action": "DELETE", "status": "COMPLETE", "reason": f"Stack abandoned by {actor.name}"}
        edit_records(actor, fresh, Amendment("abandon", drop=records, leave=left, stack=ending, undoable=False), "")
        return data


def token_signer(project_id: str) -> signing.Signer:
    """A record's token is in its guests' addresses, so only the project that had it may have it again."""
    return signing.Signer(salt=f"handover-{project_id}")


def _standing(stack: Stack, records: list[Record]) -> list[Record]:
    """The current records that the revision has a place for, each after its container."""
    wanted: dict[str, Any] = {"": dict(stack.outline)}
    standing = []
    for record in sorted(records, key=lambda r: r.path.count("/")):
        if record.state is State.CURRENT and name_of(record.path) in wanted.get(parent_of(record.path), ()):
            standing.append(record)
            wanted[record.path] = record.outline
    return standing


def _exported(stack: Stack, records: list[Record]) -> dict[str, Any]:
    source = (stack.revision or forward_revision(stack)).source()
    program = load_program(source)
    members: dict[str, dict[str, Any]] = {"": {}}
    for record in (standing := _standing(stack, records)):
        inside = (
            {"resources": members.setdefault(record.path, {}), "id": record.physical_id} if record.container else {}
        )
        members[parent_of(record.path)][name_of(record.path)] = _resource(stack, record) | inside
    data = {
        "name": stack.name,
        "id": stack.id,
        "action": stack.action,
        "status": stack.status,
        "template": program.template.data,
        "template_name": source.name,
        "environment": plain(program.environment.as_dict()),
        "files": dict(source.files),
        "resources": members[""],
        "project_id": stack.project.tenant,
        "stack_user_project_id": stack.project_id,
        "tags": stack.tags,
    }
    nested = dict(_as_stacks(stack, program, standing))
    if _can_be_adopted([data, nested]):
        for path, fields in nested.items():
            members[parent_of(path)][name_of(path)] |= fields
    return data


def _as_stacks(stack: Stack, program: Program, records: list[Record]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield, for each container's path, what Heat's export has of a nested stack. The files are only at the top."""
    inside = defaultdict(list)
    for record in records:
        inside[parent_of(record.path)].append((name_of(record.path), record.type_name, record))
    for container in (record for record in records if record.container):
        template = template_of(inside[container.path])
        with suppress(Invalid):  # a later revision may lack the file
            template = program.template_in(container.template).data if container.template else template
        environment = {"parameters": dict(container.values) if container.template else {}}
        tenants = {"project_id": stack.project.tenant, "stack_user_project_id": stack.project_id}
        yield container.path, {"template": template, "environment": environment, **tenants}


def _can_be_adopted(data: Any) -> bool:
    """False if it is past the limits of an adoption, as a large group's copies of one template can make it."""
    try:
        weigh(data, limits())
    except Mistake:
        return False
    return len(json.dumps(data)) <= limits().total_size


def _resource(stack: Stack, record: Record) -> dict[str, Any]:
    kind = declaration_of(record)
    declared = kind.attributes if kind else {}
    generated = {
        k: v for k, v in record.attributes.items() if k in declared and declared[k].secret and isinstance(v, str)
    }
    if isinstance(kind, Server) and (own := ports.made_for(record.thing)):  # or Heat's delete would leave them
        generated["internal_ports"] = json.dumps([{"id": port} for port in own])
    note = {
        "token": token_signer(stack.project_id).sign(record.id),
        **{name: getattr(record, name) for name in ("name", "reference", "implementation", "data", "attributes")},
        "secret": [name for name, value in record.attributes.items() if has_secret(value)],
        "secret_parts": [leaf for leaf in leaves(record.attributes) if isinstance(leaf, Secret)],
    }
    return {
        "name": name_of(record.path),
        "resource_id": record.physical_id,
        "type": record.type_name,
        "action": record.action,
        "status": record.status,
        "metadata": dict(record.metadata),
        "resource_data": {**generated, NOTE: json.dumps(note)},
    }
