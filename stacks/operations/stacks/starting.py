"""The two ways in which a person changes a stack: starting an operation, and editing records.

Both ask the approval rule, so the rest of `operations` calls these and not the engine's own functions. The caller holds
the stack's row in a transaction, which a refusal undoes.
"""

from stacks.engine.lifecycle.amend import Amendment, amend
from stacks.engine.lifecycle.start import Target, start_operation
from stacks.models import Operation, OperationKind, Stack
from stacks.operations.access import Actor
from stacks.operations.approvals.rule import destroys, needs_approval, require_approval
from stacks.plan.preview import Preview

# These only look, stop, start again or save, so no rule covers them.
NEED_NO_APPROVAL = frozenset(
    {OperationKind.CHECK, OperationKind.RECOVER, OperationKind.CANCEL, OperationKind.RESUME, OperationKind.SNAPSHOT}
)
DESTROY_NOTHING = (OperationKind.CREATE, OperationKind.ADOPT, OperationKind.SUSPEND)
# Any other edit lets go of a thing, or may have it replaced by the next scaling.
HARMLESS_EDITS = ("move", "mark healthy")


def start(
    actor: Actor, stack: Stack, operation: Operation, target: Target | None = None, preview: Preview | None = None
) -> Operation:
    """Start an operation. `preview` is the one that it is held to, if any."""
    if operation.kind not in NEED_NO_APPROVAL:
        require_approval(actor, stack, destroying=may_destroy(operation.kind, preview))
    if operation.rollback_on_failure and needs_approval(stack, destroying=True):
        operation.hold_rollback()  # nobody has seen what it would destroy
        if (stack.failure_id or stack.busy) and stack.good_id:  # it would stop at what an earlier change made
            operation.rollback_on_failure = False
    started = start_operation(stack, operation, target)
    actor.clearance.on_use(started)
    return started


def edit_records(actor: Actor, stack: Stack, amendment: Amendment, reason: str) -> Operation:
    require_approval(actor, stack, destroying=amendment.name not in HARMLESS_EDITS)
    edited = amend(stack, amendment, actor.name, reason)
    actor.clearance.on_use(edited)
    return edited


def may_destroy(kind: str, preview: Preview | None) -> bool:
    """True if an operation of this kind may destroy something. Without a preview, nearly any may."""
    if kind in (OperationKind.DELETE, OperationKind.DROP_SNAPSHOT):
        return True
    return destroys(preview) if preview else kind not in DESTROY_NOTHING
