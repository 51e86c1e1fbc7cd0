"""A stack's events, in the order in which they happened. Secrets are scrubbed from a reason before it is stored."""

from datetime import UTC, datetime
from typing import NamedTuple

from django.db import models

from stacks.models import rows
from stacks.models.stack import Stack
from stacks.plan.paths import parent_of


class EventData(NamedTuple):
    """An event that is not stored yet. An empty path means the stack itself."""

    at: float
    path: str
    action: str
    status: str
    reason: str
    type_name: str = "OS::Heat::Stack"
    physical_id: str = ""
    container: bool = False


class EventQuerySet(models.QuerySet["Event"]):
    def store(self, stack_id: str, operation_id: int | None, events: list[EventData]) -> None:
        stored = [(stack_id, operation_id, parent_of(event.path), *event) for event in events]
        rows.insert_many(Event, ("stack_id", "operation_id", "parent", *EventData._fields), stored)


class Event(models.Model):
    stack = models.ForeignKey(Stack, models.CASCADE, related_name="events")
    operation = models.ForeignKey("Operation", models.CASCADE, null=True, related_name="events")
    at = models.FloatField()
    path = models.TextField()
    parent = models.TextField()
    action = models.CharField(max_length=16)
    status = models.CharField(max_length=16)
    reason = models.TextField()
    type_name = models.TextField()
    physical_id = models.TextField()
    container = models.BooleanField()

    objects = EventQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["stack", "path"], name="event_place")]

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp(self.at, UTC)
