"""A cloud's admin acting on the stack of a project that they have not signed in to."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.utils import timezone

from stacks.engine.runtime.clouds import NEXT_MEMBER, caller_for, calling_as
from stacks.models import Stack
from stacks.operations.access import Actor
from stacks.operations.audit import audit
from stacks.operations.errors import Conflict

LOOK, ACT = "look as cloud admin", "act as cloud admin"  # in the audit log
ONE_LOOK = timedelta(hours=1)  # clients and pages poll, so one entry stands for this long
ONE_ACT = timedelta(minutes=1)  # the same for a request that `repeats`


@contextmanager
def as_cloud_admin(actor: Actor, stack: Stack, request: str, *, looking: bool, repeats: bool) -> Iterator[None]:
    """Audit a request, and serve it in this block on the credential that the stack already has.

    The admin's own is for another project. Whatever was made with it would be made there, and whatever it did not
    find there would be taken for gone. A request that `repeats` changes no stack, and may be sent again and again.
    """
    with calling_as(None):
        caller = caller_for(stack)
    if stack.project.in_keystone and caller is None and not looking:
        raise Conflict(f"Stack {stack.name} has no credential of its project to run on. {NEXT_MEMBER}")
    _audit(actor, stack, request, looking=looking, repeats=repeats)
    with calling_as(caller):
        yield


def _audit(actor: Actor, stack: Stack, request: str, *, looking: bool, repeats: bool) -> None:
    action, subject, about = LOOK if looking else ACT, f"{stack.name} ({stack.id})", {"request": request[:1000]}
    since = timezone.now() - (ONE_LOOK if looking else ONE_ACT)
    recent = stack.project.audit_entries.filter(actor=actor.name, action=action, subject=subject, created_at__gt=since)
    if not any(looking or (repeats and earlier == about) for earlier in recent.values_list("after", flat=True)):
        audit(actor.name, stack.project, action, subject, after=about)
