"""The order in which the audit log is exported."""

from django.db import models

from stacks.models.accounts.audit import AuditEntry
from stacks.models.operation import Operation


class AuditLine(models.Model):
    """Gives an operation or an audit entry its place in the export, once it has ended. Its id is the cursor.

    Their own ids and times would not do, as transactions commit in another order and a reader would pass some by.
    """

    operation = models.OneToOneField(Operation, models.CASCADE, null=True, related_name="audit_line")
    entry = models.OneToOneField(AuditEntry, models.CASCADE, null=True, related_name="audit_line")
