"""Adopt: a new stack out of things that exist, described by an export of Heat's or of Anneal's."""

import time
from collections.abc import Iterator
from typing import Any

from django.db import IntegrityError, transaction

from resources.values import Values
from stacks.engine.actions.adopt import ADOPT
from stacks.engine.state.ledger import Ledger
from stacks.hot import Source
from stacks.models import Operation, OperationKind, Revision, Role, Stack, StoredRecord
from stacks.models.ids import new_id
from stacks.operations.access import Actor
from stacks.operations.approvals.rule import needs_approval
from stacks.operations.errors import BadRequest, Conflict, NameTaken, NeedsApproval
from stacks.operations.stacks.changes import Options, apply_options, new_stack
from stacks.operations.stacks.exports import Exported, exported_source, exported_things, map_in
from stacks.operations.stacks.ownership import require_unowned, reserve
from stacks.operations.stacks.starting import start
from stacks.operations.templates.validation import checked
from stacks.plan.paths import name_of, parent_of
from stacks.plan.record import Record, State, Status, Verb
from stacks.plan.references import with_reference


def adopt_stack(actor: Actor, name: str, export: Values, given: Source, options: Options) -> Stack:
    """Start adopting an export. The files, environment and parameters of `given` override the export's."""
    actor.require(Role.OPERATOR)
    stack, source = new_stack(actor, name), exported_source(export, given)
    if needs_approval(stack, destroying=False):
        raise NeedsApproval(
            f"Every change in project {actor.project.name} needs a second person's approval, and an adoption cannot be "
            "stored as a plan. Bring the things in with import_id, or have the rule relaxed to destroy for this."
        )
    apply_options(stack, options)
    target = checked(stack, source)
    things = list(exported_things(actor, export, ""))
    listed = map_in(export, "resources", "")
    if absent := [key for key, wanted in target.scope.definitions.items() if not (key in listed or wanted.external_id)]:
        raise BadRequest(f"The data to adopt lacks these resources of its template: {', '.join(absent)}.")
    try:
        with transaction.atomic():
            stack.save(force_insert=True)
            _require_free(actor, things)
            ledger = Ledger(())
            for container in _containers(stack, things):
                ledger.put(container)
            ledger.flush(stack, None)
            revision = Revision.objects.keep(stack, source, actor.name)
            audit = {ADOPT: dict(_seeds(things)), "members": _members(things)}
            start(
                actor,
                stack,
                Operation(kind=OperationKind.ADOPT, actor=actor.name, revision=revision, audit=audit),
                target,
            )
    except IntegrityError:
        raise NameTaken(f"A stack named {name} already exists.") from None
    return stack


def _require_free(actor: Actor, things: list[Exported]) -> None:
    tokens = [thing.token for thing in things if thing.token]
    named = [(thing.implementation, thing.physical_id) for thing in things if thing.physical_id]
    if len(set(tokens)) < len(tokens) or len(set(named)) < len(named):
        raise BadRequest("The data to adopt names one resource twice.")
    reserve(actor.project, {*tokens, *(physical_id for _, physical_id in named)})
    for implementation, physical_id in named:
        # A type that the registry maps is not known yet, so it could be the same as any holder's.
        held = StoredRecord.objects.filter(physical_id=physical_id).values_list("implementation", flat=True)
        for possible in [implementation] if implementation else held:
            require_unowned(actor.project, physical_id, possible)
    if owner := StoredRecord.objects.filter(id__in=tokens).select_related("stack").first():
        raise Conflict(f"This is an export of {owner.path} of stack {owner.stack.name}. Abandon that stack first.")


def _seeds(things: list[Exported]) -> Iterator[tuple[str, dict[str, Any]]]:
    for thing in things:
        if thing.physical_id and not thing.container:
            seed = {"physical_id": thing.physical_id, "data": thing.data, "attributes": thing.attributes}
            seed |= {} if thing.reference is None else {"reference": thing.reference}
            yield thing.path, seed | ({"id": thing.token, "name": thing.name} if thing.token else {})


def _members(things: list[Exported]) -> dict[str, list[str]]:
    members: dict[str, list[str]] = {}
    for thing in things:
        members.setdefault(parent_of(thing.path), []).append(name_of(thing.path))
    return members


def _containers(stack: Stack, things: list[Exported]) -> Iterator[Record]:
    """Yield the containers' records, to be stored before the walk: a group's holds its capacity and members' names."""
    stored = {""}
    for thing in things:
        if thing.container and thing.implementation and parent_of(thing.path) in stored:
            stored.add(thing.path)
            token = thing.token or new_id()
            name = thing.name or f"{stack.name}-{token[-12:]}"
            record = Record(token, thing.path, thing.implementation, thing.implementation, State.CURRENT, token, name)
            record = record.but(tenant=stack.project.tenant, created=time.time(), container=True, data=thing.data)
            record = record if thing.reference == "" else with_reference(record, None)
            yield record.but(action=Verb.INIT, status=Status.COMPLETE)
