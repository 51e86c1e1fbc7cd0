"""A backup: a gzipped tar of the keys, the sandbox, and the database as an SQLite file whatever its engine is."""

import gzip
import os
import shutil
import sqlite3
import tarfile
import tempfile
import zlib
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.db import DEFAULT_DB_ALIAS, connection

from stacks.management import database
from stacks.management.transfer import copy_tables, sqlite_alias
from stacks.site.keys import KEYS_FILE, Keys, load_keys, replace_keys

DATABASE, SANDBOX = "anneal.db", "sandbox.db"


def back_up(archive: Path) -> None:
    """Writes a backup. The file appears whole or not at all, and only its owner can read it."""
    home = settings.ANNEAL_HOME
    with tempfile.TemporaryDirectory(dir=archive.parent) as name:
        folder = Path(name)
        shutil.copy(home / KEYS_FILE, folder)
        _snapshot_database(folder / DATABASE)
        # After the database: like a real cloud, the sandbox may then be ahead of the records, but never behind.
        if (home / SANDBOX).exists():
            _snapshot(home / SANDBOX, folder / SANDBOX)
        parts, draft = sorted(folder.iterdir()), folder / "draft"
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            with tarfile.open(fileobj=file, mode="w:gz", compresslevel=1) as tar:
                for part in parts:
                    tar.add(part, part.name)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(archive)


def restore(archive: Path) -> None:
    """Restores a backup into an empty database, migrating it first. If it is interrupted, it can be run again."""
    home = settings.ANNEAL_HOME
    with tempfile.TemporaryDirectory(dir=home) as name:
        folder = Path(name)
        _unpack(archive, folder)
        keys = load_keys(folder)
        settings.ANNEAL_DATA_KEYS = keys.data
        with sqlite_alias(folder / DATABASE) as backup:
            database.migrate(backup)
            _require_room(home, keys)
            replace_keys(home, keys)
            if (folder / SANDBOX).exists() and not (home / SANDBOX).exists():
                (folder / SANDBOX).replace(home / SANDBOX)
            database.migrate()
            copy_tables(backup, DEFAULT_DB_ALIAS)


def _require_room(home: Path, keys: Keys) -> None:
    if User._meta.db_table in connection.introspection.table_names() and User.objects.exists():
        raise CommandError("The database is not empty; restore into a new ANNEAL_HOME or a new DATABASE_URL.")
    if (home / KEYS_FILE).exists() and load_keys(home) != keys:
        raise CommandError(f"{home} has other keys than the backup; restore into a new ANNEAL_HOME.")


def _snapshot_database(copy: Path) -> None:
    if connection.vendor == "sqlite":
        _snapshot(Path(connection.settings_dict["NAME"]), copy)
        return
    with sqlite_alias(copy) as backup:
        database.migrate(backup)
        copy_tables(DEFAULT_DB_ALIAS, backup)


def _snapshot(path: Path, copy: Path) -> None:
    with closing(sqlite3.connect(path, timeout=30)) as source:
        source.execute("VACUUM INTO ?", [str(copy)])


def _unpack(archive: Path, folder: Path) -> None:
    try:
        with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            for member in tar:
                known = member.name in (KEYS_FILE, DATABASE, SANDBOX) and member.isfile()
                if known and (content := tar.extractfile(member)):
                    with (folder / member.name).open("wb") as file:
                        shutil.copyfileobj(content, file)
            stream.read()  # the checksum is at the very end
    except (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise CommandError(f"{archive} is not a whole backup: {error}.") from None
    if missing := [name for name in (KEYS_FILE, DATABASE) if not (folder / name).exists()]:
        raise CommandError(f"{archive} is not a whole backup: it has no {missing[0]}.")
