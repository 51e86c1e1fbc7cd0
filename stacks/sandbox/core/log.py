"""The latest calls of each tenant, and how many of each sort there were. Kept in memory only."""

import time
from collections import Counter, deque
from dataclasses import dataclass, field

from stacks.sandbox.core.calls import timestamp
from stacks.sandbox.core.checks import UUID
from stacks.sandbox.core.store import Doc

MOST_CALLS = 1000
MOST_SORTS = 500
MOST_TENANTS = 200


@dataclass
class Traffic:
    latest: deque[tuple[float, str, str, str, str, int, str]] = field(default_factory=lambda: deque(maxlen=MOST_CALLS))
    counts: Counter[str] = field(default_factory=Counter)


class CallLog:
    def __init__(self) -> None:
        self._tenants: dict[str, Traffic] = {}

    def note(self, tenant: str, service: str, method: str, path: str, query: str, status: int, fault: str) -> None:
        traffic = self._tenants.pop(tenant) if tenant in self._tenants else Traffic()
        self._tenants[tenant] = traffic
        if len(self._tenants) > MOST_TENANTS:
            del self._tenants[next(iter(self._tenants))]
        traffic.latest.append((time.time(), service, method, path[:255], query[:255], status, fault))
        sort = f"{method} {UUID.sub('{id}', path[:255])}"
        traffic.counts[sort if sort in traffic.counts or len(traffic.counts) < MOST_SORTS else "other"] += 1

    def show(self, tenant: str) -> Doc:
        traffic = self._tenants.get(tenant) or Traffic()
        names = ("service", "method", "path", "query", "status", "fault")
        calls = [{"time": timestamp(when), **dict(zip(names, rest, strict=True))} for when, *rest in traffic.latest]
        return {"calls": calls, "counts": dict(traffic.counts), "total": traffic.counts.total()}

    def clear(self, tenant: str) -> None:
        self._tenants.pop(tenant, None)
