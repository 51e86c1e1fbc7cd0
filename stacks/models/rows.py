"""Bulk writes in plain SQL, for the records and events of which one commit can hold thousands.

`bulk_create` takes about five times as long, and would spend that time holding SQLite's one write lock, so every other
stack and request would wait for a large one.
"""

from collections.abc import Sequence
from typing import Any

from django.db import connection, models


def insert_many(model: type[models.Model], columns: Sequence[str], rows: Sequence[Any], on_conflict: str = "") -> None:
    """Inserts rows whose values are as the driver takes them: they do not pass through the model's fields."""
    names, marks = ", ".join(f'"{column}"' for column in columns), ", ".join(["%s"] * len(columns))
    sql = f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({marks})"
    _execute_many(f"{sql} ON CONFLICT {on_conflict}" if on_conflict else sql, rows)


def delete_many(model: type[models.Model], column: str, values: Sequence[Any]) -> None:
    """Deletes the rows that have any of these values in a column. Nothing cascades."""
    _execute_many(f'DELETE FROM {model._meta.db_table} WHERE "{column}" = %s', [(value,) for value in values])


def _execute_many(sql: str, rows: Sequence[Any]) -> None:
    if rows:
        with connection.cursor() as cursor:
            cursor.executemany(sql, rows)
