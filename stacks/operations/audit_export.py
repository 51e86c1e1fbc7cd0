"""Reads the audit log of the whole installation from a cursor. The caller checks who may."""

import heapq
from itertools import islice
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet

from stacks.models import AuditEntry, AuditLine, Operation, Outcome, Project

LARGEST_PAGE = 1000
NUMBERED_AT_ONCE = 5000
_UNREAD = (
    *(f"operation__{name}" for name in ("audit", "notes", "allowed", "cause_data", "skipped")),
    *(f"operation__stack__{name}" for name in ("parameters", "outputs", "outline", "project__cloud")),
    "entry__project__cloud",
)

Line = dict[str, Any]


def lines_after(cursor: int, limit: int = LARGEST_PAGE) -> list[Line]:
    """Returns the next lines. Fewer than `limit` come only if there are no more for now."""
    later = AuditLine.objects.filter(id__gt=cursor).order_by("id")
    if later[:limit].count() < limit:
        _number_what_has_ended()
    rows = later.select_related("operation__stack__project", "entry__project").defer(*_UNREAD)[:limit]
    return [{"cursor": row.id, **(_of_entry(row.entry) if row.entry else _of_operation(row.operation))} for row in rows]


def _number_what_has_ended() -> None:
    """Gives lines to the oldest that have none. They are sought first, so that the database is locked only briefly."""
    operations = Operation.objects.filter(audit_line=None, ended_at__isnull=False)
    entries = AuditEntry.objects.filter(audit_line=None).exclude(outcome=Outcome.RUNNING)
    oldest = heapq.merge(_oldest(operations, "ended_at", "operation_id"), _oldest(entries, "created_at", "entry_id"))
    if not (found := [(column, key) for _, column, key in islice(oldest, NUMBERED_AT_ONCE)]):
        return
    with transaction.atomic():
        if connection.vendor == "postgresql":  # so that lines are committed in their order, as SQLite always does
            with connection.cursor() as cursor:
                cursor.execute(f"LOCK TABLE {AuditLine._meta.db_table} IN EXCLUSIVE MODE")
        still: set[tuple[str, int]] = set()
        for column, rows in (("operation_id", operations), ("entry_id", entries)):
            keys = [key for of, key in found if of == column]
            still.update((column, key) for key in rows.filter(id__in=keys).values_list("id", flat=True))
        AuditLine.objects.bulk_create(AuditLine(**{column: key}) for column, key in found if (column, key) in still)


def _oldest(rows: QuerySet[Any], time: str, column: str) -> list[tuple[Any, str, int]]:
    return [(at, column, key) for at, key in rows.order_by(time, "id").values_list(time, "id")[:NUMBERED_AT_ONCE]]


def _of_operation(operation: Operation | None) -> Line:
    assert operation
    assert operation.ended_at
    stack = operation.stack
    return _shared("operation", operation, stack.project) | {
        "action": operation.kind,
        "subject": stack.name,
        "stack_id": stack.id,
        "ended_at": operation.ended_at.isoformat(),
    }


def _of_entry(entry: AuditEntry) -> Line:
    own = {name: getattr(entry, name) for name in ("action", "subject", "before", "after")}
    return _shared("entry", entry, entry.project) | own


def _shared(kind: str, row: Operation | AuditEntry, project: Project | None) -> Line:
    return {
        "type": kind,
        "id": row.id,
        "created_at": row.created_at.isoformat(),
        "project": project and {"id": project.id, "name": project.name},
        **{name: getattr(row, name) for name in ("actor", "reason", "outcome", "summary")},
    }
