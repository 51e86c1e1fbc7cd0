"""What a person can do with a rollout. Each needs the operator role in every project that it has a stack in."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from django.db import transaction
from django.db.models import QuerySet

from stacks.models import ApprovalRule, Project, Role, Rollout, RolloutState, RolloutTarget, Stack, TargetState
from stacks.operations.approvals.rule import needs_approval, require_second_person
from stacks.operations.errors import Absent, BadRequest, Conflict, NeedsApproval
from stacks.operations.rollouts.advancing import audit_rollout, changing
from stacks.operations.rollouts.change import Change
from stacks.operations.rollouts.rights import Rights, projects_in, take_over

MOST_STACKS = 1000
UNSTARTED = (RolloutState.PREVIEWING, RolloutState.READY)
HALTED = (RolloutState.PAUSED, RolloutState.STOPPED)
MISSED = (TargetState.FAILED, TargetState.SKIPPED)
# The states in which each control applies.
STATES = {
    "approve": (RolloutState.READY, *HALTED),
    "start": (RolloutState.READY,),
    "pause": (RolloutState.RUNNING,),
    "resume": HALTED,
    "retry": (*HALTED, RolloutState.READY, RolloutState.FINISHED),
    "roll-back": tuple(RolloutState),
    "cancel": (*UNSTARTED, *HALTED, RolloutState.RUNNING),
}


@dataclass(frozen=True)
class Pace:
    canary: int  # stacks that have to succeed before the first whole batch; a failure among them stops it
    batch_size: int
    stop_after: int  # failed stacks

    def check(self) -> None:
        for name, least in (("canary", 0), ("batch_size", 1), ("stop_after", 1)):
            if not least <= getattr(self, name) <= MOST_STACKS:
                raise BadRequest(f"{name} must be between {least} and {MOST_STACKS}.")


def rollouts_within(projects: Iterable[Project] | QuerySet[Project], project: Project) -> QuerySet[Rollout]:
    """Return the rollouts that have a stack in `project`, and none outside `projects`, the latest first."""
    own = RolloutTarget.objects.filter(stack__project=project).values("rollout_id")
    outside = RolloutTarget.objects.filter(rollout__in=own).exclude(stack__project__in=projects).values("rollout_id")
    return Rollout.objects.filter(id__in=own).exclude(id__in=outside).defer("change").order_by("-id")


def require_fitting_count(count: int) -> None:
    if not count:
        raise BadRequest("No stack was chosen.")
    if count > MOST_STACKS:
        raise BadRequest(f"A rollout has at most {MOST_STACKS:,} stacks. Choose fewer.")


def create_rollout(rights: Rights, stacks: Iterable[Stack], change: Change) -> Rollout:
    """Store a rollout, whose previews are then made in the background. No stack changes until it is started."""
    change.check()
    return _create(rights, stacks, change, change.title())


@transaction.atomic
def _create(
    rights: Rights, stacks: Iterable[Stack], change: Change, title: str, undoes: Rollout | None = None
) -> Rollout:
    chosen = sorted({stack.id: stack for stack in stacks}.values(), key=lambda stack: (stack.name, stack.id))
    require_fitting_count(len(chosen))
    for stack in chosen:
        if stack.project_id not in rights.actors:
            raise Absent("There is no such stack.")
        rights.actors[stack.project_id].require(Role.OPERATOR, stack)
    rollout = Rollout(author=rights.name, person=rights.who.person, change=vars(change), title=title, undoes=undoes)
    rollout.save()
    RolloutTarget.objects.bulk_create(RolloutTarget(rollout=rollout, stack=stack, role=Role.VIEWER) for stack in chosen)
    take_over(rights, rollout)
    rollout.save()
    audit_rollout(rights.name, rollout, "preview")
    return rollout


def checksum_of(rollout: Rollout) -> str:
    """Return a digest of the previews of the stacks that still wait."""
    waiting = rollout.targets.filter(state=TargetState.WAITING).order_by("id").values_list("id", "seen", "checksum")
    return hashlib.sha256(repr(list(waiting)).encode()).hexdigest()


def unapproved(rollout: Rollout) -> int:
    """Return how many of the waiting stacks a rule covers, and no second person has approved yet."""
    if rollout.state not in STATES["approve"]:
        return 0
    waiting = rollout.targets.filter(state=TargetState.WAITING, approver="")
    ruled = waiting.filter(stack__project__in=ApprovalRule.objects.values("project_id")).select_related("stack")
    brief = ruled.only("destroys", "rollout_id", "stack__project_id", "stack__name")
    return sum(needs_approval(target.stack, destroying=target.destroys) for target in brief)


def approve(rights: Rights, rollout: Rollout, comment: str = "", checksum: str | None = None) -> None:
    """Approve the previews of all the stacks that wait. A stack that is previewed again needs approval again."""
    with _control(rights, rollout, "approve", comment) as fresh:
        for actor in rights.actors.values():
            require_second_person(actor, fresh.person)
        _require_checksum(fresh, checksum)
        fresh.targets.filter(state=TargetState.WAITING).update(approver=rights.name)


def start(rights: Rights, rollout: Rollout, pace: Pace, reason: str, checksum: str | None = None) -> None:
    """Confirm the previews. `checksum` is that of the ones that were shown."""
    pace.check()
    if not reason.strip():
        raise BadRequest("A rollout needs a reason.")
    with _control(rights, rollout, "start", reason, asdict(pace)) as fresh:
        _require_checksum(fresh, checksum)
        _require_approval(fresh)
        if fresh.undoes_id:
            with changing(fresh.undoes_id) as undone:
                if _changed(undone).exclude(stack__in=fresh.targets.values("stack_id")).exists():
                    raise Conflict(
                        f"Rollout {undone.id} has changed more stacks since. Cancel this, and roll it back anew."
                    )
                undone.state, undone.note = RolloutState.SUPERSEDED, f"{rights.name} started its rollback."
        fresh.canary, fresh.batch_size, fresh.stop_after = pace.canary, pace.batch_size, pace.stop_after
        fresh.reason = reason
        _go_on(rights, fresh, RolloutState.RUNNING)


def pause(rights: Rights, rollout: Rollout) -> None:
    """Start no more stacks. The operations that are running go on to their end."""
    with _control(rights, rollout, "pause") as fresh:
        fresh.state, fresh.note = RolloutState.PAUSED, f"{rights.name} paused it."


def resume(rights: Rights, rollout: Rollout) -> None:
    """Go on with the stacks that wait. Failures are counted from nothing again."""
    with _control(rights, rollout, "resume") as fresh:
        _require_approval(fresh)
        _go_on(rights, fresh, RolloutState.RUNNING)


def retry(rights: Rights, rollout: Rollout) -> None:
    """Preview the failed and the skipped stacks again, as they are now. The rollout then has to be started again."""
    with _control(rights, rollout, "retry") as fresh:
        fresh.targets.filter(state__in=MISSED).update(state=TargetState.PREVIEWING, batch=None, note="")
        _go_on(rights, fresh, RolloutState.PREVIEWING)


def roll_back(rights: Rights, rollout: Rollout) -> Rollout:
    """Pause the rollout, and return a new one that previews the way back of every stack that it started."""
    with _control(rights, rollout, "roll-back") as fresh:
        if fresh.state == RolloutState.RUNNING:
            fresh.state, fresh.note = RolloutState.PAUSED, f"{rights.name} asked for its rollback."
        stacks = Stack.objects.brief().filter(id__in=_changed(fresh).values("stack_id"))
        return _create(rights, stacks, Change(), f"Roll back rollout {fresh.id}: {fresh.title}", fresh)


def cancel(rights: Rights, rollout: Rollout) -> None:
    """End the rollout for good. What it has changed stays so, and can still be rolled back."""
    with _control(rights, rollout, "cancel") as fresh:
        fresh.state, fresh.note = RolloutState.CANCELLED, f"{rights.name} cancelled it."


def objection_to(control: str, rollout: Rollout) -> str:
    """Say why a control does not apply to the rollout now; empty if it does."""
    if rollout.state not in STATES[control]:
        states = " or ".join(STATES[control])
        return f'Rollout {rollout.id} is {rollout.state}, and "{control}" is only for one that is {states}.'
    if control not in ("pause", "cancel"):
        ended = (RolloutState.FINISHED, RolloutState.CANCELLED)
        if rollback := rollout.rollbacks.exclude(state__in=ended).values_list("id", flat=True).first():
            return f"Rollout {rollback} is there to roll this one back. Go on with that, or cancel it first."
    if control == "retry" and not rollout.targets.filter(state__in=MISSED).exists():
        return "No stack has failed or been skipped."
    if control == "roll-back" and not Change(**rollout.change).edits_source:
        return "Only a change of parameters or files can be rolled back."
    if control == "roll-back" and not _changed(rollout).exists():
        return "It has changed no stack."
    return ""


@contextmanager
def _control(
    rights: Rights, rollout: Rollout, control: str, reason: str = "", after: object = None
) -> Iterator[Rollout]:
    """Check the role and the state, yield the locked rollout, and audit what was done."""
    rights.require(Role.OPERATOR, projects_in(rollout))
    with changing(rollout.id) as fresh:
        if objection := objection_to(control, fresh):
            raise Conflict(objection)
        audit_rollout(rights.name, fresh, control.replace("-", " "), reason, after)
        yield fresh


def _require_checksum(rollout: Rollout, checksum: str | None) -> None:
    if checksum not in (None, checksum_of(rollout)):
        raise Conflict("The checksum does not fit: the stacks that wait, or their previews, have changed. Look again.")


def _require_approval(rollout: Rollout) -> None:
    if count := unapproved(rollout):
        rule = f"A rule asks for a second person's approval in {count} of its stacks."
        raise NeedsApproval(f"{rule} An operator other than {rollout.author} has to approve rollout {rollout.id}.")


def _go_on(rights: Rights, rollout: Rollout, state: RolloutState) -> None:
    take_over(rights, rollout)
    rollout.targets.filter(state=TargetState.WAITING).update(batch=None)  # the next batch is made up afresh
    rollout.state, rollout.note, rollout.failures = state, "", 0


def _changed(rollout: Rollout) -> QuerySet[RolloutTarget]:
    return rollout.targets.exclude(operation=None)
