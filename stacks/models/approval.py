"""Stored plans, and the rules that say which changes need one that a second person has approved."""

from typing import Any

from django.db import models
from django.db.models import Q

from stacks.models.accounts.project import Project
from stacks.models.encrypted import EncryptedField
from stacks.models.operation import Operation
from stacks.models.stack import Stack


class Approval(models.IntegerChoices):
    """Which changes need approval. Each includes those before it."""

    NONE = 0, "No change needs approval"
    DESTROY = 1, "Changes that destroy need approval"
    ALL = 2, "Every change needs approval"

    @property
    def word(self) -> str:
        """Its name in the API and in commands."""
        return self.name.lower()


APPROVALS = {approval.word: approval for approval in Approval}


class ApprovalRule(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="approval_rules")
    stack = models.OneToOneField(Stack, models.CASCADE, null=True, related_name="+")  # none for the project's own
    approval = models.PositiveSmallIntegerField(choices=Approval)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project"], condition=Q(stack=None), name="one_project_rule")]


class PlanKind(models.TextChoices):
    CREATE = "create"
    UPDATE = "update"
    REPAIR = "repair"  # any in the catalogue, and so also a rollback, a restore or a delete
    SUSPEND = "suspend"
    ABANDON = "abandon"
    DELETE_SNAPSHOT = "delete-snapshot"
    DELETE_LEFTOVER = "delete-leftover"
    RELAX = "relax"  # asks for approval of fewer changes


class PlanState(models.TextChoices):
    PROPOSED = "proposed"
    APPROVED = "approved"
    REJECTED = "rejected"
    APPLIED = "applied"


OPEN_PLANS = (PlanState.PROPOSED, PlanState.APPROVED)


class StoredPlan(models.Model):
    """A change with its preview, kept to be reviewed and applied later. Only its state and who set that ever change."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="plans")
    stack = models.ForeignKey(Stack, models.CASCADE, null=True, related_name="+")  # none if it is for no existing one
    stack_name = models.CharField(max_length=255, blank=True)
    kind = models.CharField(max_length=16, choices=PlanKind)
    title = models.TextField()
    wish: Any = EncryptedField()  # what was asked for, hidden parameters included
    shown: Any = EncryptedField()  # its preview, notes and edits, with secrets masked
    destroys = models.BooleanField()
    digest = models.CharField(max_length=64)  # of what it would do; it is applied only if that is still the same
    checksum = models.CharField(max_length=64, blank=True)  # as `anneal plan` prints it
    last_operation = models.BigIntegerField(default=0)  # the id of the stack's, when the plan was made
    revision = models.PositiveIntegerField(null=True)  # the number of the stack's, then

    author = models.CharField(max_length=255)
    person = models.CharField(max_length=255)  # the author's `Actor.person`
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    state = models.CharField(max_length=16, choices=PlanState, default=PlanState.PROPOSED)
    reviewer = models.CharField(max_length=255, blank=True)  # who approved or rejected it
    comment = models.TextField(blank=True)
    reviewed_at = models.DateTimeField(null=True)
    applier = models.CharField(max_length=255, blank=True)
    operation = models.ForeignKey(Operation, models.SET_NULL, null=True, related_name="+")  # the one that it started

    @property
    def is_open(self) -> bool:
        return self.state in OPEN_PLANS
