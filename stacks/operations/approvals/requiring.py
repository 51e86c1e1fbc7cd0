"""Sets which changes need approval. Asking for more takes an admin, and asking for less also takes an approval."""

from django.db import transaction
from django.db.models import F

from stacks.engine.state.job import parents_of
from stacks.models import OPEN_PLANS, Approval, ApprovalRule, PlanKind, PlanState, Project, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.approvals.rule import rules_in
from stacks.operations.audit import audit
from stacks.operations.errors import Absent, Conflict, NeedsApproval


def own_approval(project: Project, stack: Stack | None) -> Approval:
    """Return what was set on this very stack or, with none, on the project."""
    return rules_in(project.id).get(stack.id if stack else None, Approval.NONE)


@transaction.atomic
def set_approval(actor: Actor, stack: Stack | None, approval: Approval, reason: str = "") -> None:
    """Set a stack's rule or, with no stack, the project's."""
    actor.require(Role.ADMIN, stack)
    project = Project.objects.select_for_update(no_key=True).get(id=actor.project.id)
    subject, before = f"stack {stack.name}" if stack else f"project {project.name}", own_approval(project, stack)
    if approval is before:
        return
    if approval < before and not actor.clearance.approver:
        raise NeedsApproval(f"Relaxing the rule of {subject} needs a second person's approval. Store it as a plan.")
    if stack and approval > before:
        _require_able_to_have_one(stack)
    ApprovalRule.objects.filter(project=project, stack=stack).delete()
    if approval:
        ApprovalRule.objects.create(project=project, stack=stack, approval=approval)
    overtaken = project.plans.filter(kind=PlanKind.RELAX, stack=stack, state__in=OPEN_PLANS)
    overtaken.update(state=PlanState.REJECTED, reviewer=actor.name, comment="The rule has been changed since.")
    if stack:
        Stack.objects.filter(id=stack.id).update(version=F("version") + 1)
    sides = {"before": {"approval": before.word}, "after": {"approval": approval.word}}
    audit(actor.name, project, "set approval rule", subject, reason=reason, **sides)


def _require_able_to_have_one(stack: Stack) -> None:
    if stack.deleted_at:
        raise Absent(f"Stack {stack.name} has been deleted.")
    if parents := parents_of(stack):
        raise Conflict(f"Stack {stack.name} follows the rule of stack {parents[-1].stack.name}, which made it.")
