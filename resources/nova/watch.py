"""Lets the servers of one tenant share their polling."""

import threading
import time
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from resources.contract import Cloud
from resources.nova import api

FRESH = 0.75  # seconds for which an answer is shared
REMEMBERED = 15.0  # seconds for which a server that asked counts as still waiting
CROWD = 3  # fewer servers than this are cheaper to poll one by one


class Watch:
    """Shared answers are a little old, so they only ever say "keep waiting"; the server itself says "done"."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._answers: dict[str, tuple[float, Any]] = {}
        self._waiting: dict[tuple[str, str], float] = {}

    def shared(self, key: str, fetch: Callable[[], Any]) -> Any:
        with self._lock:
            now = time.monotonic()
            self._answers = {known: kept for known, kept in self._answers.items() if now - kept[0] < FRESH}
            if key not in self._answers:
                answer = fetch()
                self._answers[key] = (time.monotonic(), answer)
            return self._answers[key][1]

    def crowded(self, topic: str, server_id: str) -> bool:
        with self._lock:
            now = time.monotonic()
            self._waiting.pop((topic, server_id), None)
            self._waiting[topic, server_id] = now
            while now - self._waiting[oldest := next(iter(self._waiting))] > REMEMBERED:
                del self._waiting[oldest]
            return len(self._waiting) >= CROWD

    def forget(self, topic: str, server_id: str) -> None:
        with self._lock:
            self._waiting.pop((topic, server_id), None)


_watches: WeakKeyDictionary[Cloud, Watch] = WeakKeyDictionary()
_watches_lock = threading.Lock()


def of(cloud: Cloud) -> Watch:
    with _watches_lock:
        return _watches.setdefault(cloud, Watch())


def still_building(cloud: Cloud, server_id: str) -> bool:
    def building() -> set[str]:
        rows = cloud.rows("compute", "/servers/detail", "servers", {"status": "BUILD"})
        return {row["id"] for row in rows if row["status"] == "BUILD"}

    return _listed(cloud, "building", server_id, building)


def still_deleting(cloud: Cloud, server_id: str) -> bool:
    def deleting() -> set[str]:
        if not cloud.supports("compute", microversion="2.83"):  # before it, only admins may filter by task
            return set()
        rows = cloud.rows("compute", "/servers/detail", "servers", {"task_state": "deleting"}, microversion="2.83")
        return {row["id"] for row in rows if api.task(row) == "deleting"}

    return _listed(cloud, "deleting", server_id, deleting)


def _listed(cloud: Cloud, topic: str, server_id: str, fetch: Callable[[], set[str]]) -> bool:
    watch = of(cloud)
    return watch.crowded(topic, server_id) and server_id in watch.shared(topic, fetch)
