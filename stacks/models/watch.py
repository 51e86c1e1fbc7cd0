"""How a stack is watched: how often it is checked, who hears of a failure or of new drift, and the outbox."""

from collections.abc import Iterable
from functools import cached_property

from django.db import models
from django.utils import timezone

from stacks.models import rows
from stacks.models.accounts.project import Project
from stacks.models.encrypted import EncryptedField
from stacks.models.ids import new_id
from stacks.models.operation import Operation
from stacks.models.stack import Stack

WEBHOOK = "webhook"  # the one receiver that is not an email address


class NoticeEvent(models.TextChoices):
    FAILURE = "failure"
    DRIFT = "drift"
    HEALED = "healed"
    NOT_HEALED = "not healed", "Not healed"
    ROLLOUT_STOPPED = "rollout stopped", "Rollout stopped"
    TEST = "test"


class DeliveryState(models.TextChoices):
    WAITING = "waiting"
    DELIVERED = "delivered"
    GIVEN_UP = "given up"


class WatchSettings(models.Model):
    check_minutes = models.PositiveIntegerField(null=True)
    webhook_url = EncryptedField(default=str)  # such an address is often a credential
    webhook_secret = EncryptedField(default=str)
    emails = models.JSONField(default=list)

    class Meta:
        abstract = True

    @property
    def defaults(self) -> "WatchSettings":
        """Where each setting that is empty here comes from."""
        return self

    @property
    def minutes(self) -> int | None:
        """The interval between checks that is in force."""
        return self.check_minutes or self.defaults.check_minutes

    @property
    def webhook(self) -> "WatchSettings":
        """The settings whose webhook and secret are in force."""
        return self if self.webhook_url else self.defaults

    @property
    def receivers(self) -> list[str]:
        return [WEBHOOK] * bool(self.webhook.webhook_url) + list(dict.fromkeys(self.emails or self.defaults.emails))


class ProjectWatch(WatchSettings):
    """The defaults for a project's stacks."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")


class Watch(WatchSettings):
    stack = models.OneToOneField(Stack, models.CASCADE, primary_key=True, related_name="watch")
    reported = models.JSONField(default=list)  # each `Finding` that the receivers were told of and that still stands
    last_delivery = models.TextField(blank=True)

    @cached_property
    def defaults(self) -> WatchSettings:
        return rows.get(ProjectWatch, self.stack.project_id) or ProjectWatch()


class DeliveryQuerySet(models.QuerySet["Delivery"]):
    def add(
        self, stack: Stack, operation: Operation | None, event: NoticeEvent, receivers: Iterable[str], summary: str = ""
    ) -> None:
        """Puts one notice in the outbox, with a delivery for each receiver."""
        notice = {"notice_id": new_id(), "stack": stack, "operation": operation, "event": event}
        notice |= {"condition": stack.condition, "trouble": stack.trouble, "summary": summary}
        self.bulk_create(self.model(receiver=receiver, **notice) for receiver in receivers)

    def waiting(self) -> "DeliveryQuerySet":
        return self.filter(state=DeliveryState.WAITING)

    def due(self) -> "DeliveryQuerySet":
        return self.waiting().filter(due_at__lte=timezone.now())


class Delivery(models.Model):
    """One notice on its way to one receiver. It holds no secret: a webhook's address is read at each try."""

    notice_id = models.CharField(max_length=36)
    stack = models.ForeignKey(Stack, models.CASCADE, related_name="deliveries")
    operation = models.ForeignKey(Operation, models.CASCADE, null=True, related_name="+")
    event = models.CharField(max_length=16, choices=NoticeEvent)
    condition = models.CharField(max_length=16)  # with `trouble`, the stack's verdict when the notice was made
    trouble = models.TextField(blank=True)
    summary = models.TextField(blank=True, default="")  # what it says, if not its operation's summary
    receiver = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    state = models.CharField(max_length=16, choices=DeliveryState, default=DeliveryState.WAITING)
    due_at = models.DateTimeField(default=timezone.now)  # of the next try
    tries = models.PositiveIntegerField(default=0)
    tried_at = models.DateTimeField(null=True)
    outcome = models.TextField(blank=True)  # of the last try

    objects = DeliveryQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["state", "due_at"], name="delivery_due")]
