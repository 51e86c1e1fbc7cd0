"""Brokers for django-q2 that serve projects in turn, and deliver a message at most once.

Each project has a lane. A message is gone once it is taken: leases and `queue.sweep` own recovery.
"""

from typing import Protocol

from django_q.brokers import get_broker

LONGEST_WAIT = 1.0  # seconds for which `dequeue` blocks


class Lanes(Protocol):
    lane: str  # where `enqueue` puts a message

    def waiting_lanes(self) -> set[str]: ...

    def queue_size(self) -> int: ...

    def purge_queue(self) -> None: ...


def broker(lane: str = "") -> Lanes:
    made: Lanes = get_broker()
    made.lane = lane
    return made
