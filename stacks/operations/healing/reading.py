"""Reads the log of healing."""

from django.db.models import QuerySet

from stacks.models import HealEntry, Outcome, Project, Stack
from stacks.plan.verdict import TROUBLED, Condition

_STATES: dict[str, str] = {Outcome.RUNNING: "healing", Outcome.SUCCEEDED: "healed"}


def log_of(project: Project, stack: Stack | None = None) -> QuerySet[HealEntry]:
    """Return the entries of a project, or of one of its stacks, the newest first."""
    entries = stack.heal_entries.all() if stack else HealEntry.objects.filter(stack__project=project)
    shown = "result", "summary", "standing", "created_at", "stack__name", "operation__outcome", "operation__summary"
    return entries.select_related("stack", "operation").only(*shown).order_by("-id")


def standing_in(entries: QuerySet[HealEntry]) -> QuerySet[HealEntry]:
    """Return the entries that say why a stack is not healed, as long as nobody has mended or deleted it."""
    return entries.exclude(standing="").filter(stack__condition__in=(*TROUBLED, Condition.UNKNOWN))


def state_of(entry: HealEntry) -> str:
    """Return healing, healed, failed, superseded, left or stopped."""
    return _STATES.get(entry.operation.outcome, entry.operation.outcome) if entry.operation else entry.result


def text_of(entry: HealEntry) -> str:
    """Return what was done, once a heal has ended, and otherwise what was decided."""
    return (entry.operation.summary if entry.operation else "") or entry.summary
