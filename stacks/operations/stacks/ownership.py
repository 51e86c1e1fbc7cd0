"""Refuses to take what another stack owns."""

from django.db.models import Q

from stacks.engine.actions.adopt import ADOPT
from stacks.engine.state.owners import other_owner
from stacks.models import Operation, OperationKind, Outcome, Project, Stack, StoredRecord
from stacks.operations.errors import Conflict


def reserve(project: Project, ids: set[str]) -> None:
    """Make this the only request that takes things over in the project's tenant, until its transaction ends.

    It refuses ids that a running adoption is to take, since that has no records until a worker takes it up.
    """
    sharing = Q(cloud_tenant=project.cloud_tenant) if project.cloud_tenant else Q(id=project.id)
    projects = list(Project.objects.select_for_update(no_key=True).filter(sharing).order_by("id").only("id"))
    running = Operation.objects.filter(stack__project__in=projects, kind=OperationKind.ADOPT, outcome=Outcome.RUNNING)
    for other in running.select_related("stack"):
        if any(ids & {seed["physical_id"], seed.get("id")} for seed in other.audit[ADOPT].values()):
            who = f"Stack {other.stack.name}" if other.stack.project_id == project.id else "A stack of another project"
            raise Conflict(f"{who} is adopting some of these resources.")


def require_unowned(project: Project, physical_id: str, implementation: str, *, beside: Stack | None = None) -> None:
    if owned := other_owner(project, physical_id, implementation, beside=beside):
        raise Conflict(owned)


def require_unheld(stack: Stack, physical_ids: list[str]) -> None:
    """Refuse if another stack owns anything, of whatever type, with one of these ids."""
    held = StoredRecord.objects.filter(physical_id__in=physical_ids).exclude(stack=stack)
    for physical_id, implementation in held.values_list("physical_id", "implementation"):
        require_unowned(stack.project, physical_id, implementation, beside=stack)
