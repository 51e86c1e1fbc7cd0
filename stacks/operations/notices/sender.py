"""Sends what is due in the outbox. It runs beside the supervisor, so that no receiver can hold up a worker."""

import logging
import queue
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django import db
from django.db.models import Min

from stacks.models import WEBHOOK, Delivery
from stacks.operations.notices.channels import Undelivered, send
from stacks.operations.notices.outbox import claim, record_try

POLL_SECONDS = 1.0
MOST_AT_ONCE = 8  # webhooks of one project, and as many emails

logger = logging.getLogger(__name__)


class Sender:
    """Uses the database on its caller's thread, and gives each try a thread of its own.

    A stack's receiver gets one try at a time, and each project has its own allowance, so a slow receiver delays no
    other project.
    """

    def __init__(self) -> None:
        self.trying: dict[tuple[str, str], str] = {}  # (stack, receiver) -> project
        self._ended: queue.SimpleQueue[tuple[Delivery, str, bool]] = queue.SimpleQueue()

    def run(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            try:
                self.start_due()
                self.record_ended(POLL_SECONDS)
            except Exception as error:  # the database is away, and will be back
                logger.warning("Cannot send notices: %s", error)
                db.connection.close()
                stopping.wait(POLL_SECONDS)
        db.connection.close()

    def start_due(self) -> None:
        """Starts the oldest due delivery of each idle receiver. Receivers that have failed less often go first."""
        load = Counter((project, receiver == WEBHOOK) for (_, receiver), project in self.trying.items())
        due = Delivery.objects.due().values_list("stack__project_id", "stack_id", "receiver")
        oldest = due.annotate(first=Min("id")).alias(failures=Min("tries")).order_by("failures", "first")
        for project, stack, receiver, first in oldest:
            lane = (project, receiver == WEBHOOK)
            if (stack, receiver) not in self.trying and load[lane] < MOST_AT_ONCE and (delivery := claim(first)):
                threading.Thread(target=self._try, args=(delivery,), name="anneal-notice", daemon=True).start()
                self.trying[stack, receiver] = project
                load[lane] += 1

    def record_ended(self, patience: float) -> None:
        """Waits up to `patience` seconds for a try to end, and records all that have."""
        with suppress(queue.Empty):
            while True:
                delivery, outcome, delivered = self._ended.get(timeout=patience)
                del self.trying[delivery.stack_id, delivery.receiver]
                record_try(delivery, outcome, delivered=delivered)
                patience = 0

    def _try(self, delivery: Delivery) -> None:
        try:
            self._ended.put((delivery, send(delivery), True))
        except Undelivered as why:
            self._ended.put((delivery, str(why), False))
        except Exception:
            logger.exception("Delivery %s failed.", delivery.id)
            self._ended.put((delivery, "was not sent because of an error in Anneal, which is in the log", False))


@contextmanager
def sending() -> Iterator[None]:
    """Runs a sender in the background. A try that is cut off at the end is made again later."""
    stopping = threading.Event()
    thread = threading.Thread(target=Sender().run, args=(stopping,), name="anneal-sender", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(2 * POLL_SECONDS)
