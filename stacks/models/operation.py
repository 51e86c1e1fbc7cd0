"""One run toward a revision, or one check, repair or other action. Together they are the audit log."""

from typing import Any

from django.db import models

from stacks.models.encrypted import EncryptedField
from stacks.models.revision import Revision
from stacks.models.stack import Stack
from stacks.plan.cause import Cause


class OperationKind(models.TextChoices):
    CREATE = "create"
    UPDATE = "update"
    ROLLBACK = "rollback"
    DELETE = "delete"
    SCALE = "scale"
    HEAL = "heal"
    RESTORE = "restore"
    ADOPT = "adopt"
    CHECK = "check"
    RECOVER = "recover", "Force-recover"
    CANCEL = "cancel"
    SUSPEND = "suspend"
    RESUME = "resume"
    SNAPSHOT = "snapshot"
    DROP_SNAPSHOT = "drop snapshot", "Delete snapshot"
    REPAIR = "repair"  # only edits records, so it needs no worker


# The kinds that move a stack toward a revision, or toward nothing.
CHANGES = frozenset(
    {
        OperationKind.CREATE,
        OperationKind.UPDATE,
        OperationKind.ROLLBACK,
        OperationKind.DELETE,
        OperationKind.SCALE,
        OperationKind.HEAL,
        OperationKind.RESTORE,
        OperationKind.ADOPT,
    }
)

HELD_ROLLBACK = "held rollback"  # a key in an operation's audit

_ACTIONS: dict[str, str] = {
    OperationKind.SCALE: "UPDATE",
    OperationKind.HEAL: "UPDATE",
    OperationKind.RECOVER: "CHECK",
    OperationKind.DROP_SNAPSHOT: "SNAPSHOT",
}


def action_of(kind: str) -> str:
    """Return Heat's word for a kind of operation, which its clients expect."""
    return _ACTIONS.get(kind, kind.upper())


class Outcome(models.TextChoices):
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    SUPERSEDED = "superseded"


class Operation(models.Model):
    stack = models.ForeignKey(Stack, models.CASCADE, related_name="operations")
    kind = models.CharField(max_length=16, choices=OperationKind)
    actor = models.CharField(max_length=255)
    reason = models.TextField(blank=True)  # as the person who asked for it gave it
    revision = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="operations")
    after = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")  # what it rolls back or cancels

    converge = models.BooleanField(default=False)  # look at everything before deciding
    rollback_on_failure = models.BooleanField(default=False)
    allowed = models.JSONField(null=True)  # `Preview.allows` of the confirmed preview; none if there was none
    snapshot_id = models.CharField(max_length=36, blank=True)

    outcome = models.CharField(max_length=16, choices=Outcome, default=Outcome.RUNNING)
    summary = models.TextField(blank=True)
    cause_data = models.JSONField(default=list)
    skipped = models.JSONField(default=list)  # the paths that only waited for a cause
    notes = models.JSONField(default=dict)  # the engine's `Checkpoint`
    audit: Any = EncryptedField(null=True)  # for a repair: its name, and the records before and after

    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True, db_index=True)

    @property
    def original(self) -> "Operation":
        """Returns the operation that started a chain of rollbacks and cancels."""
        return self.after.original if self.after else self

    @property
    def holds_rollback(self) -> bool:
        """True for a change, and for its rollback, if that may destroy only what the change made or was allowed to."""
        return HELD_ROLLBACK in (self.audit or {})

    def hold_rollback(self) -> None:
        self.audit = {**(self.audit or {}), HELD_ROLLBACK: True}

    @property
    def causes(self) -> list[Cause]:
        return [Cause.from_data(data) for data in self.cause_data]
