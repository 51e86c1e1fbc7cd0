"""Groups stacks by what went wrong with them, so that one outage shows as one cause."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import QuerySet

from stacks.models import Stack
from stacks.operations.stacks.verdicts import verdict_of

ELIDED = "…"
VERDICT_COLUMNS = ("action", "status", "shown_status", "condition", "trouble", "due_at", "lease_until")
_ID = re.compile(r"\b(req-)?[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\b")
_RANDOM_END = re.compile(r"-[0-9a-f]{12}\b")
# An IPv4 or IPv6 address, or the rest of a name that began with the stack's.
_OWN_WORD = re.compile(r"…-[\w-]+|\b\d{1,3}(\.\d{1,3}){3}\b(/\d+)?|\b[0-9a-f]{1,4}(:[0-9a-f]{0,4}){3,7}(/\d+)?")
# What a summary or a verdict says before the cause itself: the action, the resource's path and its line.
_WHERE = re.compile(r"Stack \w+ failed: |(Resource \w+ failed: )?[^\s:]+( \(\S+:\d+\))?: ")
_AFTERWORD = re.compile(r" \(and \d+ more\).*| It followed this: .*", re.DOTALL)


@dataclass(frozen=True)
class CauseGroup:
    text: str
    stacks: list[Stack]

    @property
    def key(self) -> str:
        """Names the cause in an address or a command."""
        return hashlib.sha256(self.text.encode(errors="replace")).hexdigest()[:16]


def by_cause(troubles: Iterable[tuple[Stack, str]]) -> list[CauseGroup]:
    """Group stacks, each given with the sentence that says what went wrong. The largest group comes first."""
    groups = defaultdict(list)
    for stack, trouble in troubles:
        groups[cause_in(trouble, stack)].append(stack)
    return sorted((CauseGroup(*group) for group in groups.items()), key=lambda group: (-len(group.stacks), group.text))


def by_verdict(stacks: QuerySet[Stack]) -> list[CauseGroup]:
    """Group stacks that need attention by the cause in their verdicts."""
    brief = stacks.only("name", "project_id", *VERDICT_COLUMNS).order_by("name")
    return by_cause((stack, verdict_of(stack).trouble) for stack in brief)


def cause_in(trouble: str, stack: Stack) -> str:
    """Return the first cause in a sentence, without where it struck and without the stack's own names and addresses."""
    where = _WHERE.match(trouble)
    cause = _AFTERWORD.sub("", trouble[where.end() if where else 0 :])
    return _OWN_WORD.sub(ELIDED, without_names(cause, stack)).removesuffix(".") + "."


def without_names(text: str, stack: Stack) -> str:
    """Return the text without ids, the stack's name, and the random ends of the names that Anneal gives to things."""
    text = _ID.sub(ELIDED, text)
    if stack.name in text:  # which spares most stacks a pattern of their own
        name = re.escape(stack.name)
        # A name that is a plain word may also be one of the sentence's own, so it has to be marked as a name.
        marked = rf"(?<=[Ss]tack ){name}|(?<=['\"]){name}(?=['\"])|{name}(?=-)" if stack.name.isalpha() else name
        text = re.sub(rf"(?<![\w.-])({marked})(?!\w)", ELIDED, text)
    return _RANDOM_END.sub("", text)
