"""A root stack. Nested stacks are records."""

from django.db import models
from django.db.models import Q

from stacks.models.accounts.project import Project
from stacks.models.encrypted import EncryptedField
from stacks.models.ids import new_id


class StackQuerySet(models.QuerySet["Stack"]):
    def live(self) -> "StackQuerySet":
        return self.filter(deleted_at=None)

    def brief(self) -> "StackQuerySet":
        """Defers the columns that grow with the template, for lists of stacks."""
        return self.defer("parameters", "outputs", "outline")

    def due(self, now: float) -> "StackQuerySet":
        """Returns the stacks that are due and that no worker holds."""
        return self.filter(due_at__lte=now, lease_until__lt=now)


class Stack(models.Model):
    id = models.CharField(primary_key=True, max_length=36, default=new_id)
    project = models.ForeignKey(Project, models.PROTECT, related_name="stacks")
    name = models.CharField(max_length=255)
    owner = models.CharField(max_length=255)  # for display only: no permission depends on it
    # In a project from Keystone, the credential of the member who last acted on it.
    delegation = models.ForeignKey("Delegation", models.SET_NULL, null=True, related_name="+")
    description = models.TextField(blank=True)
    tags = models.JSONField(default=list)
    timeout_minutes = models.PositiveIntegerField(null=True)
    auto_rollback = models.BooleanField(default=False)
    protected = models.JSONField(default=list)  # paths that may not be deleted or replaced; "" is the whole stack
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(null=True)
    deleted_at = models.DateTimeField(null=True)

    action = models.CharField(max_length=16, default="CREATE")
    status = models.CharField(max_length=16, default="IN_PROGRESS")
    reason = models.TextField(blank=True)
    suspended = models.BooleanField(default=False)
    version = models.BigIntegerField(default=0)  # rises with every change that a page could show

    # Its `Verdict`. `set_verdict` writes it, and `verdict_of` reads it.
    condition = models.CharField(max_length=16, default="unknown")
    trouble = models.TextField(blank=True)
    shown_status = models.CharField(max_length=32, default="CREATE_COMPLETE")

    revision = models.ForeignKey("Revision", models.SET_NULL, null=True, related_name="+")  # the last one asked for
    good = models.ForeignKey("Revision", models.SET_NULL, null=True, related_name="+")  # the last one reached
    operation = models.ForeignKey("Operation", models.SET_NULL, null=True, related_name="+")  # running, or last run
    # The change that left the stack between revisions. A check does not clear it.
    failure = models.ForeignKey("Operation", models.SET_NULL, null=True, related_name="+")

    parameters = EncryptedField(default=dict)  # those of `revision`, resolved
    outputs = EncryptedField(default=dict)  # name -> {"value", "description", "error"}
    outline = models.JSONField(default=list)  # [name, type] of each wanted top-level resource, in order

    # The lease. Times are seconds since the epoch.
    due_at = models.FloatField(null=True)  # when a worker should next process it; none when idle
    queued_at = models.FloatField(default=0)
    lease_until = models.FloatField(default=0)
    fence = models.BigIntegerField(default=0)
    wakeups = models.BigIntegerField(default=0)  # rises when something arrives that a waiting step should see

    objects = StackQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], condition=Q(deleted_at=None), name="one_stack_per_name")
        ]
        indexes = [
            models.Index(fields=["due_at"], name="stack_due"),
            models.Index(fields=["project", "deleted_at", "created_at"], name="stack_listing"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def busy(self) -> bool:
        return self.status == "IN_PROGRESS"

    @property
    def full_status(self) -> str:
        return f"{self.action}_{self.status}"
