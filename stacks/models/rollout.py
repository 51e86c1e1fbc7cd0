"""A rollout, which takes one change to many stacks, and its target for each of them."""

from typing import Any

from django.db import models
from django.db.models import Q

from stacks.models.encrypted import EncryptedField
from stacks.models.operation import Operation
from stacks.models.revision import Revision
from stacks.models.stack import Stack


class RolloutState(models.TextChoices):
    PREVIEWING = "previewing"
    READY = "ready"  # its previews wait to be confirmed
    RUNNING = "running"
    PAUSED = "paused"
    STOPPED = "stopped"  # by failures
    FINISHED = "finished"  # no stack waits or runs; some may have failed
    CANCELLED = "cancelled"
    SUPERSEDED = "superseded"  # its rollback has started


class TargetState(models.TextChoices):
    PREVIEWING = "previewing"
    WAITING = "waiting"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    SKIPPED = "skipped"  # the change cannot be made there, or the stack moved on after its preview
    UNCHANGED = "unchanged"  # there was nothing to do


class RolloutQuerySet(models.QuerySet["Rollout"]):
    def active(self) -> "RolloutQuerySet":
        """Returns the rollouts that have previews to make, stacks to start, or outcomes to collect."""
        running = RolloutTarget.objects.filter(state=TargetState.RUNNING).values("rollout_id")
        return self.filter(Q(state__in=(RolloutState.PREVIEWING, RolloutState.RUNNING)) | Q(id__in=running))


class Rollout(models.Model):
    author = models.CharField(max_length=255)
    person = models.CharField(max_length=255)  # the author's `Actor.person`
    change: Any = EncryptedField()  # a `Change`, hidden parameters included
    title = models.TextField()  # the change in words; never a secret
    undoes = models.ForeignKey("self", models.CASCADE, null=True, related_name="rollbacks")

    state = models.CharField(max_length=16, choices=RolloutState, default=RolloutState.PREVIEWING, db_index=True)
    note = models.TextField(blank=True)  # why it is in that state
    actor = models.CharField(max_length=255)  # on whose rights it goes on: who last previewed, started or resumed it
    reason = models.TextField(blank=True)

    canary = models.PositiveIntegerField(default=1)
    batch_size = models.PositiveIntegerField(default=10)
    stop_after = models.PositiveIntegerField(default=1)
    failures = models.PositiveIntegerField(default=0)  # since it was last started or resumed

    version = models.BigIntegerField(default=0)  # rises with every change that its page could show
    claimed_until = models.FloatField(default=0)  # by a runner, in seconds since the epoch
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    objects = RolloutQuerySet.as_manager()

    def __str__(self) -> str:
        return f"rollout {self.id}"


class RolloutTarget(models.Model):
    rollout = models.ForeignKey(Rollout, models.CASCADE, related_name="targets")
    stack = models.ForeignKey(Stack, models.CASCADE, related_name="+")
    state = models.CharField(max_length=16, choices=TargetState, default=TargetState.PREVIEWING, db_index=True)
    note = models.TextField(blank=True)  # why it failed, was skipped, is unchanged or is held up
    batch = models.PositiveIntegerField(null=True)  # counted from 1, once its turn has come

    # The rights of the rollout's actor in the stack's project.
    role = models.PositiveSmallIntegerField()
    delegation = models.ForeignKey("Delegation", models.SET_NULL, null=True, related_name="+")

    # Its preview.
    seen = models.BigIntegerField(default=0)  # the id of the stack's last operation by then
    plan: Any = EncryptedField(null=True)  # a `TargetPlan`
    checksum = models.CharField(max_length=64, blank=True)
    likeness = models.CharField(max_length=64, blank=True)  # equal for plans that differ only in ids and stack names
    losses = models.JSONField(default=list)  # [impact, path, detail] of each
    destroys = models.BooleanField(default=False)  # as the approval rule counts it
    approver = models.CharField(max_length=255, blank=True)  # the second person who approved this very preview

    # What it did.
    operation = models.ForeignKey(Operation, models.SET_NULL, null=True, related_name="+")
    before = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="+")  # where a rollback goes
    after = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="+")  # the one that it asked for

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rollout", "stack"], name="one_target_per_stack")]
