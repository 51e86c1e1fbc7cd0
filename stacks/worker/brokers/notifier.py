"""Wakes a waiting cluster when a message is committed, so that nothing has to poll quickly."""

import os
import select
from contextlib import suppress

from django.conf import settings
from django.db import connection, transaction


class PipeNotifier:
    """Notifies through a named pipe in the home. It is for SQLite, whose processes are all on one machine."""

    def __init__(self) -> None:
        self._path = settings.ANNEAL_HOME / "queue.pipe"
        self._pipe: int | None = None

    def notify(self) -> None:
        transaction.on_commit(self._write)

    def listen(self) -> None:
        if self._pipe is None:
            with suppress(FileExistsError):
                os.mkfifo(self._path, 0o600)
            # Opened to write too, so it never reads as closed.
            self._pipe = os.open(self._path, os.O_RDWR | os.O_NONBLOCK)

    def wait(self, seconds: float) -> None:
        if self._pipe is not None and select.select([self._pipe], [], [], seconds)[0]:
            with suppress(BlockingIOError):  # another cluster read it first
                os.read(self._pipe, 1 << 16)

    def _write(self) -> None:
        with suppress(OSError):  # nobody listens, or the pipe is already full of notifications
            pipe = os.open(self._path, os.O_WRONLY | os.O_NONBLOCK)
            try:
                os.write(pipe, b".")
            finally:
                os.close(pipe)


class PostgresNotifier:
    """Notifies through PostgreSQL's NOTIFY, which is delivered when its transaction commits."""

    def __init__(self) -> None:
        self._listening: object = None

    def notify(self) -> None:
        with connection.cursor() as cursor:
            cursor.execute("NOTIFY anneal_queue")

    def listen(self) -> None:
        with connection.cursor() as cursor:
            if self._listening is not connection.connection:
                cursor.execute("LISTEN anneal_queue")
                self._listening = connection.connection
        self.wait(0)  # discards the notifications so far, which would pile up while there is work

    def wait(self, seconds: float) -> None:
        with connection.wrap_database_errors:
            list(connection.connection.notifies(timeout=seconds, stop_after=1))
