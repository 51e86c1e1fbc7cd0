"""Turns healing on and off, for a project or for one stack."""

from typing import Any

from django.db import transaction

from stacks.models import Disks, HealEntry, HealPolicy, Project, Role, Stack, heal_policy
from stacks.operations.access import Actor
from stacks.operations.audit import audit
from stacks.operations.errors import BadRequest
from stacks.operations.healing.approval import awaits_approval
from stacks.operations.stacks.locking import locked
from stacks.operations.watching import defaults_of, set_defaults, set_watch, watch_of

LIMITS = ("most_at_once", "most_per_hour", "most_stacks")
FIELDS = ("enabled", "stopped", "disks", *LIMITS)
LARGEST_LIMIT = 1000
CHECK_MINUTES = 5  # set where healing is turned on and nothing schedules checks


def set_policy(actor: Actor, stack: Stack | None, **changes: Any) -> HealPolicy:
    """Change these fields of a stack's policy, or with no stack of the project's. A stack's begins as the project's."""
    _check(changes)
    with locked(actor, stack) if stack else transaction.atomic():
        if stack is None:
            actor.require(Role.ADMIN)
            Project.objects.select_for_update(no_key=True).filter(id=actor.project.id).first()
        list(actor.project.heal_policies.select_for_update().filter(stack=stack))  # against an approval meanwhile
        policy = heal_policy(actor.project.id, stack.id if stack else None)
        before = _summary(policy)
        if stack and not policy.stack_id:
            policy = HealPolicy(project=actor.project, stack=stack, **before)
        for name, value in changes.items():
            setattr(policy, name, value)
        if before != _summary(policy):
            policy.approver = ""
        policy.save()
        if policy.enabled and not before["enabled"]:
            _schedule_checks(actor, stack)
        _changed(actor, stack, before, policy)
        return policy


def follow_project(actor: Actor, stack: Stack) -> None:
    """Drop a stack's own policy, so that the project's applies."""
    with locked(actor, stack):
        if own := HealPolicy.objects.filter(stack=stack).first():
            own.delete()
            _changed(actor, stack, _summary(own), heal_policy(actor.project.id))


def gaps(project: Project, stack: Stack | None) -> list[str]:
    """Return what keeps a policy from having the effect that one would expect."""
    if not heal_policy(project.id, stack.id if stack else None).enabled:
        own = project.heal_policies.filter(enabled=True, stack__isnull=False, stack__deleted_at=None)
        count = 0 if stack else own.count()
        return [f"Stacks that heal all the same, by a policy of their own: {count}."] if count else []
    watch, whose = (watch_of(stack), "") if stack else (defaults_of(project), " for stacks that set none")
    found = []
    if awaits_approval(project, stack):
        where = "here" if stack else "where an approval rule applies"
        found.append(f"Nothing is healed {where} until a second person has approved this policy.")
    if not watch.minutes:
        found.append(f"No checks are scheduled{whose}, so healing acts only after somebody asks for a check.")
    if not watch.receivers:
        found.append(f"There is no webhook or email address{whose}, so no notice says what healing does.")
    return found


def _check(changes: dict[str, Any]) -> None:
    if changes.get("disks", Disks.GROUPS) not in Disks.values:
        raise BadRequest(f"disks is one of {', '.join(Disks.values)}.")
    for name in LIMITS:
        if not 1 <= changes.get(name, 1) <= LARGEST_LIMIT:
            raise BadRequest(f"{name} is between 1 and {LARGEST_LIMIT}.")


def _schedule_checks(actor: Actor, stack: Stack | None) -> None:
    watch = watch_of(stack) if stack else defaults_of(actor.project)
    fields: dict[str, Any] = {"check_minutes": CHECK_MINUTES, "webhook_url": watch.webhook_url, "emails": watch.emails}
    if stack and not watch.minutes:
        set_watch(actor, stack, **fields)
    elif not watch.minutes:
        set_defaults(actor, **fields)


def _changed(actor: Actor, stack: Stack | None, before: dict[str, Any], policy: HealPolicy) -> None:
    """Audit the change. The reasons that the old policy gave no longer stand: the next check gives its own."""
    entries = HealEntry.objects.filter(stack__project=actor.project).exclude(standing="")
    if stack:
        entries = entries.filter(stack=stack)
    else:
        entries = entries.exclude(stack__in=actor.project.heal_policies.exclude(stack=None).values("stack"))
    if before != _summary(policy):
        entries.update(standing="")
    action = "follow project's healing" if stack and not policy.stack_id else "set healing"
    audit(actor.name, actor.project, action, (stack or actor.project).name, before=before, after=_summary(policy))


def _summary(policy: HealPolicy) -> dict[str, Any]:
    return {name: getattr(policy, name) for name in FIELDS}
