"""Marks a stack's secrets in what a guest sends back, such as a password in a script's output."""

import functools
import threading
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Max

from resources.values import SecretIndex, leaves, marked_like, secrets_in
from stacks.models import Stack
from stacks.plan.paths import parent_of

MOST_PATHS = 500  # in one query; if more have changed, all records are read


@dataclass
class _Known:
    """The secrets of one revision of a stack, as far as its records had come by an event."""

    index: SecretIndex = field(default_factory=SecretIndex)
    event_id: int | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


@functools.lru_cache(maxsize=64)
def _known(stack_id: str, revision_id: int | None) -> _Known:
    return _Known()


def with_secrets_marked(stack: Stack, message: Any) -> Any:
    """A guest may have been told any secret of the stack, whichever resource it answers to."""
    if not message:
        return message
    text, known = "\0".join(map(str, leaves(message))), _known(stack.id, stack.revision_id)
    with known.lock:
        _catch_up(known, stack)
        return marked_like(message, {secret for secret in known.index.candidates(text) if secret in text})


def _catch_up(known: _Known, stack: Stack) -> None:
    """Read only the records that have had an event since last time, as each of a thousand guests may signal."""
    rows, news = stack.stored_records.all(), stack.events.filter(id__gt=known.event_id or 0)
    latest = news.aggregate(latest=Max("id"))["latest"]
    if known.event_id is None:
        known.index.add(secrets_in(stack.parameters))
    elif len(paths := set(news.exclude(action="SIGNAL").values_list("path", flat=True))) <= MOST_PATHS:
        rows = rows.filter(parent__in=set(map(parent_of, paths)), path__in=paths)
    known.index.add(secrets_in([(r.values, r.attempted, r.attributes, r.metadata) for r in rows.records()]))
    known.event_id = latest or known.event_id or 0
