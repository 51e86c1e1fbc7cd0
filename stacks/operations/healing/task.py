"""The task that follows a check: it starts a heal, or says why it does not."""

import contextlib
import hashlib
from collections.abc import Sequence

from resources.contract import Failure
from stacks.engine.lifecycle.notices import watch_with_receivers
from stacks.engine.state.ledger import Ledger
from stacks.hot import Invalid
from stacks.models import (
    Delivery,
    HealPolicy,
    HealResult,
    NoticeEvent,
    OperationKind,
    Role,
    Stack,
    heal_policy,
    records_of,
)
from stacks.operations.access import Actor, Clearance
from stacks.operations.audit import audit
from stacks.operations.errors import Refusal
from stacks.operations.healing import limits
from stacks.operations.healing.approval import UNAPPROVED, awaits_approval
from stacks.operations.healing.proposal import Proposal, propose
from stacks.operations.stacks.locking import locked
from stacks.operations.stacks.starting import start
from stacks.plan.healing import failed_records, own_failures, too_many
from stacks.plan.record import Record

HEALING = "healing"  # the actor
MOST_NAMED = 10

Reasons = dict[HealResult, str]  # why healing stops, or leaves something to a person


def heal(stack_id: str) -> None:
    """Heal what the stack's last check found. If anything has happened to the stack since, this does nothing."""
    stack = Stack.objects.live().select_related("project", "operation").filter(id=stack_id).first()
    if not stack or stack.busy or not stack.operation or stack.operation.kind != OperationKind.CHECK:
        return
    if not (policy := heal_policy(stack.project_id, stack.id)).enabled:
        return
    ledger = Ledger(records_of(stack))
    failed = failed_records(ledger)
    proposal, reasons = _decide(stack, ledger, failed, policy)
    actor = Actor(HEALING, stack.project, Role.OPERATOR, clearance=Clearance(policy.approver))
    with contextlib.suppress(Refusal), locked(actor, stack, idle=True) as fresh:
        if fresh.version != stack.version or _settings(heal_policy(stack.project_id, stack.id)) != _settings(policy):
            return  # the next check decides again
        _tell(fresh, reasons, failed)
        if proposal:
            _start(actor, fresh, proposal, len(own_failures(ledger, proposal.failed)))


def _decide(
    stack: Stack, ledger: Ledger, failed: Sequence[Record], policy: HealPolicy
) -> tuple[Proposal | None, Reasons]:
    """Return the heal to start, if any, and the reasons against healing the rest. The first rule that applies wins."""
    if why := limits.why_unseen(ledger):
        return None, {HealResult.STOPPED: why}
    if not failed:
        return None, {}
    if why := limits.why_not_at_rest(stack, ledger):
        return None, {HealResult.LEFT: why}
    if why := too_many(ledger, own_failures(ledger, failed), policy.most_at_once):
        return None, {HealResult.STOPPED: why}
    try:
        proposal = propose(stack, ledger, failed, policy)
    except (Invalid, Failure):  # its text may quote a hidden value
        return None, {HealResult.LEFT: "The stack's template can no longer be previewed."}
    reasons = (
        {HealResult.LEFT: _listed([proposal.left[path] for path in sorted(proposal.left)])} if proposal.left else {}
    )
    if not proposal.operation:
        return None, reasons
    if awaits_approval(stack.project, stack):
        return None, {HealResult.LEFT: " ".join([UNAPPROVED, *reasons.values()])}
    if why := limits.why_outage(stack):  # after those, or stacks that wait for a person would count as one for good
        return None, {HealResult.STOPPED: why}
    if why := limits.why_too_often(stack, own_failures(ledger, proposal.failed), policy):
        return None, reasons | {HealResult.STOPPED: why}
    return proposal, reasons


def _start(actor: Actor, stack: Stack, proposal: Proposal, count: int) -> None:
    """Start the heal, held to its preview as if a person had confirmed that."""
    operation, preview = proposal.operation, proposal.preview
    assert operation
    assert preview
    operation.actor, operation.allowed = HEALING, sorted(preview.allows)
    operation.reason = _listed([f"{record.path} is {record.health}." for record in proposal.failed])
    if approver := actor.clearance.approver:
        operation.reason += f" {approver} approved the healing policy."
    start(actor, stack, operation, preview=preview)
    stack.heal_entries.create(result=HealResult.STARTED, summary=operation.reason, operation=operation, replacing=count)


def _tell(stack: Stack, reasons: Reasons, failed: Sequence[Record]) -> None:
    """Log, audit and send each reason that is new, or that has new receivers. What no longer holds stops standing."""
    watch = watch_with_receivers(stack)
    receivers = watch.receivers if watch else []
    standing = stack.heal_entries.exclude(standing="")
    keys = {result: hashlib.sha256(repr([why, receivers]).encode()).hexdigest() for result, why in reasons.items()}
    changed = standing.exclude(standing__in=keys.values()).update(standing="")
    for result, why in reasons.items():
        if standing.filter(standing=keys[result]).exists():
            continue
        summary = f"Healing {'has stopped' if result == HealResult.STOPPED else 'leaves this to a person'}. {why}"
        changed = True
        stack.heal_entries.create(result=result, summary=summary, standing=keys[result])
        audit(HEALING, stack.project, "hold healing", stack.name, reason=summary)
        if failed or not (stack.operation and stack.operation.causes):  # or the check's own notice has said it all
            Delivery.objects.add(stack, stack.operation, NoticeEvent.NOT_HEALED, receivers, summary)
    if changed:
        stack.version += 1
        stack.save(update_fields=["version"])


def _settings(policy: HealPolicy) -> list[object]:
    return [getattr(policy, field.attname) for field in HealPolicy._meta.concrete_fields]


def _listed(sentences: Sequence[str]) -> str:
    more = [f"And {len(sentences) - MOST_NAMED} more."] if len(sentences) > MOST_NAMED else []
    return " ".join([*sentences[:MOST_NAMED], *more])
