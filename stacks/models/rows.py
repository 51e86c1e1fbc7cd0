"""Plain SQL for what every operation does, mostly under SQLite's one write lock, which all other stacks wait for.

`bulk_create` takes about five times as long for the records and events of a commit. The ORM takes longer to build a
statement on a stack's row than the database takes to run it, which made a small operation half as slow again.
Everything else uses the ORM.
"""

from collections.abc import Sequence
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections, models

Row = TypeVar("Row", bound=models.Model)
VALUES_PER_DELETE = 900  # under the lowest limit that SQLite puts on a statement's parameters


def execute(sql: str, *parameters: Any) -> int:
    """Runs a statement, and returns how many rows it touched."""
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return int(cursor.rowcount)


def select(sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
    """Returns a query's rows as the driver gives them."""
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())


def get(model: type[Row], key: Any, *, lock: bool = False) -> Row | None:
    """Returns the row with this primary key, if there is one. With `lock`, it is held until the transaction ends."""
    sql = f'SELECT * FROM {model._meta.db_table} WHERE "{model._meta.pk.column}" = %s'
    sql += " FOR UPDATE" if lock and connection.features.has_select_for_update else ""
    return None if key is None else next(iter(model._default_manager.raw(sql, [key])), None)


def update(row: models.Model, *names: str) -> None:
    """Writes the named fields of a row, or else all."""
    fields = [f for f in row._meta.concrete_fields if (f.name in names if names else not f.primary_key)]
    changes, database = ", ".join([f'"{field.column}" = %s' for field in fields]), connections[DEFAULT_DB_ALIAS]
    values = [field.get_db_prep_save(getattr(row, field.attname), database) for field in fields]
    execute(f"UPDATE {row._meta.db_table} SET {changes} WHERE id = %s", *values, row.pk)


def insert_many(model: type[models.Model], columns: Sequence[str], rows: Sequence[Any], on_conflict: str = "") -> None:
    """Inserts rows whose values are as the driver takes them: they do not pass through the model's fields."""
    names, marks = ", ".join(f'"{column}"' for column in columns), ", ".join(["%s"] * len(columns))
    sql = f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({marks})"
    if rows:
        with connection.cursor() as cursor:
            cursor.executemany(f"{sql} ON CONFLICT {on_conflict}" if on_conflict else sql, rows)


def delete_many(model: type[models.Model], column: str, values: Sequence[Any]) -> None:
    """Deletes the rows that have any of these values in a column. Nothing cascades."""
    for start in range(0, len(values), VALUES_PER_DELETE):
        some = values[start : start + VALUES_PER_DELETE]
        execute(f'DELETE FROM {model._meta.db_table} WHERE "{column}" IN ({", ".join(["%s"] * len(some))})', *some)
