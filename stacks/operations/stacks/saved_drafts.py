"""Keeps one draft for each person and stack. One window never saves over another's work unless it is told to."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from stacks.models import Role, SavedDraft, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import Conflict


class SavedElsewhere(Conflict):
    """The saved draft has work that the window has not seen."""


@dataclass(frozen=True)
class Window:
    """One editor page in a browser."""

    id: str
    edits: int = 0  # rises as the person types, which puts saves that overtake each other in order
    stamp: str = ""  # of the saved draft that the page has seen


def saved_draft(actor: Actor, user: User, stack: Stack | None) -> SavedDraft | None:
    """Return the user's draft of a stack, or without one their draft of a new stack."""
    actor.require(Role.OPERATOR, stack)
    return SavedDraft.objects.filter(user=user, project=actor.project, stack=stack).first()


@transaction.atomic
def save_draft(actor: Actor, user: User, stack: Stack | None, contents: dict[str, Any] | None, window: Window) -> str:
    """Save a draft and return its stamp, or without contents delete it. Raises `SavedElsewhere`."""
    User.objects.select_for_update(no_key=True).get(pk=user.pk)  # the draft may have no row to lock yet
    saved = saved_draft(actor, user, stack)
    if saved and saved.window != window.id and saved.contents == contents:
        return saved.stamp
    if saved and not (saved.edits <= window.edits if saved.window == window.id else saved.stamp == window.stamp):
        raise SavedElsewhere("Your draft was changed in another window.")
    if contents is None:
        if saved:
            saved.delete()
        return ""
    saved = saved or SavedDraft(user=user, project=actor.project, stack=stack)
    saved.contents, saved.window, saved.edits = contents, window.id, window.edits
    saved.save()
    return saved.stamp
