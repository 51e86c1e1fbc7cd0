"""Which changes need a second person's approval. `require_approval` is the only function that enforces that."""

from stacks.engine.state.job import parents_of
from stacks.models import Approval, ApprovalRule, OperationKind, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import Forbidden, NeedsApproval
from stacks.plan.decide import Action
from stacks.plan.preview import Preview


def rules_in(project_id: str) -> dict[str | None, Approval]:
    """Return the rules of a project, by the id of their stack. The project's own is under None."""
    rows = ApprovalRule.objects.filter(project_id=project_id).values_list("stack_id", "approval")
    return {stack_id: Approval(approval) for stack_id, approval in rows}


def approval_of(stack: Stack) -> Approval:
    """Return the strictest of the rules of the stack, of its project, and of the stacks that made it."""
    rules = rules_in(stack.project_id)
    above = [parent.stack_id for parent in parents_of(stack)] if rules.keys() - {None, stack.id} else []
    return max(rules.get(key, Approval.NONE) for key in (None, stack.id, *above))


def needs_approval(stack: Stack, *, destroying: bool) -> bool:
    return approval_of(stack) >= (Approval.DESTROY if destroying else Approval.ALL)


def destroys(preview: Preview) -> bool:
    """True if a thing or its data may go. Letting go counts, as nothing guards the thing afterwards."""
    return bool(preview.allows) or any(
        step.destroys or step.hands_over or (step.action is Action.RETAIN and not step.container)
        for step in preview.steps
    )


def require_approval(actor: Actor, stack: Stack, *, destroying: bool) -> None:
    """Raise `NeedsApproval` if a rule covers this change and no second person has approved it."""
    if actor.clearance.approver:
        return
    if actor.clearance.parent and not _scales_what_it_did_not_make(actor, stack):
        # The parent's change has passed the project's rule and its own. It was not asked about this stack's.
        if stack.id in rules_in(stack.project_id):
            raise NeedsApproval(
                f"Stack {stack.name} has an approval rule of its own. Lift that, or change it directly."
            )
    elif needs_approval(stack, destroying=destroying):
        which = "Every change to" if approval_of(stack) is Approval.ALL else "A change that may destroy something in"
        raise NeedsApproval(
            f"{which} stack {stack.name} needs a second person's approval. Store it as a plan for them to review: "
            "in the dashboard, with --save on `anneal plan`, `repair` or `leftovers`, or with `anneal plans propose`."
        )


def _scales_what_it_did_not_make(parent: Actor, stack: Stack) -> bool:
    """True if a parent scales, which passes no rule, and acts on a stack that it adopted or imported."""
    running = (row.stack.operation for row in parents_of(stack) if row.stack.busy)
    return stack.owner != parent.name and any(each and each.kind == OperationKind.SCALE for each in running)


def require_second_person(actor: Actor, author: str) -> None:
    """Refuse an approval by the person who asked, whichever credential they use. `author` is their `Actor.person`."""
    if actor.at_home:
        raise Forbidden("An approval needs a member's own credential. Give --cloud, or use the dashboard.")
    if actor.person == author:
        raise Forbidden("You cannot approve what you proposed yourself. Another member has to.")
