"""A thing has one owner, among all the projects that share its tenant."""

from django.db.models import Q

from resources.registry import all_types
from stacks.models import Project, Stack, StoredRecord


def other_owner(project: Project, physical_id: str, implementation: str, *, beside: Stack | None = None) -> str:
    """A sentence that names who owns it; empty if nobody does."""
    same_tenant = Q(stack__project=project)
    if project.cloud_tenant:
        same_tenant |= Q(stack__project__cloud_tenant=project.cloud_tenant)
    rows = StoredRecord.objects.filter(same_tenant, physical_id=physical_id).select_related("stack")
    for row in rows.exclude(stack=beside) if beside else rows:
        if not row.record.external and _same_thing(row.implementation, implementation):
            ours = row.stack.project_id == project.id
            owner = f"{row.path} of stack {row.stack.name}" if ours else "a stack of another project"
            return f"{physical_id} belongs to {owner}."
    return ""


def _same_thing(one: str, other: str) -> bool:
    """An attachment goes by its volume's id without owning the volume; an EC2 instance is a Nova server."""
    kinds = [getattr(all_types().get(name), "kind", "") for name in (one, other)]
    return one == other or (bool(kinds[0]) and kinds[0] == kinds[1])
