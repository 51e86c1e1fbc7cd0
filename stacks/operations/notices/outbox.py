"""The stored deliveries: adding to them, and recording how each try went."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from stacks.engine.lifecycle.notices import CHECKS, notify, watch_with_receivers
from stacks.models import (
    WEBHOOK,
    Delivery,
    DeliveryState,
    NoticeEvent,
    Operation,
    ProjectWatch,
    Role,
    Stack,
    Watch,
    records_of,
)
from stacks.operations.access import Actor
from stacks.operations.errors import Absent, Conflict
from stacks.operations.stacks.locking import locked
from stacks.plan.findings import DRIFT

KEEP_TRYING = timedelta(days=1)
SHORTEST_PAUSE, LONGEST_PAUSE = timedelta(seconds=5), timedelta(minutes=10)
LONGEST_TRY = timedelta(minutes=1)  # after which a try counts as lost with its process


def deliveries_of(actor: Actor, stack: Stack) -> QuerySet[Delivery]:
    """Returns a stack's deliveries, the newest first. They name its receivers, which viewers may not know."""
    actor.require(Role.OPERATOR, stack)
    return stack.deliveries.order_by("-id")


def send_test(actor: Actor, stack: Stack) -> None:
    """Puts a test notice in the outbox, for each receiver that does not await one already."""
    with locked(actor, stack) as fresh:
        watch = watch_with_receivers(fresh)
        if not (watch and watch.receivers):
            raise Conflict(f"Stack {fresh.name} has no webhook and no email address to send a test to.")
        awaiting = _awaiting(fresh, NoticeEvent.TEST)
        Delivery.objects.add(
            fresh, fresh.operation, NoticeEvent.TEST, [r for r in watch.receivers if r not in awaiting]
        )


def send_again(actor: Actor, stack: Stack, delivery_id: int | None) -> None:
    """Makes a delivery that has not got through due at once. One that is over a day old gets this one try."""
    undelivered = deliveries_of(actor, stack).exclude(state=DeliveryState.DELIVERED)
    if delivery_id is None or not stack.deliveries.filter(id=delivery_id).exists():
        raise Absent("There is no such delivery.")
    undelivered.filter(id=delivery_id).update(state=DeliveryState.WAITING, due_at=timezone.now())


def follow_receivers(stack: Stack, watch: Watch, new: Sequence[str]) -> None:
    """Fits the outbox to a watch that was just saved. The caller holds the stack's row.

    The `new` receivers hear what the stack's last check found: now, or at the next check if anything happened since.
    """
    waiting = stack.deliveries.all().waiting()
    waiting.exclude(receiver__in=watch.receivers).update(state=DeliveryState.GIVEN_UP, outcome="was removed")
    waiting.filter(receiver__in=new).update(due_at=timezone.now())
    awaiting = _awaiting(stack, NoticeEvent.DRIFT)
    if uninformed := [receiver for receiver in new if receiver not in awaiting]:
        _forget_reported(stack.id)
        last = stack.operations.order_by("id").last()
        if last and last.kind in CHECKS and _found_drift(last):
            notify(stack, last, records_of(stack), only=uninformed)


def follow_defaults(defaults: ProjectWatch, *, new_webhook: bool, new_emails: bool) -> None:
    """Fits the outbox to a project's defaults that were just saved. New receivers hear what the next check finds."""
    waiting = Delivery.objects.waiting().filter(stack__project=defaults.project_id)
    awaited = set(waiting.values_list("stack", flat=True))
    for watch in Watch.objects.filter(stack__project=defaults.project_id):
        watch.defaults = defaults
        if watch.stack_id in awaited:
            removed = waiting.filter(stack=watch.stack_id).exclude(receiver__in=watch.receivers)
            removed.update(state=DeliveryState.GIVEN_UP, outcome="was removed")
        if watch.reported and ((new_webhook and not watch.webhook_url) or (new_emails and not watch.emails)):
            _forget_reported(watch.stack_id)


def deliver(operation_id: int) -> None:
    """The task that release 0.1.0 queued for a notice. It moves that notice to the outbox."""
    operation = Operation.objects.filter(id=operation_id).first()
    if operation and (watch := Watch.objects.filter(stack=operation.stack).first()):
        event = NoticeEvent.DRIFT if operation.kind in CHECKS and _found_drift(operation) else NoticeEvent.FAILURE
        Delivery.objects.add(operation.stack, operation, event, watch.receivers)


def claim(delivery_id: int) -> Delivery | None:
    """Takes a due delivery for one try, or returns None if another process has taken it."""
    row = Delivery.objects.filter(id=delivery_id)
    if not row.due().update(due_at=timezone.now() + LONGEST_TRY):
        return None
    if delivery := row.select_related("stack__project", "stack__watch", "operation").first():
        _ = delivery.stack.watch.defaults  # read here, as the try runs on a thread without the database
    return delivery


@transaction.atomic
def record_try(delivery: Delivery, outcome: str, *, delivered: bool) -> None:
    """Stores how a try went. The pause before the next is as long as the notice is old, within bounds."""
    now, row = timezone.now(), Delivery.objects.filter(id=delivery.id)
    age, is_test = now - delivery.created_at, delivery.event == NoticeEvent.TEST
    if delivered:
        row.update(state=DeliveryState.DELIVERED)
        backlog = Delivery.objects.waiting().filter(stack=delivery.stack_id, receiver=delivery.receiver)
        backlog.filter(tries__gt=0, due_at__gt=now + LONGEST_TRY).update(due_at=now)  # the receiver is back
    elif is_test or age > KEEP_TRYING:
        row.waiting().update(state=DeliveryState.GIVEN_UP)
        if not is_test:
            _forget_reported(delivery.stack_id)
    pause = min(max(age, SHORTEST_PAUSE), LONGEST_PAUSE)
    row.update(tries=F("tries") + 1, tried_at=now, outcome=outcome, due_at=now + pause)
    said = f"{now:%Y-%m-%d %H:%M} UTC: the {'webhook' if delivery.receiver == WEBHOOK else 'email'} {outcome}"
    Watch.objects.filter(stack=delivery.stack_id).update(last_delivery=said)


def _awaiting(stack: Stack, event: NoticeEvent) -> set[str]:
    return set(stack.deliveries.all().waiting().filter(event=event).values_list("receiver", flat=True))


def _found_drift(check: Operation) -> bool:
    return any(cause.kind in DRIFT for cause in check.causes)


def _forget_reported(stack_id: str) -> None:
    """Makes whatever the next check finds news again, for the sake of a receiver that has not heard it."""
    Watch.objects.filter(stack=stack_id).update(reported=[])
