"""The keys in ANNEAL_HOME. Without them nothing that is stored can be read."""

import json
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

KEYS_FILE = "keys.json"


@dataclass(frozen=True, repr=False)
class Keys:
    signing: str = ""
    guest: str = ""
    sandbox: str = ""
    data: list[str] = field(default_factory=list)  # the first encrypts, any decrypts


def new_key() -> str:
    return secrets.token_hex(32)


def load_keys(home: Path) -> Keys:
    """Returns the home's keys, or blank ones if it has none, so that commands which need no home can run."""
    path = home / KEYS_FILE
    try:
        return Keys(**json.loads(path.read_text()))
    except (FileNotFoundError, NotADirectoryError):
        return Keys()
    except (OSError, ValueError, TypeError) as error:
        raise ImproperlyConfigured(f"Cannot read the keys in {path}: {error}.") from None


def make_keys(home: Path) -> None:
    """Creates the keys file unless it exists, even if another process creates it at the same moment."""
    if not (home / KEYS_FILE).exists():
        with _draft(home, Keys(new_key(), new_key(), new_key(), [new_key()])) as draft, suppress(FileExistsError):
            os.link(draft, home / KEYS_FILE)


def replace_keys(home: Path, keys: Keys) -> None:
    with _draft(home, keys) as draft:
        draft.replace(home / KEYS_FILE)


@contextmanager
def _draft(home: Path, keys: Keys) -> Iterator[Path]:
    """Yields a temporary keys file that only its owner can read, to be moved into place. Syncs the home afterwards."""
    with tempfile.TemporaryDirectory(dir=home) as folder:
        draft = Path(folder, KEYS_FILE)
        draft.touch(mode=0o600)
        draft.write_text(json.dumps(asdict(keys)))
        _sync(draft)
        yield draft
    _sync(home)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
