"""Lets the servers of one tenant share their polling."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from resources.cloud.batching import Line
from resources.contract import Cloud, Context, NotYet
from resources.nova import api
from resources.values import Values

FRESH = 0.75  # seconds for which a poll is shared, at the least
REMEMBERED = 15.0  # seconds for which a server that asked counts as still waiting
TRUSTED = 60.0  # seconds after which a server looks for itself, as Nova ignores a filter that it does not allow
CROWD = 3  # fewer servers than this are cheaper to poll one by one
# A shared poll costs so little that it backs off more gently than the engine would.
POLL_SHARE, LONGEST_POLL = 0.05, 10.0
MOST_CROWDS = 3  # the share grows with the number of servers, up to so many times: a long list costs Nova more


class Watch:
    """Shared answers are a little old, so they only ever say "keep waiting"; a fresh look says "done"."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._fetching: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self._answers: dict[str, tuple[float, Any]] = {}
        self._waiting: dict[tuple[str, str], float] = {}
        self.lines: defaultdict[str, Line[Values]] = defaultdict(Line)

    def shared(self, key: str, fetch: Callable[[], Any], seconds: float) -> tuple[Any, float]:
        """An answer that came in the last `seconds`, and how much of that time is left."""
        with self._lock:
            turn = self._fetching.setdefault(key, threading.Semaphore())
        with turn:
            if not (kept := self.recent(key)) or time.monotonic() - kept[0] >= seconds:
                answer = fetch()
                with self._lock:
                    kept = self._answers[key] = (time.monotonic(), answer)
        return kept[1], max(0.0, kept[0] + seconds - time.monotonic())

    def recent(self, key: str) -> tuple[float, Any] | None:
        """The last shared answer, with its time, unless it is too old for anybody."""
        with self._lock:
            now = time.monotonic()
            self._answers = {known: kept for known, kept in self._answers.items() if now - kept[0] < LONGEST_POLL}
            return self._answers.get(key)

    def join(self, topic: str, server_id: str) -> tuple[int, bool]:
        """Note that a server waits. Returns how many do, and whether this one is new among them."""
        with self._lock:
            now = time.monotonic()
            new = self._waiting.pop((topic, server_id), None) is None
            self._waiting[topic, server_id] = now
            while now - self._waiting[oldest := next(iter(self._waiting))] > REMEMBERED:
                del self._waiting[oldest]
            return len(self._waiting), new

    def forget(self, topic: str, server_id: str) -> None:
        with self._lock:
            self._waiting.pop((topic, server_id), None)


_watches: WeakKeyDictionary[Cloud, Watch] = WeakKeyDictionary()
_watches_lock = threading.Lock()


def of(cloud: Cloud) -> Watch:
    with _watches_lock:
        return _watches.setdefault(cloud, Watch())


def still_building(ctx: Context, server_id: str) -> NotYet | None:
    return _while_listed(ctx, "building", server_id, {"status": "BUILD"})


def new_server(ctx: Context, server_id: str, mark: str) -> Values:
    """Return a server that is being made, and in a crowd share the call."""
    crowded = of(ctx.cloud).join("building", server_id)[0] >= CROWD
    return api.alive(shared_row(ctx, server_id, mark) if crowded else api.server_row(ctx, server_id))


def shared_row(ctx: Context, server_id: str, mark: str) -> Values:
    """Return a server's row from a list. Nova asks Neutron twice for each answer, however many servers are in it."""

    def listed(marks: list[str]) -> Sequence[Values]:
        filters = {"tags-any": ",".join(marks)}
        return ctx.cloud.rows("compute", "/servers/detail", "servers", filters, microversion=api.SHOWS_TAGS)

    rows = of(ctx.cloud).lines["servers"].ask([mark], listed)
    return next((row for row in rows if row["id"] == server_id), None) or api.server_row(ctx, server_id)


def still_deleting(ctx: Context, server_id: str) -> NotYet | None:
    if not ctx.cloud.supports("compute", microversion="2.83"):  # before it, only admins may filter by task
        return None
    return _while_listed(ctx, "deleting", server_id, {"task_state": "deleting"}, "2.83")


def looked(ctx: Context, wait: NotYet) -> NotYet:
    """Notes, after a server's own look, that the shared list may be trusted for another while."""
    return replace(wait, progress={**(wait.progress or {}), "looks": _looks_due(ctx)})


def _looks_due(ctx: Context) -> int:
    return int((ctx.now - ctx.started) / TRUSTED)


def _while_listed(
    ctx: Context, topic: str, server_id: str, filters: Values, microversion: str | None = None
) -> NotYet | None:
    def listed() -> set[str]:
        """Without details, for which Nova would ask Neutron."""
        return {
            row["id"] for row in ctx.cloud.rows("compute", "/servers", "servers", filters, microversion=microversion)
        }

    watch = of(ctx.cloud)
    (crowd, new), earlier = watch.join(topic, server_id), watch.recent(topic)
    if not ((crowd >= CROWD or (earlier and not new)) and ctx.progress.get("looks", 0) >= _looks_due(ctx)):
        return None
    waiting, left = watch.shared(topic, listed, _interval(ctx.now - ctx.started, crowd))
    too_old = new and earlier and waiting is earlier[1]  # it was listed before this server was asked for
    return NotYet(topic, left) if server_id in waiting or too_old else None


def _interval(waited: float, crowd: int) -> float:
    """It doubles in steps, so that servers of about one age wake together, and share their last looks too."""
    share = POLL_SHARE * min(max(crowd / CROWD, 1), MOST_CROWDS)
    doublings = int(math.log2(max(waited * share / FRESH, 1)))
    return min(math.ldexp(FRESH, doublings), LONGEST_POLL)
