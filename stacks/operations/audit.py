"""Audits what is not an operation on a stack. An operation is its own entry."""

from typing import Any

from stacks.models import AuditEntry, Project


def audit(
    by: str,
    project: Project | None,
    action: str,
    subject: str,
    *,
    reason: str = "",
    before: Any = None,
    after: Any = None,
) -> AuditEntry:
    return AuditEntry.objects.create(
        project=project, actor=by, action=action, subject=subject, reason=reason, before=before, after=after
    )
