"""Sums up a stack's records: how healthy it is, and whether it needs attention."""

from collections.abc import Iterable

from resources.contract import Health
from stacks.models import Stack
from stacks.plan.record import Record, State

WORST_FIRST = ("marked", Health.MISSING, Health.BROKEN, Health.DRIFTED, Health.UNKNOWN, Health.HEALTHY)
_RANK = {health: rank for rank, health in enumerate(WORST_FIRST)}


def assess(stack: Stack, records: Iterable[Record]) -> None:
    """Sets `health` and `trouble`."""
    things = [record for record in records if record.state is State.CURRENT and not record.container]
    worst = min(things, key=lambda record: _RANK[_health(record)], default=None)
    stack.health = str(_health(worst) if worst else Health.HEALTHY)
    if stack.failure:
        stack.trouble = stack.failure.summary
    elif worst and worst.unhealthy:
        others = sum(record.unhealthy for record in things) - 1
        mark = worst.marked if worst.marked.startswith("Marked") else f"Marked unhealthy: {worst.marked}"
        problem = mark if worst.marked else worst.problem or f"It is {worst.health}."
        stack.trouble = f"{worst.path}: {problem}" + (f" (and {others} more)" if others else "")
    else:
        stack.trouble = stack.reason if stack.status == "FAILED" and stack.health != Health.HEALTHY else ""


def _health(record: Record) -> str:
    return "marked" if record.marked else record.health
