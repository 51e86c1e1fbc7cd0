"""Who owns a thing and who uses it, among all the stacks that share its tenant and region."""

from collections.abc import Collection

from django.db.models import Q, QuerySet

from resources.registry import all_types
from stacks.engine.runtime.clouds import region_of
from stacks.engine.state.declarations import declaration_of
from stacks.models import Leftover, Project, Stack, StoredRecord
from stacks.models.mention import digest
from stacks.plan.record import Record
from stacks.plan.relations import shared_keys

KEYS_PER_QUERY = 400


def owners_of(
    project: Project, physical_ids: Collection[str], beside: Stack | None = None, *, handed_over: bool = False
) -> list[StoredRecord]:
    """Return the records that own something with one of these ids, outside the stack `beside`.

    With `handed_over`, also those whose stack has begun to let go, and may yet take the thing back.
    """
    rows = _rows(project, beside, Q(physical_id__in=physical_ids))
    return [row for row in rows if not row.record.external or (handed_over and row.record.handed_over)]


def users_of(project: Project, keys: Collection[str], beside: Stack | None = None) -> dict[str, list[StoredRecord]]:
    """Return, for each id or claim's key, the records that name it in a property or as their external_id."""
    users: dict[str, list[StoredRecord]] = {key: [] for key in keys}
    asked = list(users)
    for some in (asked[start : start + KEYS_PER_QUERY] for start in range(0, len(asked), KEYS_PER_QUERY)):
        mentioning = Q(mentions__key__in=[digest(key) for key in some])
        for row in {row.id: row for row in _rows(project, beside, mentioning)}.values():
            for key in shared_keys(declaration_of(row.record), row.record).intersection(some):
                users[key].append(row)
    return users


def has_stacks(tenant: str) -> bool:
    """True if a stack of any project lives in this tenant."""
    living_there = Q(project__cloud_tenant=tenant) | Q(project_id=tenant, project__cloud_tenant="")
    return bool(tenant) and Stack.objects.live().filter(living_there).exists()


def other_owner(project: Project, physical_id: str, implementation: str, *, beside: Stack | None = None) -> str:
    """Return a sentence that names who owns the thing; empty if nobody does."""
    for row in owners_of(project, [physical_id], beside):
        if row.implementation in alike(implementation):
            return f"{physical_id} belongs to {name_of(row, project)}."
    return ""


def name_of(row: StoredRecord, project: Project) -> str:
    """Return how a sentence names a record to a member of `project`."""
    ours = row.stack.project_id == project.id
    return f"{row.path} of stack {row.stack.name}" if ours else "a stack of another project"


def listed_leftovers(project_id: str, record: Record) -> QuerySet[Leftover]:
    """Return the leftovers that are this record's thing."""
    names = alike(record.implementation)
    return Leftover.objects.filter(project_id=project_id, physical_id=record.physical_id, implementation__in=names)


def alike(implementation: str) -> set[str]:
    """Return the implementations under which one id is one thing: an EC2 instance is a Nova server.

    An attachment goes by its volume's id, and is not the volume.
    """
    types = all_types()
    kind = getattr(types.get(implementation), "kind", "")
    return {implementation, *(name for name in types if kind and getattr(types[name], "kind", "") == kind)}


def _rows(project: Project, beside: Stack | None, which: Q) -> list[StoredRecord]:
    same_tenant = Q(stack__project=project)
    if project.cloud_tenant:
        same_tenant |= Q(stack__project__cloud_tenant=project.cloud_tenant)
    rows = StoredRecord.objects.filter(same_tenant, which).exclude(stack_id=beside.id if beside else "")
    region = region_of(project)  # a project that names none uses its cloud's only one
    return [row for row in rows if not region or region_of(row.stack.project) in (region, "")]
