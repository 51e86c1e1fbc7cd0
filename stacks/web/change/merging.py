"""The page that shows what somebody else changed under a draft, and asks how to merge it."""

from dataclasses import replace
from typing import Any

from django.http import HttpRequest

from stacks.hot import Source
from stacks.models import Stack
from stacks.operations.access import Actor
from stacks.operations.stacks.differences import file_differences, setting_differences
from stacks.operations.stacks.reading import Reading, numbered
from stacks.web.change.draft import Draft
from stacks.web.change.merge import Merge, MergeConflict
from stacks.web.change.origin import Origin
from stacks.web.pages import asked

CHANGED_AGAIN = "The stack changed again while you were choosing, so nothing was merged. This is all that has changed."
UNANSWERED = "Choose what to keep in each conflict."


class MergePage:
    def __init__(self, request: HttpRequest, actor: Actor, stack: Stack, draft: Draft, base: Source) -> None:
        assert draft.origin
        self._actor, self._stack, self._draft, self._origin = actor, stack, draft, draft.origin
        self._now, wish = Origin.of(stack), asked(request, "do")
        self._decided = wish in ("merge", "overrule")
        self._current = self._decided and Origin.from_json(asked(request, "theirs")) == self._now
        answers = {n: asked(request, f"conflict-{n}") for n in range(len(request.POST)) if self._current}
        self.theirs = numbered(stack, self._now.revision).source()
        overrule = self._current and wish == "overrule"
        self._merge = Merge(draft, base, self.theirs, self._now, answers, overrule=overrule)

    def merged(self) -> Draft | None:
        """Return the merged draft, if the request has answered every question about the stack as it is now."""
        return self._merge.draft if self._current and all(c.chosen for c in self._merge.conflicts) else None

    def context(self) -> dict[str, Any]:
        was, now = self._origin, self._now
        before, after = (Reading(self._actor, numbered(self._stack, side.revision)) for side in (was, now))
        options = [
            ("Tags", was.tags, now.tags),
            ("Timeout", was.timeout, now.timeout),
            ("Roll back by itself", *("Yes" if side.auto_rollback else "No" for side in (was, now))),
        ]
        conflicts = [_scrubbed(_scrubbed(conflict, before), after) for conflict in self._merge.conflicts]
        return {
            "news": was.news(self._stack),
            "theirs": now,
            "files": file_differences(before, after),
            "settings": setting_differences(before, after),
            "options": [(name, old or None, new or None) for name, old, new in options if old != new],
            "conflicts": conflicts,
            "objection": "" if not self._decided else UNANSWERED if self._current else CHANGED_AGAIN,
            "encrypted": self._draft.encrypted(),
        }


def _scrubbed(conflict: MergeConflict, reading: Reading) -> MergeConflict:
    mine, theirs, above = reading.scrubbed([conflict.mine, conflict.theirs, conflict.above])
    return replace(conflict, mine=mine, theirs=theirs, above=above)
