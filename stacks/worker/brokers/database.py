"""The default broker: django-q2's table, so that a message is committed with the change that it announces."""

import time
from collections import defaultdict

from django.db import connection
from django.utils import timezone
from django_q.brokers import Broker
from django_q.models import OrmQ

from stacks.worker.brokers import LONGEST_WAIT
from stacks.worker.brokers.notifier import PipeNotifier, PostgresNotifier

# Plain SQL, because the ORM cannot delete a row and return it in one statement, which is how a message is taken.
TABLE = OrmQ._meta.db_table
PUT = f'INSERT INTO {TABLE} ("key", payload, "lock") VALUES (%s, %s, %s)'
HEADS = f'SELECT "key", MIN(id) FROM {TABLE} GROUP BY "key" ORDER BY 2'
TAKE = f"DELETE FROM {TABLE} WHERE id = %s RETURNING payload"


class DatabaseBroker(Broker):  # type: ignore[misc]
    lane = ""

    def __init__(self, list_key: str | None = None) -> None:
        super().__init__(list_key)
        self._notifier = PostgresNotifier() if connection.vendor == "postgresql" else PipeNotifier()
        self._served_at: defaultdict[str, float] = defaultdict(float)

    def enqueue(self, task: str) -> None:
        with connection.cursor() as cursor:
            cursor.execute(PUT, [self.lane, task, connection.ops.adapt_datetimefield_value(timezone.now())])
        self._notifier.notify()

    def dequeue(self) -> list[tuple[None, str]]:
        self._notifier.listen()
        if not (heads := self._heads()):
            self._notifier.wait(LONGEST_WAIT)
            return []
        lane = min(heads, key=self._served_at.__getitem__)
        self._served_at[lane] = time.monotonic()
        with connection.cursor() as cursor:
            cursor.execute(TAKE, [heads[lane]])
            return [(None, payload) for (payload,) in cursor.fetchall()]  # none, if another cluster was quicker

    def waiting_lanes(self) -> set[str]:
        return set(self._heads())

    def queue_size(self) -> int:
        return int(OrmQ.objects.count())

    def purge_queue(self) -> None:
        OrmQ.objects.all().delete()

    def _heads(self) -> dict[str, int]:
        with connection.cursor() as cursor:
            cursor.execute(HEADS)
            return dict(cursor.fetchall())
