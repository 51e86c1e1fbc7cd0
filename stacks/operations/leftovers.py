"""Deletes or forgets a thing that a stack has let go of.

Stored messages name `remove` by its dotted path, so it must stay in this module.
"""

from functools import partial

from django.db import transaction

from resources.contract import Blocker, Failure, Health, NotFound
from stacks.engine.actions.leftover import delete_thing
from stacks.engine.runtime.clouds import calling_delegation
from stacks.engine.runtime.contexts import context_in_request
from stacks.engine.runtime.secrets import Scrubber
from stacks.engine.state.declarations import type_of
from stacks.engine.state.owners import name_of, users_of
from stacks.models import AuditEntry, Leftover, Outcome, Role, Stack, StoredRecord
from stacks.models.ids import new_id
from stacks.operations.access import Actor
from stacks.operations.approvals.rule import require_approval
from stacks.operations.audit import audit
from stacks.operations.errors import Absent, BadRequest, Conflict, Refusal
from stacks.operations.stacks.ownership import require_unowned
from stacks.plan.record import Record
from stacks.worker.carrier import Seat, Work, carry
from stacks.worker.queue import enqueue


def leftover_of(actor: Actor, leftover_id: int) -> Leftover:
    actor.require(Role.VIEWER)
    if leftover := actor.project.leftovers.filter(id=leftover_id).first():
        return leftover
    raise Absent("There is no such leftover.")


def preview_leftover(actor: Actor, leftover: Leftover) -> tuple[Health, list[Blocker]]:
    """The preview of deleting it: whether it still exists, and what is in the way."""
    actor.require(Role.ADMIN)
    try:
        kind, record = type_of(leftover.record), _deletable(leftover)
        ctx = context_in_request(_stack(leftover), record)
        return kind.observe(ctx, record.thing).health, kind.blockers(ctx, record.thing)
    except NotFound:
        return Health.MISSING, []
    except Failure:
        return Health.UNKNOWN, []


def forget_leftover(actor: Actor, leftover: Leftover, reason: str) -> None:
    """Takes it off the list. It stays in the cloud."""
    with transaction.atomic():
        _audit(actor, leftover, "forget leftover", reason)
        leftover.delete()


def delete_leftover(actor: Actor, leftover: Leftover, reason: str) -> None:
    """Queues the delete. The leftover leaves the list once it is gone; until then `status` says how it goes."""
    with transaction.atomic():
        entry = _audit(actor, leftover, "delete leftover", reason)
        _deletable(leftover)
        require_approval(actor, former_stack(leftover), destroying=True)
        Leftover.objects.filter(id=leftover.id).update(status="Being deleted.")
        _note_outcome(entry.id, Outcome.RUNNING)
        enqueue(f"{__name__}.{remove.__name__}", leftover.id, calling_delegation(), entry.id, lane=leftover.project_id)


def remove(leftover_id: int, delegation_id: int | None = None, entry_id: int | None = None) -> None:
    """The task behind `delete_leftover`. It notes how it ended on that request's audit entry."""
    carry(partial(_removing, leftover_id, delegation_id, entry_id))


def _removing(leftover_id: int, delegation_id: int | None, entry_id: int | None, seat: Seat) -> Work:
    row = Leftover.objects.filter(id=leftover_id)
    if not (leftover := row.first()):
        _note_outcome(entry_id, Outcome.SUPERSEDED, "It had left the list by then.")
        return
    try:
        yield from delete_thing(_stack(leftover, delegation_id), _deletable(leftover), seat)
    except (Failure, Refusal) as error:
        status = f"The delete failed: {Scrubber(lambda: leftover.body)(str(error))}"
        _note_outcome(entry_id, Outcome.FAILED, status)
        row.update(status=status)
        return
    _note_outcome(entry_id, Outcome.SUCCEEDED)
    row.delete()


def _note_outcome(entry_id: int | None, outcome: Outcome, summary: str = "") -> None:
    """An outcome is final, as a message may be delivered twice."""
    entry = AuditEntry.objects.filter(id=entry_id or 0, outcome__in=("", Outcome.RUNNING))
    entry.update(outcome=outcome, summary=summary)


def _deletable(leftover: Leftover) -> Record:
    record = leftover.record
    if record.tenant != leftover.project.tenant:
        raise Conflict(f"It lives in tenant {record.tenant}, which the project no longer uses.")
    require_unowned(leftover.project, leftover.physical_id, leftover.implementation)
    if type_of(record).kind:
        for user in users_of(leftover.project, [leftover.physical_id])[leftover.physical_id]:
            raise Conflict(f"{leftover.physical_id} is used by {name_of(user, leftover.project)}.")
    # A twin shares its token with the thing that the stack kept, and a delete may tidy up by token.
    return record.but(id=new_id()) if StoredRecord.objects.filter(id=record.id).exists() else record


def former_stack(leftover: Leftover) -> Stack:
    """Return a stand-in for the stack that let go of it, whose approval rule still covers it."""
    return Stack(id=leftover.stack_id, name=leftover.stack_name, project=leftover.project)


def _stack(leftover: Leftover, delegation_id: int | None = None) -> Stack:
    stack = former_stack(leftover)
    stack.delegation_id = delegation_id
    return stack


def _audit(actor: Actor, leftover: Leftover, action: str, reason: str) -> AuditEntry:
    actor.require(Role.ADMIN)
    if leftover.project_id != actor.project.id:
        raise Absent("There is no such leftover.")
    if not reason.strip():
        raise BadRequest("A repair needs a reason.")
    before = {"type": leftover.implementation, "physical_id": leftover.physical_id, "why": leftover.why}
    subject = f"{leftover.stack_name}/{leftover.path}"
    return audit(actor.name, actor.project, action, subject, reason=reason, before=before)
