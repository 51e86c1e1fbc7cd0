"""Sets up a stack's scheduled checks, and where its notices of failure or new drift are sent.

Stored schedules name `scheduled_check` by its dotted path, so it must stay in this module.
"""

import contextlib
import secrets
from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from stacks.models import WEBHOOK, Role, Stack, Watch
from stacks.operations.access import Actor
from stacks.operations.audit import audit
from stacks.operations.errors import BadRequest, Refusal
from stacks.operations.notices.outbox import follow_receivers
from stacks.operations.stacks.actions import check
from stacks.operations.stacks.locking import SCHEDULE, locked
from stacks.operations.templates.fetching import allowed_url
from stacks.worker.queue import check_schedule, remove_schedule, set_schedule

LONGEST_INTERVAL = 7 * 24 * 60  # minutes
MOST_EMAILS = 100


def watch_of(stack: Stack) -> Watch:
    """Returns the stack's watch, or an unsaved blank one. Show its webhook's address and secret only to operators."""
    return Watch.objects.filter(stack=stack).first() or Watch(stack=stack)


def set_watch(
    actor: Actor, stack: Stack, *, check_minutes: int | None, webhook_url: str = "", emails: Sequence[str] = ()
) -> Watch:
    with locked(actor, stack, Role.OPERATOR) as fresh:
        _check(check_minutes, webhook_url, emails)
        watch = watch_of(fresh)
        before = _summary(watch)
        watch.webhook_secret = (watch.webhook_secret or secrets.token_hex(32)) if webhook_url else ""
        kept = {*watch.emails, *[WEBHOOK] * (webhook_url == watch.webhook_url)}
        rescheduled = check_minutes != watch.check_minutes
        watch.check_minutes, watch.webhook_url, watch.emails = check_minutes, webhook_url, list(emails)
        watch.save()
        follow_receivers(fresh, watch, new=[receiver for receiver in watch.receivers if receiver not in kept])
        if rescheduled:
            _schedule(fresh, check_minutes)
        audit(actor.name, actor.project, "watch", fresh.name, before=before, after=_summary(watch))
        return watch


def scheduled_check(stack_id: str) -> None:
    """The scheduled task: starts a check of the stack, unless it is busy."""
    if not (stack := Stack.objects.live().select_related("project").filter(id=stack_id).first()):
        remove_schedule(check_schedule(stack_id))
        return
    with contextlib.suppress(Refusal):
        check(Actor(SCHEDULE, stack.project, Role.OPERATOR), stack)


def _check(minutes: int | None, webhook_url: str, emails: Sequence[str]) -> None:
    if minutes is not None and not 1 <= minutes <= LONGEST_INTERVAL:
        raise BadRequest(f"Checks are between 1 and {LONGEST_INTERVAL} minutes apart.")
    if webhook_url:
        allowed_url(webhook_url)
    check_emails(emails)


def check_emails(emails: Sequence[str]) -> None:
    if len(emails) > MOST_EMAILS:
        raise BadRequest(f"A stack's notices go to at most {MOST_EMAILS} email addresses.")
    for email in emails:
        try:
            validate_email(email)
        except ValidationError:
            raise BadRequest(f"{email} is not an email address.") from None


def _schedule(stack: Stack, minutes: int | None) -> None:
    if minutes:
        set_schedule(check_schedule(stack.id), f"{__name__}.{scheduled_check.__name__}", stack.id, minutes=minutes)
    else:
        remove_schedule(check_schedule(stack.id))


def _summary(watch: Watch) -> dict[str, object]:
    return {"check_minutes": watch.check_minutes, "webhook": bool(watch.webhook_url), "emails": watch.emails}
