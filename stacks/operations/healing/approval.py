"""Healing under an approval rule. A heal cannot wait for a second person, so they approve the policy instead."""

import hashlib

from stacks.models import Approval, Disks, HealPolicy, Project, Stack, heal_policy
from stacks.operations.access import Actor
from stacks.operations.approvals.rule import approval_of, rules_in
from stacks.operations.audit import audit
from stacks.operations.errors import Conflict

UNAPPROVED = "A heal needs a second person's approval here, and nobody has approved the healing policy."


def awaits_approval(project: Project, stack: Stack | None) -> bool:
    """True if a rule holds back the healing of a stack or, with none, of any that follows the project's policy."""
    policy = heal_policy(project.id, stack.id if stack else None)
    if policy.approver or not policy.enabled:
        return False
    if stack:
        return approval_of(stack) is not Approval.NONE
    own = project.heal_policies.exclude(stack=None).values_list("stack", flat=True)
    return bool(rules_in(project.id).keys() - set(own))


def terms_of(project: Project, stack: Stack | None) -> tuple[str, ...]:
    """Return what a person agrees to who approves a stack's own policy or, with no stack, the project's."""
    return _terms(_approvable(project, stack))


def approve_policy(actor: Actor, stack: Stack | None, digest: str, reason: str) -> None:
    """Note the approval that a plan brings, if the policy is still the one that it showed. It runs in a transaction."""
    list(actor.project.heal_policies.select_for_update().filter(stack=stack))
    policy = _approvable(actor.project, stack)
    if digest_of(_terms(policy)) != digest:
        raise Conflict("The healing policy has changed since this plan was made. Make a new one.")
    policy.approver = actor.clearance.approver
    policy.save(update_fields=["approver"])
    subject = (stack or actor.project).name
    audit(actor.name, actor.project, "approve healing", subject, reason=reason, after={"approver": policy.approver})


def digest_of(terms: tuple[str, ...]) -> str:
    return hashlib.sha256(repr(terms).encode()).hexdigest()


def _approvable(project: Project, stack: Stack | None) -> HealPolicy:
    policy = heal_policy(project.id, stack.id if stack else None)
    if stack and not policy.stack_id:
        raise Conflict(f"Stack {stack.name} follows its project's healing policy. Ask for approval of that one.")
    if not policy.enabled:
        raise Conflict("Healing is off, so there is nothing to approve.")
    return policy


def _terms(policy: HealPolicy) -> tuple[str, ...]:
    where = "this stack" if policy.stack_id else "every stack that follows the project's policy"
    stacks = "" if policy.stack_id else f", {policy.most_stacks} stacks at once"
    return (
        f"In {where}, what is missing or broken is replaced with no further approval, until the policy is changed.",
        f"A stopped server {'counts as broken, and is replaced' if policy.stopped else 'is not broken'}.",
        f"Local disks that are deleted with a broken server: {Disks(policy.disks).label.lower()}.",
        f"Limits: {policy.most_at_once} resources at once, {policy.most_per_hour} an hour{stacks}.",
    )
