"""Makes SQLite's writers wait in line.

SQLite has one write lock, and whoever finds it taken sleeps for up to 100 ms before trying again. So a busy web process
starves the workers, and the lock is often free while all of them sleep. Here a writer first takes a lock on the
database's folder, which the kernel hands on at once. That only orders them: SQLite's own lock still guards the data.
"""

import fcntl
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

WRITES = ("BEGIN", "INSERT", "UPDATE", "DELETE")
_first_in_process = threading.Lock()  # so that processes take turns, however many threads each has


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._turn = ExitStack()
        self.execute_wrappers.append(self._in_turn)

    def _in_turn(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        """Run a statement. One that takes the write lock waits for a turn, which lasts until its transaction ends."""
        if self.in_atomic_block or self.connection.in_transaction or not sql.startswith(WRITES):
            return execute(sql, *rest)
        self._turn.close()
        self._turn.enter_context(
            _turn(Path(self.settings_dict["NAME"]).parent, self.settings_dict["OPTIONS"]["timeout"])
        )
        try:
            return execute(sql, *rest)
        finally:
            if not self.connection.in_transaction:
                self._turn.close()

    def _commit(self) -> None:
        with self._turn:
            super()._commit()  # type: ignore[misc]

    def _rollback(self) -> None:
        with self._turn:
            super()._rollback()  # type: ignore[misc]

    def _close(self) -> None:
        with self._turn:
            super()._close()  # type: ignore[misc]


@contextmanager
def _turn(folder: Path, seconds: float) -> Iterator[None]:
    with ExitStack() as held:
        if not _first_in_process.acquire(timeout=seconds):
            raise OperationalError("database is locked")
        held.callback(_first_in_process.release)
        with suppress(OSError):  # a file system without such locks leaves the order to SQLite
            held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            held.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # closing is not enough after a fork
        yield
