"""Replaces the keys. It may be cut off at any point: the old keys go only when nothing needs them."""

from dataclasses import replace
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import connection, models, transaction

from stacks.models.encrypted import EncryptedField
from stacks.site.keys import load_keys, new_key, replace_keys

BATCH = 500


def rotate_keys(*, guests: bool = False) -> int:
    """Replaces the keys, and returns how many values it encrypted again. No other process may use the database."""
    old = load_keys(settings.ANNEAL_HOME)
    both = replace(old, data=[new_key(), *old.data])
    replace_keys(settings.ANNEAL_HOME, both)
    settings.ANNEAL_DATA_KEYS = both.data
    count = sum(_reencrypt(model, field) for model, field in encrypted_fields())
    _reach_the_disk()
    guest = new_key() if guests else old.guest
    replace_keys(
        settings.ANNEAL_HOME, replace(both, signing=new_key(), sandbox=new_key(), guest=guest, data=both.data[:1])
    )
    return count


def encrypted_fields() -> list[tuple[type[models.Model], EncryptedField]]:
    return [(model, f) for model in apps.get_models() for f in model._meta.fields if isinstance(f, EncryptedField)]


def _reencrypt(model: type[models.Model], field: EncryptedField) -> int:
    table, column, key = map(
        connection.ops.quote_name, (model._meta.db_table, str(field.column), str(model._meta.pk.column))
    )
    rows: Any = (
        model._base_manager.filter(**{f"{field.name}__isnull": False}).order_by("pk").values_list("pk", field.name)
    )
    count, rest = 0, rows
    while batch := list(rest[:BATCH]):
        with transaction.atomic(), connection.cursor() as cursor:
            reencrypted = [(field.get_prep_value(value), pk) for pk, value in batch]
            cursor.executemany(f"UPDATE {table} SET {column} = %s WHERE {key} = %s", reencrypted)
        count, rest = count + len(batch), rows.filter(pk__gt=batch[-1][0])
    return count


def _reach_the_disk() -> None:
    """Flushes SQLite's log to disk. A power cut could otherwise bring back values whose key is already gone."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
