"""Saves the editor's draft for the person who is signed in. The page's half is `static/js/autosave.js`."""

from dataclasses import replace
from datetime import datetime
from enum import StrEnum

from django.http import HttpRequest

from stacks.models import Stack
from stacks.models.ids import new_id
from stacks.operations.access import Actor
from stacks.operations.stacks.saved_drafts import SavedElsewhere, Window, save_draft, saved_draft
from stacks.web.change.draft import Draft
from stacks.web.pages import asked, asked_number, user_of


class Saving(StrEnum):
    """How a page's draft stands to the saved one."""

    UNTOUCHED = "untouched"  # there is nothing to save
    RESUMED = "resumed"
    SAVED = "saved"
    ELSEWHERE = "elsewhere"  # another draft is saved, so this one is not
    SIGNED_OUT = "signed-out"
    FAILED = "failed"


class Autosave:
    """The saved draft, as the page that sent one request may change it."""

    def __init__(self, request: HttpRequest, actor: Actor, stack: Stack | None) -> None:
        self._owner = actor, user_of(request), stack
        page = asked(request, "window")[:36] or new_id()
        self.window = Window(page, asked_number(request, "edits") or 0, asked(request, "stamp"))
        self.state = Saving.UNTOUCHED
        self.saved_at: datetime | None = None

    def resume(self) -> Draft | None:
        """Return the saved draft, if there is one, without showing its hidden values again."""
        if not (saved := saved_draft(*self._owner)):
            return None
        self._follow(saved.stamp, Saving.RESUMED)
        self.saved_at = saved.saved_at
        return Draft.from_data(saved.contents)

    def recognise(self, draft: Draft) -> None:
        """Find out whether a draft that came from no editor page, such as a preview's, is the saved one."""
        if saved := saved_draft(*self._owner):
            same = saved.contents == draft.contents()
            self._follow(saved.stamp if same else "", Saving.SAVED if same else Saving.ELSEWHERE)

    def save(self, draft: Draft | None) -> None:
        """Save the draft, or without one delete the saved one, unless another window has changed that."""
        try:
            stamp = save_draft(*self._owner, draft.contents() if draft else None, self.window)
        except SavedElsewhere:
            self.state = Saving.ELSEWHERE
        else:
            self._follow(stamp, Saving.SAVED if draft else Saving.UNTOUCHED)

    def take_over(self) -> None:
        """Let the next save replace what another window has saved."""
        saved = saved_draft(*self._owner)
        self.window = Window(new_id(), stamp=saved.stamp if saved else "")

    def new_page(self) -> None:
        """Pass the draft on to the page that is being rendered, so that a late save from the old one is refused."""
        self.window = Window(new_id(), stamp=self.window.stamp)

    def _follow(self, stamp: str, state: Saving) -> None:
        self.window, self.state = replace(self.window, stamp=stamp), state
