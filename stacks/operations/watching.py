"""Sets up scheduled checks, and where notices are sent: for a stack, or as the defaults of a project.

Stored schedules name `scheduled_check` and `scheduled_checks` by their dotted paths, so they must stay in this module.
"""

import contextlib
import secrets
from collections.abc import Callable, Sequence

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from stacks.engine.state.job import parents_of
from stacks.models import WEBHOOK, OperationKind, Project, ProjectWatch, Role, Stack, Watch
from stacks.models.watch import WatchSettings
from stacks.operations.access import Actor
from stacks.operations.audit import audit
from stacks.operations.errors import BadRequest, Refusal
from stacks.operations.notices.outbox import follow_defaults, follow_receivers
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
        before, rescheduled = _summary(watch), check_minutes != watch.check_minutes
        new = _change(watch, check_minutes, webhook_url, emails)
        follow_receivers(fresh, watch, new)
        if rescheduled:
            _schedule(scheduled_check, fresh.id, check_minutes)
        audit(actor.name, actor.project, "watch", fresh.name, before=before, after=_summary(watch))
        return watch


def defaults_of(project: Project) -> ProjectWatch:
    """Returns what applies where a stack sets nothing. Show its webhook's address and secret only to admins."""
    return ProjectWatch.objects.filter(project=project).first() or ProjectWatch(project=project)


@transaction.atomic
def set_defaults(
    actor: Actor, *, check_minutes: int | None, webhook_url: str = "", emails: Sequence[str] = ()
) -> ProjectWatch:
    actor.require(Role.ADMIN)
    _check(check_minutes, webhook_url, emails)
    Project.objects.select_for_update(no_key=True).filter(id=actor.project.id).first()
    watch = defaults_of(actor.project)
    before, rescheduled = _summary(watch), check_minutes != watch.check_minutes
    new = _change(watch, check_minutes, webhook_url, emails)
    follow_defaults(watch, new_webhook=WEBHOOK in new, new_emails=bool(set(new) - {WEBHOOK}))
    if rescheduled:
        _schedule(scheduled_checks, actor.project.id, check_minutes)
    audit(actor.name, actor.project, "watch project", actor.project.name, before=before, after=_summary(watch))
    return watch


def scheduled_check(stack_id: str) -> None:
    """The scheduled task: starts a check of the stack, unless it is busy or its parent is being changed."""
    if not (stack := Stack.objects.live().select_related("project").filter(id=stack_id).first()):
        remove_schedule(check_schedule(stack_id))
        return
    if any(_is_changing(parent.stack) for parent in parents_of(stack)):
        return  # the parent would take the check's outcome for that of its change
    with contextlib.suppress(Refusal):
        check(Actor(SCHEDULE, stack.project, Role.OPERATOR), stack)


def scheduled_checks(project_id: str) -> None:
    """The scheduled task of a project: starts a check of each idle stack that has no interval of its own."""
    if not Project.objects.filter(id=project_id).exists():
        remove_schedule(check_schedule(project_id))
    stacks = Stack.objects.live().filter(project=project_id, watch__check_minutes=None)
    for stack_id in list(stacks.values_list("id", flat=True)):
        scheduled_check(stack_id)


def _is_changing(stack: Stack) -> bool:
    return bool(stack.busy and stack.operation and stack.operation.kind != OperationKind.CHECK)


def _change(watch: WatchSettings, minutes: int | None, webhook_url: str, emails: Sequence[str]) -> list[str]:
    """Saves new settings, and returns the receivers that are new."""
    known, old_url = set(watch.receivers), watch.webhook.webhook_url
    watch.webhook_secret = (watch.webhook_secret or secrets.token_hex(32)) if webhook_url else ""
    watch.check_minutes, watch.webhook_url, watch.emails = minutes, webhook_url, list(emails)
    watch.save()
    if watch.webhook.webhook_url != old_url:
        known.discard(WEBHOOK)
    return [receiver for receiver in watch.receivers if receiver not in known]


def _check(minutes: int | None, webhook_url: str, emails: Sequence[str]) -> None:
    if minutes is not None and not 1 <= minutes <= LONGEST_INTERVAL:
        raise BadRequest(f"Checks are between 1 and {LONGEST_INTERVAL} minutes apart.")
    if webhook_url:
        allowed_url(webhook_url)
    check_emails(emails)


def check_emails(emails: Sequence[str]) -> None:
    if len(emails) > MOST_EMAILS:
        raise BadRequest(f"Notices go to at most {MOST_EMAILS} email addresses.")
    for email in emails:
        try:
            validate_email(email)
        except ValidationError:
            raise BadRequest(f"{email} is not an email address.") from None


def _schedule(task: Callable[[str], None], subject_id: str, minutes: int | None) -> None:
    if minutes:
        set_schedule(check_schedule(subject_id), f"{__name__}.{task.__name__}", subject_id, minutes=minutes)
    else:
        remove_schedule(check_schedule(subject_id))


def _summary(watch: WatchSettings) -> dict[str, object]:
    return {"check_minutes": watch.check_minutes, "webhook": bool(watch.webhook_url), "emails": watch.emails}
