"""Stores a plan, has it approved or rejected, and applies it. Each of these is audited."""

from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from stacks.hot import Source
from stacks.models import OPEN_PLANS, Operation, OperationKind, PlanKind, PlanState, Role, Stack, StoredPlan
from stacks.operations.access import Actor, Clearance
from stacks.operations.approvals.rule import needs_approval, require_second_person
from stacks.operations.approvals.wishes import Wish, carry_out, show
from stacks.operations.audit import audit
from stacks.operations.errors import Absent, BadRequest, Busy, Conflict, NeedsApproval, TooManyRequests
from stacks.operations.leftovers import former_stack
from stacks.operations.stacks.checksums import source_digest
from stacks.operations.stacks.locking import again_after_a_check, wait_out_scheduled_check
from stacks.operations.stacks.previews import plan_data

MOST_OPEN = 1000  # plans of one author in one project
STALE = "stale"  # how an open plan is shown once its stack has moved on
# These leave the revision as it is. If one of them changes what a plan would do, the plan's digest shows that.
BESIDE_PLANS = (
    *(OperationKind.CHECK, OperationKind.RECOVER, OperationKind.CANCEL, OperationKind.SCALE),
    *(OperationKind.SNAPSHOT, OperationKind.DROP_SNAPSHOT),
)
WITHOUT_OPERATION = (PlanKind.DELETE_LEFTOVER, PlanKind.RELAX)


def plans_of(actor: Actor, status: str = "") -> QuerySet[StoredPlan]:
    """Return the project's plans, the newest first. `status` is a `PlanState`, "stale", or "open" for what awaits."""
    actor.require(Role.VIEWER)
    later = Operation.objects.filter(stack=OuterRef("stack"), id__gt=OuterRef("last_operation"))
    namesake = Stack.objects.live().filter(project=actor.project, name=OuterRef("stack_name"))
    moved = Q(Exists(later.exclude(kind__in=BESIDE_PLANS))) & ~Q(kind=PlanKind.RELAX)
    stale = Q(state__in=OPEN_PLANS) & (moved | (Q(kind=PlanKind.CREATE) & Q(Exists(namesake))))
    rows = actor.project.plans.annotate(stale=stale).defer("wish", "shown").order_by("-id")
    if status == STALE:
        return rows.filter(stale=True)
    return rows.filter(stale=False, state__in=OPEN_PLANS if status == "open" else [status]) if status else rows


def plan_of(actor: Actor, plan_id: int) -> StoredPlan:
    if plan := plans_of(actor).filter(id=plan_id).first():
        return plan
    raise Absent("There is no such plan.")


def status_of(plan: StoredPlan) -> str:
    """Return the state of a plan from `plans_of`, or "stale"."""
    return STALE if vars(plan)["stale"] else plan.state


def store_plan(
    actor: Actor, stack: Stack | None, wish: Wish, reason: str = "", *, seen: str | None = None
) -> StoredPlan:
    """Preview a change and keep it. This changes no stack. `seen` is the digest of what its author was shown."""
    actor.require_planner(stack)
    if stack is None and wish.kind not in (PlanKind.CREATE, *WITHOUT_OPERATION):
        raise BadRequest(f"A plan to {wish.kind} needs a stack that exists.")
    if plans_of(actor, "open").filter(person=actor.person).count() >= MOST_OPEN:
        raise TooManyRequests(f"You have reached the limit of {MOST_OPEN:,} open plans. Apply or reject some first.")
    last = _last_operation(stack) if stack and wish.kind is not PlanKind.RELAX else 0
    showing = show(actor, stack, wish)
    if seen not in (None, showing.digest):
        raise Conflict("Things changed after that preview was made, so no plan was stored. Look again.")
    steps = showing.preview and plan_data(showing.preview) | {"checksum": showing.checksum or showing.digest}
    with transaction.atomic():
        plan = StoredPlan.objects.create(
            project=actor.project,
            stack=stack,
            stack_name=stack.name if stack else wish.name,
            kind=wish.kind,
            wish=wish.data(),
            shown={"plan": steps, "notes": showing.notes, "edits": [vars(edit) for edit in showing.edits]},
            last_operation=last,
            revision=stack.revision.number if stack and stack.revision else None,
            author=actor.name,
            person=actor.person,
            reason=reason.strip(),
            **{name: getattr(showing, name) for name in ("title", "destroys", "digest", "checksum")},
        )
        _audit(actor, plan, "propose", plan.reason)
    return plan_of(actor, plan.id)


def _last_operation(stack: Stack) -> int:
    """Return the id of an idle stack's last operation, and then read the stack again, so that it is no older."""
    wait_out_scheduled_check(stack)
    last: int = stack.operations.aggregate(last=Max("id", default=0))["last"]
    stack.refresh_from_db()
    if stack.deleted_at:
        raise Absent(f"Stack {stack.name} has been deleted.")
    if stack.busy:
        raise Busy(f"Stack {stack.name} has an action ({stack.action}) in progress. Let it end, or cancel it, first.")
    return last


def approve(actor: Actor, plan: StoredPlan, comment: str = "") -> StoredPlan:
    actor.require(Role.OPERATOR)
    require_second_person(actor, plan.person)
    _require_current(plan)
    return _review(actor, plan, [PlanState.PROPOSED], PlanState.APPROVED, comment)


def reject(actor: Actor, plan: StoredPlan, comment: str = "") -> StoredPlan:
    """Close a plan for good, even an approved one. Its author may do so too."""
    actor.require(Role.OPERATOR)
    return _review(actor, plan, list(OPEN_PLANS), PlanState.REJECTED, comment)


def _review(actor: Actor, plan: StoredPlan, before: list[PlanState], state: PlanState, comment: str) -> StoredPlan:
    review = {"state": state, "reviewer": actor.name, "comment": comment.strip(), "reviewed_at": timezone.now()}
    with transaction.atomic():
        if not actor.project.plans.filter(id=plan.id, state__in=before).update(**review):
            raise _closed(plan_of(actor, plan.id))
        _audit(actor, plan, "approve" if state is PlanState.APPROVED else "reject", comment.strip())
    return plan_of(actor, plan.id)


def awaits_approval(plan: StoredPlan) -> bool:
    """True if a rule, as it is now, keeps the plan from being applied until it is approved."""
    if plan.state != PlanState.PROPOSED:
        return False
    if plan.kind == PlanKind.DELETE_LEFTOVER:
        leftover = plan.project.leftovers.filter(id=plan.wish["leftover"]).first()
        return bool(leftover and needs_approval(former_stack(leftover), destroying=True))
    stack = plan.stack or Stack(project=plan.project)
    return plan.kind == PlanKind.RELAX or needs_approval(stack, destroying=plan.destroys)


def approved_plan(actor: Actor, name: str, source: Source, checksum: str) -> StoredPlan | None:
    """Return the approved plan that has this checksum and is for exactly this source, if there is one."""
    plans = plans_of(actor, PlanState.APPROVED).filter(stack_name=name, checksum=checksum).exclude(checksum="")
    return next((p for p in plans if source_digest(Wish.from_data(p.wish).source) == source_digest(source)), None)


def apply_plan(actor: Actor, plan: StoredPlan, reason: str = "") -> StoredPlan:
    """Carry a plan out, once, unless its stack has moved on or it would now do something else."""
    wish = Wish.from_data(plan.wish)
    actor.require(wish.role)
    _require_current(plan)
    if awaits_approval(plan):
        raise NeedsApproval(f"Plan {plan.id} has not been approved. A member other than {plan.author} has to do that.")
    use, why = _Use(actor, plan, reason.strip()), _reason_of(plan, reason.strip())
    cleared = replace(actor, clearance=Clearance(plan.reviewer, on_use=use))
    stack = Stack.objects.filter(id=plan.stack_id).first() if plan.stack_id else None

    def attempt() -> None:
        carry_out(cleared, stack, wish, plan.digest, why)

    if plan.kind in WITHOUT_OPERATION:
        with transaction.atomic():
            use(None)
            attempt()
    elif stack:
        wait_out_scheduled_check(stack)
        again_after_a_check(stack, attempt)
    else:
        attempt()
    return plan_of(actor, plan.id)


def _reason_of(plan: StoredPlan, added: str) -> str:
    """Return the reason for the plan's operation: whose plan it is, who approved it, and why it is wanted."""
    origin = f"Plan {plan.id} by {plan.author}" + (f", approved by {plan.reviewer}" if plan.reviewer else "")
    said = " ".join(dict.fromkeys(filter(None, (plan.reason, added))))
    return f"{origin}: {said}" if said else origin


class _Use:
    """Marks a plan as applied, in the transaction of its change. So it is used once, and never after a rejection."""

    def __init__(self, actor: Actor, plan: StoredPlan, reason: str) -> None:
        self._actor, self._plan, self._reason = actor, plan, reason
        self._first: Operation | None = None

    def __call__(self, operation: Operation | None) -> None:
        plan, row = self._plan, StoredPlan.objects.filter(id=self._plan.id)
        if self._first and row.filter(operation=self._first).update(operation=operation):
            return  # a repair has edited records, and now goes on
        done: dict[str, Any] = {"state": PlanState.APPLIED, "applier": self._actor.name, "operation": operation}
        if operation:
            done["stack"] = operation.stack
            if not operation.reason:  # as a suspend takes none
                operation.reason = _reason_of(plan, self._reason)
                operation.save(update_fields=["reason"])
            if plan.stack_id:
                _require_not_moved_on(plan, besides=operation)
        if not row.filter(state=plan.state).update(**done):
            raise _closed(plan_of(self._actor, plan.id))
        _audit(self._actor, plan, "apply", self._reason)
        self._first = operation


def _require_current(plan: StoredPlan) -> None:
    if not plan.is_open:
        raise _closed(plan)
    if why := why_stale(plan):
        raise Conflict(f"{why} Nothing was changed. Make a new plan.")


def why_stale(plan: StoredPlan) -> str:
    """Say how the stack has moved on since a plan from `plans_of`; empty if it has not."""
    if status_of(plan) != STALE:
        return ""
    return _move_since(plan) or f"A stack named {plan.stack_name} has been created since plan {plan.id} was made."


def _require_not_moved_on(plan: StoredPlan, besides: Operation) -> None:
    if why := _move_since(plan, besides.id):
        raise Conflict(f"{why} Nothing was changed. Make a new plan.")


def _move_since(plan: StoredPlan, besides: int = 0) -> str:
    later = Operation.objects.filter(stack_id=plan.stack_id or "", id__gt=plan.last_operation).exclude(id=besides)
    if not (move := later.exclude(kind__in=BESIDE_PLANS).defer("audit").order_by("id").first()):
        return ""
    what = f"{move.actor}'s {move.get_kind_display().lower()}"
    return f"Stack {plan.stack_name} has moved on since plan {plan.id} was made, with {what}."


def _closed(plan: StoredPlan) -> Conflict:
    by = plan.applier if plan.state == PlanState.APPLIED else plan.reviewer
    return Conflict(f"Plan {plan.id} has been {plan.state} by {by}.")


def _audit(actor: Actor, plan: StoredPlan, verb: str, reason: str) -> None:
    audit(actor.name, actor.project, f"{verb} plan", f"{plan.id}: {plan.title}", reason=reason)
