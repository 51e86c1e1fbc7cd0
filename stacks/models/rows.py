"""Plain SQL for the statements that every request, operation or step makes.

The ORM takes several times as long to build one of them as the database takes to run it, and much of that time it
would spend holding SQLite's one write lock. Values still pass through their fields.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.expressions import Col

Row = TypeVar("Row", bound=models.Model)


class _Table(NamedTuple):
    name: str
    fields: Sequence[Any]
    columns: str
    converters: list[tuple[int, Col, Callable[..., Any]]]  # each with its column's position


def execute(sql: str, *parameters: Any) -> int:
    """Returns how many rows it touched."""
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, parameters)
        return int(cursor.rowcount)


def fetch(sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
    """The values as the driver gives them."""
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())


def fetch_columns(rows: models.QuerySet[Any], *columns: str) -> list[tuple[Any, ...]]:
    """For a long list. Values come as the driver gives them: from SQLite, a boolean is 0 or 1."""
    try:
        sql, parameters = rows.values_list(*columns).query.sql_with_params()
    except EmptyResultSet:
        return []
    return fetch(sql, *parameters)


def select(model: type[Row], where: str, *parameters: Any, lock: bool = False) -> list[Row]:
    """`lock` holds the rows until the transaction ends. In SQLite the transaction holds everything anyway."""
    ending = " FOR UPDATE" if lock and connections[DEFAULT_DB_ALIAS].features.has_select_for_update else ""
    found = fetch(f"SELECT {columns_of(model)} FROM {_table(model).name} WHERE {where}{ending}", *parameters)
    return [built(model, values) for values in found]


def columns_of(model: type[models.Model]) -> str:
    return _table(model).columns


def built(model: type[Row], fetched: Sequence[Any]) -> Row:
    """From the values of `columns_of`."""
    values, database = list(fetched), connections[DEFAULT_DB_ALIAS]
    for position, column, convert in _table(model).converters:
        values[position] = convert(values[position], column, database)
    return model.from_db(DEFAULT_DB_ALIAS, (), values)


def first(model: type[Row], where: str, *parameters: Any, lock: bool = False) -> Row | None:
    return next(iter(select(model, where, *parameters, lock=lock)), None)


def exists(model: type[models.Model], where: str, *parameters: Any) -> bool:
    return bool(fetch(f"SELECT 1 FROM {_table(model).name} WHERE {where} LIMIT 1", *parameters))


def load_related(row: models.Model, *names: str) -> None:
    """Reads now what the named foreign keys point at."""
    for name in names:
        field: Any = row._meta.get_field(name)
        if (key := getattr(row, field.attname)) is not None:
            field.set_cached_value(row, first(field.related_model, "id = %s", key))


def insert(row: Row) -> Row:
    """Gives the row its id, if the database counts them."""
    table = _table(type(row))
    fields = [field for field in table.fields if field is not row._meta.auto_field]
    sql = _insertion(table.name, [field.column for field in fields])
    ((row.pk,),) = fetch(f"{sql} RETURNING id", *_stored(row, fields, adding=True))
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


def update(row: models.Model, *names: str) -> None:
    """Writes the named fields, or else all."""
    table = _table(type(row))
    fields = [field for field in table.fields if (field.name in names if names else not field.primary_key)]
    changes = ", ".join([f'"{field.column}" = %s' for field in fields])
    execute(f"UPDATE {table.name} SET {changes} WHERE id = %s", *_stored(row, fields, adding=False), row.pk)


def insert_many(model: type[models.Model], columns: Sequence[str], rows: Sequence[Any], on_conflict: str = "") -> None:
    """The values are as the driver takes them."""
    if rows:
        sql = _insertion(_table(model).name, columns)
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.executemany(f"{sql} ON CONFLICT {on_conflict}" if on_conflict else sql, rows)


def delete_many(model: type[models.Model], column: str, values: Sequence[Any]) -> None:
    """Delete the rows that have any of these values in a column. Nothing cascades."""
    if values:
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            sql = f'DELETE FROM {model._meta.db_table} WHERE "{column}" = %s'
            cursor.executemany(sql, [(value,) for value in values])


def marks(values: Sequence[Any]) -> str:
    """A placeholder for each."""
    return ", ".join(["%s"] * len(values))


def _insertion(table: str, columns: Sequence[str]) -> str:
    names = ", ".join([f'"{column}"' for column in columns])
    return f"INSERT INTO {table} ({names}) VALUES ({marks(columns)})"


def _stored(row: models.Model, fields: Sequence[Any], *, adding: bool) -> list[Any]:
    database = connections[DEFAULT_DB_ALIAS]
    return [field.get_db_prep_save(field.pre_save(row, adding), database) for field in fields]


@functools.cache
def _table(model: type[models.Model]) -> _Table:
    database = connections[DEFAULT_DB_ALIAS]
    fields: Sequence[Any] = model._meta.concrete_fields
    converters = [
        (position, column, convert)
        for position, column in enumerate(field.cached_col for field in fields)
        for convert in (*database.ops.get_db_converters(column), *column.get_db_converters(database))
    ]
    name = model._meta.db_table
    return _Table(name, fields, ", ".join([f'{name}."{field.column}"' for field in fields]), converters)
