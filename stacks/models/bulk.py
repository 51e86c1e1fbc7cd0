"""Writes many rows at once. The ORM's bulk_create costs more per row than all the rest of a step."""

from collections.abc import Sequence
from typing import Any

from django.db import connection, models


def insert(model: type[models.Model], columns: Sequence[str], rows: list[tuple[Any, ...]], *, upsert: bool) -> None:
    if not rows:
        return
    names = [connection.ops.quote_name(column) for column in columns]
    table = connection.ops.quote_name(model._meta.db_table)
    sql = f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join(['%s'] * len(names))})"
    if upsert:
        sql += f" ON CONFLICT (id) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in names)}"
    with connection.cursor() as cursor:
        cursor.executemany(sql, rows)
