"""Carries a rollout on: makes its previews, starts each batch, and collects the outcomes.

All progress is in the database. A stack's operation is stored in the transaction that marks its target as running, so
a crash, or a second runner, cannot start it twice.
"""

import logging
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from django import db
from django.db import transaction
from django.db.models import F, Max, QuerySet

from resources.contract import Failure
from stacks.models import OperationKind, Outcome, Rollout, RolloutState, RolloutTarget, Stack, TargetState
from stacks.operations.access import Actor
from stacks.operations.audit import audit
from stacks.operations.errors import Conflict, NeedsApproval, Refusal
from stacks.operations.rollouts.change import Change
from stacks.operations.rollouts.notices import tell_of_halt
from stacks.operations.rollouts.previewing import NothingToDo, TargetPlan, plan_for
from stacks.operations.rollouts.rights import RightsLost, acting_on, projects_in
from stacks.operations.rollouts.summary import quota_warning
from stacks.operations.stacks.locking import locked
from stacks.operations.templates.sources import document_text
from stacks.plan.texts import storable

TURN_SECONDS = 5.0  # after which other rollouts get their turn
LONGEST_NOTE = 2000
ONLY_LOOKING = (OperationKind.CHECK, OperationKind.SNAPSHOT, OperationKind.DROP_SNAPSHOT)  # they outdate no preview
NEW_RULE = "It met a rule that asks for a second person's approval."
STILL_BUSY = "It is still busy with what this rolls back. Wait for that, or cancel that operation."
OWN_ERROR = "There was an error in Anneal, which is in the log."

logger = logging.getLogger(__name__)


class MovedOn(Conflict):
    """The stack is no longer as its preview found it."""


def advance(rollout_id: int) -> None:
    """Do what is due for a few seconds at most. If nothing is due this does nothing, so it may be repeated."""
    until = time.monotonic() + TURN_SECONDS
    rollout = _collect(rollout_id)
    _note_hooks(rollout)
    if rollout.state == RolloutState.PREVIEWING:
        step, due = _preview, rollout.targets.filter(state=TargetState.PREVIEWING)
    elif rollout.state == RolloutState.RUNNING:
        step, due = _start, rollout.targets.filter(state=TargetState.WAITING, batch__isnull=False)
    else:
        return
    for target in due.defer("plan").order_by("id"):
        step(rollout, target)
        if _collect(rollout_id).state != rollout.state or time.monotonic() > until:
            return


@contextmanager
def changing(rollout_id: int) -> Iterator[Rollout]:
    """Lock the rollout's row in a transaction, yield the rollout as it is now, and then save it."""
    with transaction.atomic():
        rollout = Rollout.objects.select_for_update().defer("change").get(id=rollout_id)
        yield rollout
        rollout.version += 1
        rollout.save()


def audit_rollout(by: str, rollout: Rollout, action: str, reason: str = "", after: object = None) -> None:
    """Write an entry in the audit log of each project that the rollout has a stack in."""
    for project in projects_in(rollout):
        audit(by, project, f"{action} rollout", f"{rollout.id}: {rollout.title}", reason=reason, after=after)


def _preview(rollout: Rollout, target: RolloutTarget) -> None:
    """Store the target's preview, or why it has none. A stack that will soon be idle is left for a later turn."""
    seen = Stack(id=target.stack_id).operations.aggregate(last=Max("id", default=0))["last"]
    stack = _stack_of(target)
    if stack.busy and _only_looking(stack):
        return
    if stack.busy and _rolls_back_running(rollout, stack):
        _set_note(target, STILL_BUSY)
        return
    fields: dict[str, object] = {"plan": None, "likeness": "", "losses": [], "approver": ""}
    try:
        with acting_on(rollout, target, stack.project) as actor:
            plan = _plan(actor, rollout, stack)
            fields |= {
                "state": TargetState.WAITING,
                "note": "",
                "seen": seen,
                "plan": plan.data(),
                "checksum": plan.checksum(stack),
                "likeness": plan.likeness(actor, stack),
                "losses": plan.losses(stack),
                "destroys": plan.destroys,
            }
    except NothingToDo as why:
        fields |= {"state": TargetState.UNCHANGED, "note": str(why)}
    except Exception as error:
        fields |= {"state": TargetState.SKIPPED, "note": _explained(error, rollout, stack)}
    with changing(rollout.id):
        _still(target).update(**fields)


def _start(rollout: Rollout, target: RolloutTarget) -> None:
    """Start the stack's operation if it would still do what its preview showed."""
    stack = _stack_of(target)
    try:
        _require_not_moved_on(stack, target)
        if stack.busy:
            return
        with acting_on(rollout, target, stack.project) as actor:
            plan = _plan(actor, rollout, stack)
            if plan.checksum(stack) != target.checksum:
                raise MovedOn("The change would now do something else there than its preview showed.")
            _commit(actor, rollout, target, stack, plan)
    except (RightsLost, NeedsApproval) as why:
        note = f"{why} An operator can resume it." if isinstance(why, RightsLost) else NEW_RULE
        with changing(rollout.id) as fresh:
            if (fresh.state, fresh.actor) == (RolloutState.RUNNING, rollout.actor):
                _halt(fresh, RolloutState.PAUSED, note)
    except (MovedOn, NothingToDo) as why:
        with changing(rollout.id):
            state = TargetState.SKIPPED if isinstance(why, MovedOn) else TargetState.UNCHANGED
            _still(target).update(state=state, note=str(why), batch=None)
    except Exception as error:  # it counts as a failure, or a cloud that is away would use up every stack
        note = _explained(error, rollout, stack)
        with changing(rollout.id) as fresh:
            if _still(target).update(state=TargetState.FAILED, note=note):
                _count_failure(fresh)


def _commit(actor: Actor, rollout: Rollout, target: RolloutTarget, stack: Stack, plan: TargetPlan) -> None:
    with changing(rollout.id) as fresh, locked(actor, stack) as held:
        still_due = (fresh.state, fresh.actor) == (RolloutState.RUNNING, actor.name) and _still(target).exists()
        if not still_due or held.version != stack.version:
            return  # the next turn looks again
        # A retry keeps the way back of its first try.
        before_id = target.before_id if target.after_id and target.after_id == held.revision_id else held.good_id
        approval = f" by {fresh.author}, approved by {target.approver}" if target.approver else ""
        operation = plan.start(held, f"Rollout {fresh.id}{approval}: {fresh.reason}")
        done = {"operation": operation, "before_id": before_id, "after_id": operation.revision_id}
        _still(target).update(state=TargetState.RUNNING, **done)


def _plan(actor: Actor, rollout: Rollout, stack: Stack) -> TargetPlan:
    if stack.deleted_at:
        raise Conflict("It has been deleted.")
    if stack.busy:
        raise Conflict("Another operation is running on it.")
    plan = plan_for(actor, rollout, stack)
    if stop := plan.stop:
        raise Conflict(f"It would fail at {stop.path or 'the start'}: {stop.because}")
    return plan


def _require_not_moved_on(stack: Stack, target: RolloutTarget) -> None:
    if later := stack.operations.filter(id__gt=target.seen).exclude(kind__in=ONLY_LOOKING).order_by("id").first():
        raise MovedOn(f"It moved on after its preview, with {later.actor}'s {later.get_kind_display().lower()}.")


def _collect(rollout_id: int) -> Rollout:
    """Note how the operations ended, take the step that follows from that, and return the rollout."""
    rollout = Rollout.objects.defer("change").get(id=rollout_id)
    if not (_ended(rollout).exists() or _phase_is_over(rollout)):
        return rollout
    with changing(rollout_id) as rollout:
        for target_id, outcome, summary in _ended(rollout).values_list(
            "id", "operation__outcome", "operation__summary"
        ):
            state, note = (TargetState.SUCCEEDED, "") if outcome == Outcome.SUCCEEDED else (TargetState.FAILED, summary)
            RolloutTarget.objects.filter(id=target_id).update(state=state, note=note or "")
            if state == TargetState.FAILED:
                _count_failure(rollout)
        if _phase_is_over(rollout):
            (_end_previews if rollout.state == RolloutState.PREVIEWING else _next_batch)(rollout)
    return rollout


def _note_hooks(rollout: Rollout) -> None:
    """Say which running stacks wait for a person, as they hold up the next batch."""
    running = rollout.targets.filter(state=TargetState.RUNNING).defer("plan")
    for target in running.annotate(hooks=F("operation__notes__hooks")):
        hooks = " and ".join(f"the {hook} hook of {path}" for path, hook in (target.hooks or {}).items())
        _set_note(target, hooks and f"It waits until somebody clears {hooks}."[:LONGEST_NOTE])


def _set_note(target: RolloutTarget, note: str) -> None:
    if target.note != note:
        with changing(target.rollout_id):
            _still(target).update(note=note)


def _ended(rollout: Rollout) -> QuerySet[RolloutTarget]:
    return rollout.targets.filter(state=TargetState.RUNNING).exclude(operation__outcome=Outcome.RUNNING)


def _phase_is_over(rollout: Rollout) -> bool:
    """True if the last preview has been made, or the present batch has ended."""
    targets = rollout.targets
    if rollout.state == RolloutState.PREVIEWING:
        return not targets.filter(state=TargetState.PREVIEWING).exists()
    under_way = targets.filter(state__in=(TargetState.WAITING, TargetState.RUNNING), batch__isnull=False)
    return rollout.state == RolloutState.RUNNING and not under_way.exists()


def _end_previews(rollout: Rollout) -> None:
    """Only now is it known which parameters are hidden. The values of the others go into the title."""
    waiting, change = rollout.targets.filter(state=TargetState.WAITING), Change(**rollout.change)
    rollout.state = RolloutState.READY if waiting.exists() else RolloutState.FINISHED
    rollout.note = quota_warning(rollout)
    if change.parameters and rollout.state == RolloutState.READY and not rollout.reason:  # it has never been started
        hidden = {name for plan in waiting.values_list("plan", flat=True).iterator() for name in plan["hidden"]}
        rollout.title = change.title({n: document_text(v) for n, v in change.parameters.items() if n not in hidden})


def _next_batch(rollout: Rollout) -> None:
    waiting = rollout.targets.filter(state=TargetState.WAITING).order_by("id").values_list("id", flat=True)
    if not (chosen := list(waiting[: _canaries_left(rollout) or rollout.batch_size])):
        rollout.state, rollout.note = RolloutState.FINISHED, ""
        return
    last = rollout.targets.aggregate(last=Max("batch", default=0))["last"]
    rollout.targets.filter(id__in=chosen).update(batch=last + 1)


def _canaries_left(rollout: Rollout) -> int:
    """Return how many more stacks have to succeed before whole batches may go."""
    return max(rollout.canary - rollout.targets.filter(state=TargetState.SUCCEEDED).count(), 0)


def _count_failure(rollout: Rollout) -> None:
    rollout.failures += 1
    if rollout.state != RolloutState.RUNNING or not rollout.targets.filter(state=TargetState.WAITING).exists():
        return
    if rollout.failures >= rollout.stop_after:
        why = f"The number of failed stacks reached its threshold of {rollout.stop_after}."
        _halt(rollout, RolloutState.STOPPED, why)
    elif _canaries_left(rollout):
        _halt(rollout, RolloutState.STOPPED, "A canary failed.")


def _halt(rollout: Rollout, state: RolloutState, why: str) -> None:
    rollout.state, rollout.note = state, why
    audit_rollout("Anneal", rollout, "stop" if state == RolloutState.STOPPED else "pause", why)
    tell_of_halt(rollout)


def _still(target: RolloutTarget) -> QuerySet[RolloutTarget]:
    """Match the target's row unless another runner, or a person's retry, has got to it since it was read."""
    same = {name: getattr(target, name) for name in ("id", "state", "seen", "checksum", "batch")}
    return RolloutTarget.objects.filter(**same)


def _stack_of(target: RolloutTarget) -> Stack:
    return Stack.objects.select_related("project", "operation", "revision").get(id=target.stack_id)


def _only_looking(stack: Stack) -> bool:
    return bool(stack.operation and stack.operation.kind in ONLY_LOOKING)


def _rolls_back_running(rollout: Rollout, stack: Stack) -> bool:
    """True if this is a rollback, and the stack is still busy with the rollout that it undoes."""
    if not (rollout.undoes_id and stack.operation):
        return False
    return RolloutTarget.objects.filter(rollout=rollout.undoes_id, operation=stack.operation.original).exists()


def _explained(error: Exception, rollout: Rollout, stack: Stack) -> str:
    """Return an error as a target's note. One of the database's is raised again, so that the step is repeated."""
    if isinstance(error, db.OperationalError | db.InterfaceError):
        raise error
    if isinstance(error, Refusal | Failure):
        return storable(str(error)[:LONGEST_NOTE])
    # Without the error's own text, which may hold a hidden parameter.
    where = "".join(traceback.format_tb(error.__traceback__, limit=-8))
    logger.error("Rollout %s met a %s at stack %s.\n%s", rollout.id, type(error).__name__, stack.id, where)
    return OWN_ERROR
