"""Renews the leases that a carrier's work holds, and watches their stacks, in a few queries for all of them."""

import logging
import time
from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

from django import db
from django.conf import settings

from stacks.models import Stack

WATCHED = ("fence", "operation_id", "wakeups", "protected")
SHORTEST_LOOK, LOOK_PER_LEASE = 0.1, 0.0005  # seconds between looks, so that they take a small share of the time
LONGEST_STAND_IN = 90.0  # seconds; a carrier that is silent for longer has hung, and its stacks go to others

logger = logging.getLogger(__name__)


@dataclass
class HeldLease:
    stack_id: str
    seen: tuple[Any, ...]  # the values of `WATCHED` that its holder knows
    changed: bool = False  # the row has others by now


class LeaseKeeper:
    def __init__(self) -> None:
        self.next_look = time.monotonic() + SHORTEST_LOOK
        self._renewed = time.monotonic()

    def stand_in(self, leases: list[HeldLease]) -> None:
        """Renew the leases from another thread, if one slice computes for so long that they would run out."""
        if settings.ANNEAL_LEASE_SECONDS / 3 < time.monotonic() - self._renewed < LONGEST_STAND_IN:
            with suppress(db.Error), closing(db.connection):
                _renew(leases)

    def keep(self, leases: list[HeldLease]) -> None:
        now = time.monotonic()
        self.next_look = now + max(SHORTEST_LOOK, len(leases) * LOOK_PER_LEASE)
        try:
            if now - self._renewed > settings.ANNEAL_LEASE_SECONDS / 4:
                _renew(leases)
                self._renewed = now
            rows = Stack.objects.filter(id__in=[lease.stack_id for lease in leases]).values_list("id", *WATCHED)
            found = {row[0]: row[1:] for row in rows}
        except db.Error as error:  # each holder then looks for itself, and ends if the database is still away
            logger.warning("Cannot keep the leases: %s", error)
            db.connection.close()
            found = {}
        for lease in leases:
            lease.changed |= found.get(lease.stack_id) != lease.seen


def _renew(leases: list[HeldLease]) -> None:
    by_fence = defaultdict(list)
    for lease in leases:
        by_fence[lease.seen[0]].append(lease.stack_id)
    for fence, ids in by_fence.items():
        Stack.objects.filter(id__in=ids, fence=fence, lease_until__gt=0).update(
            lease_until=time.time() + settings.ANNEAL_LEASE_SECONDS
        )
