"""The reasons for which a stack is not healed at all just now."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Q, Sum
from django.utils import timezone

from stacks.engine.state.job import parents_of
from stacks.engine.state.ledger import Ledger
from stacks.models import HealEntry, HealPolicy, HealResult, Stack, heal_policy
from stacks.models.verdict import standing_repairs
from stacks.plan.healing import unseen_records
from stacks.plan.record import Record, State
from stacks.plan.verdict import Condition

AT_ONCE = timedelta(minutes=15)  # for which a stack that was healed still counts as failing


def why_not_at_rest(stack: Stack, ledger: Ledger) -> str:
    """Say why a walk of this stack might do more than heal it; empty if it would not."""
    if stack.failure:
        return f"The stack's last {stack.failure.kind} did not complete. Go forward or back first."
    if stack.suspended:
        return "The stack is suspended."
    if not stack.good_id or stack.good_id != stack.revision_id:
        return "The stack has not reached its revision."
    edited = any(repair.audit.get("unsettles") for repair in standing_repairs(stack))
    if edited or any(record.state is not State.CURRENT for record in ledger):
        return "A repair edited the stack's records, and no update has followed yet."
    if parents := parents_of(stack):
        return f"The stack is part of stack {parents[0].stack.name}, which would not learn of new resources in it."
    return ""


def why_unseen(ledger: Ledger) -> str:
    if not (unseen := unseen_records(ledger)):
        return ""
    more = f" and {len(unseen) - 1} more" if len(unseen) > 1 else ""
    return f"The cloud does not say how {min(record.path for record in unseen)}{more} {'are' if more else 'is'}."


def why_outage(stack: Stack) -> str:
    """Say that too many of the project's healing stacks are failing or have just been healed; empty if not."""
    project = heal_policy(stack.project_id)
    own = HealPolicy.objects.filter(project=stack.project_id, stack__isnull=False)
    stacks = Stack.objects.live().filter(project=stack.project_id)
    if project.enabled:
        stacks = stacks.exclude(id__in=own.filter(enabled=False).values("stack"))
    else:
        stacks = stacks.filter(id__in=own.filter(enabled=True).values("stack"))
    entries = HealEntry.objects.filter(stack__project=stack.project_id)
    left = entries.filter(result=HealResult.LEFT).exclude(standing="").values("stack")
    healed = entries.filter(result=HealResult.STARTED, created_at__gt=timezone.now() - AT_ONCE).values("stack")
    failing = Q(condition__in=(Condition.BROKEN, Condition.MISSING)) & ~Q(id__in=left)
    if stacks.filter(failing | Q(id__in=healed) | Q(id=stack.id)).count() > project.most_stacks:
        return f"More than {project.most_stacks} of the project's stacks have failed at once."
    return ""


def why_too_often(stack: Stack, failures: Sequence[Record], policy: HealPolicy) -> str:
    recent = stack.heal_entries.filter(created_at__gt=timezone.now() - timedelta(hours=1))
    done = recent.aggregate(done=Sum("replacing"))["done"] or 0
    if done + len(failures) <= policy.most_per_hour:
        return ""
    return f"It would make {done + len(failures)} replacements within an hour, and the limit is {policy.most_per_hour}."
