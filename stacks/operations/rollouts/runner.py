"""Advances the active rollouts. It runs beside the supervisor, so that previews hold up no request and no worker."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from django import db

from stacks.models import Rollout
from stacks.operations.rollouts.advancing import TURN_SECONDS, advance

IDLE_SECONDS, BUSY_SECONDS = 1.0, 0.25  # between two looks
CLAIM_SECONDS = 2 * TURN_SECONDS  # a claim only saves double work, so it does no harm if it runs out early
MOST_AT_ONCE = 8

logger = logging.getLogger(__name__)


@contextmanager
def rolling_out() -> Iterator[None]:
    """Run rollouts in the background. A turn that is cut off at the end is made again later."""
    stopping = threading.Event()
    thread = threading.Thread(target=_run, args=(stopping,), name="anneal-rollouts", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(IDLE_SECONDS)


def _run(stopping: threading.Event) -> None:
    """Give each turn a thread of its own, so that one slow cloud delays no other rollout."""
    turns: dict[int, threading.Thread] = {}
    with closing(db.connection):
        while not stopping.wait(BUSY_SECONDS if turns else IDLE_SECONDS):
            turns = {rollout_id: turn for rollout_id, turn in turns.items() if turn.is_alive()}
            try:
                due = Rollout.objects.active().filter(claimed_until__lt=time.time()).exclude(id__in=turns)
                longest_idle = due.order_by("claimed_until").values_list("id", flat=True)
                for rollout_id in longest_idle[: MOST_AT_ONCE - len(turns)]:
                    turns[rollout_id] = threading.Thread(target=_take_turn, args=(rollout_id,), daemon=True)
                    turns[rollout_id].start()
            except db.Error as error:  # the database is away, and will be back
                logger.warning("Cannot look for rollouts: %s", error)
                db.connection.close()


def _take_turn(rollout_id: int) -> None:
    row = Rollout.objects.filter(id=rollout_id)
    with closing(db.connection):
        try:
            if row.filter(claimed_until__lt=time.time()).update(claimed_until=time.time() + CLAIM_SECONDS):
                advance(rollout_id)
                row.update(claimed_until=time.time())
        except Exception:  # the claim's end brings another try
            logger.exception("Cannot advance rollout %s.", rollout_id)
