"""Refuses to take what another stack owns."""

from stacks.engine.state.owners import other_owner
from stacks.models import Project, Stack, StoredRecord
from stacks.operations.errors import Conflict


def require_unowned(project: Project, physical_id: str, implementation: str, *, beside: Stack | None = None) -> None:
    if owned := other_owner(project, physical_id, implementation, beside=beside):
        raise Conflict(owned)


def require_unheld(stack: Stack, physical_ids: list[str]) -> None:
    """No other stack owns anything, of whatever type, with one of these ids."""
    held = StoredRecord.objects.filter(physical_id__in=physical_ids).exclude(stack=stack)
    for physical_id, implementation in held.values_list("physical_id", "implementation"):
        require_unowned(stack.project, physical_id, implementation, beside=stack)
