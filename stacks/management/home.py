"""Creates ANNEAL_HOME, locks it, and keeps the servers' addresses in it."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError

from stacks.site.keys import KEYS_FILE, make_keys


def make_folder(home: Path) -> None:
    os.umask(0o077)  # keeps new files private, even in an existing folder that others can read
    with writing_to(home):
        home.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=home).close()
    for path in sorted(home.glob("*.db*")):  # as after one start with sudo
        if not os.access(path, os.R_OK | os.W_OK):
            raise CommandError(f"Cannot write to {path}; make this user its owner, or set another ANNEAL_HOME.")


def make_home(home: Path) -> None:
    make_folder(home)
    database = home / "anneal.db"
    if database.exists() and not (home / KEYS_FILE).exists():
        raise CommandError(f"{home} has a database but not its {KEYS_FILE}; put that back from a backup.")
    with writing_to(home):
        make_keys(home)


def require_home(home: Path) -> None:
    if not (home / KEYS_FILE).exists():
        raise CommandError(f"There is no Anneal in {home}; run `anneal up` first, or set ANNEAL_HOME.")


@contextmanager
def writing_to(home: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CommandError(f"Cannot write to {home} ({error.strerror}); set ANNEAL_HOME to another folder.") from None


def in_use() -> AbstractContextManager[None]:
    """Takes a shared lock on the home. Every long-running command holds it."""
    return _locked("use.lock", fcntl.LOCK_SH, f"Another command is changing {settings.ANNEAL_HOME}; let it finish.")


def alone() -> AbstractContextManager[None]:
    """Takes an exclusive lock on the home, for a command that must not run beside any other."""
    return _locked("use.lock", fcntl.LOCK_EX, f"Anneal is running on {settings.ANNEAL_HOME}; stop it first.")


def sole_sandbox() -> AbstractContextManager[None]:
    where = f" at {url}" if (url := noted("anneal.url")) else ""
    refusal = f"Anneal is already running on {settings.ANNEAL_HOME}{where}; stop it, or set another ANNEAL_HOME."
    return _locked("sandbox.lock", fcntl.LOCK_EX, refusal)


def noted(name: str) -> str:
    """Returns the text that `note` stored under this name, or ""."""
    path: Path = settings.ANNEAL_HOME / name
    return path.read_text().strip() if path.exists() else ""


def note(name: str, text: str) -> None:
    """Stores a line of text, such as a server's address, in a file in the home."""
    if noted(name) != text:
        draft = settings.ANNEAL_HOME / f"{name}.{os.getpid()}"
        with writing_to(settings.ANNEAL_HOME):
            draft.write_text(f"{text}\n")
            draft.replace(settings.ANNEAL_HOME / name)


@contextmanager
def _locked(name: str, mode: int, refusal: str) -> Iterator[None]:
    with writing_to(settings.ANNEAL_HOME):
        file = (settings.ANNEAL_HOME / name).open("a")
    with file:
        try:
            fcntl.flock(file, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CommandError(refusal) from None
        yield
