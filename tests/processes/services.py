"""Throw-away PostgreSQL and Redis servers on loopback.

`python -m tests.processes.services COMMAND...` runs a command with DATABASE_URL pointing at a new PostgreSQL.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, what, seconds=60, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Waited {seconds} s in vain for {what}."
        time.sleep(pause)
    return result


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def pg_ctl():
    """Returns the path of pg_ctl, or None. Debian keeps it off the PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), reverse=True), shutil.which("pg_ctl")]
    return found[0]


class Postgres:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(folder, self.user)
        self._control("initdb", "-o", "--username=anneal --auth=trust --encoding=UTF8 --no-sync")

    def url(self, name="postgres"):
        return f"postgres://anneal@127.0.0.1:{self.port}/{name}"

    def start(self):
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1 -c max_connections=200"
        self._control("start", "-l", f"{self.folder}/log", "-o", options)

    def stop(self):
        """Stops the server as a power cut would. It recovers from its log at the next start."""
        self._control("stop", "-m", "immediate")

    def execute(self, *statements):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            for statement in statements:
                connection.execute(statement)

    def _control(self, *arguments):
        command = [pg_ctl(), "--silent", "-D", f"{self.folder}/data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True)


@contextmanager
def postgres(within=None):
    with tempfile.TemporaryDirectory(prefix="anneal-pg-", dir=within) as folder:
        server = Postgres(folder)
        server.start()
        try:
            yield server
        finally:
            server.stop()


@contextmanager
def redis():
    """Yields its URL."""
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for(lambda: answers(port), "Redis")
            yield f"redis://127.0.0.1:{port}"
        finally:
            server.kill()


if __name__ == "__main__":
    with postgres() as database:
        database.execute("ALTER SYSTEM SET fsync = off", "SELECT pg_reload_conf()")  # nothing here cuts its power
        sys.exit(subprocess.run(sys.argv[1:], env={**os.environ, "DATABASE_URL": database.url()}).returncode)
