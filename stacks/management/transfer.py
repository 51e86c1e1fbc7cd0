"""Copies every table from one database to another of the same release, whichever engines they have."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connections, models, transaction

from stacks.models.encrypted import EncryptedField

BATCH = 1000


@contextmanager
def sqlite_alias(path: Path) -> Iterator[str]:
    """Makes a scratch file known to Django as a second database."""
    alias = "transfer"
    config: dict[str, Any] = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": str(path),
        "OPTIONS": {"init_command": "PRAGMA synchronous=OFF"},
    }
    connections.settings[alias] = connections.configure_settings({DEFAULT_DB_ALIAS: config})[DEFAULT_DB_ALIAS]
    try:
        yield alias
    finally:
        connections[alias].close()
        del connections[alias], connections.settings[alias]


def copy_tables(source: str, target: str) -> None:
    """Reads the source as of one moment, and replaces all that the target holds or nothing."""
    tables = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
    operations = connections[target].ops
    with transaction.atomic(source), transaction.atomic(target), connections[target].cursor() as cursor:
        if connections[source].vendor == "postgresql":
            with connections[source].cursor() as reader:
                reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        for statement in operations.sql_flush(no_style(), [model._meta.db_table for model in tables]):
            cursor.execute(statement)
        for model in tables:
            _copy_table(model, source, target)
        for statement in operations.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)


def _copy_table(model: type[models.Model], source: str, target: str) -> None:
    connection = connections[target]
    # Encrypted values travel as the bytes that they are, so that this needs no key.
    fields: dict[str, Any] = {
        str(field.column): models.BinaryField() if isinstance(field, EncryptedField) else field
        for field in model._meta.local_concrete_fields
    }
    selected = [
        models.ExpressionWrapper(models.F(field.name), models.BinaryField())
        if isinstance(field, EncryptedField)
        else field.attname
        for field in model._meta.local_concrete_fields
    ]
    rows = model._base_manager.using(source).order_by().values_list(*selected).iterator(BATCH)
    table, columns = connection.ops.quote_name(model._meta.db_table), ", ".join(map(connection.ops.quote_name, fields))
    insert = f"INSERT INTO {table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    with connection.cursor() as cursor:
        while batch := list(itertools.islice(rows, BATCH)):
            pairs = (zip(fields.values(), row, strict=True) for row in batch)
            cursor.executemany(insert, [[f.get_db_prep_save(value, connection) for f, value in row] for row in pairs])
