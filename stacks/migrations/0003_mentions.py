import contextlib
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.db import migrations, models

from resources.registry import all_types
from stacks.models.mention import digest
from stacks.models.record import record_from_data
from stacks.plan.gate import ONLY_DELETES
from stacks.plan.relations import shared_keys


def index_records(apps: Any, editor: Any) -> None:
    database, mention = editor.connection.alias, apps.get_model("stacks", "Mention")
    records = apps.get_model("stacks", "StoredRecord").objects.using(database)
    for record_id in list(records.filter(container=False).values_list("id", flat=True)):
        with contextlib.suppress(ImproperlyConfigured):  # no key opens it, which `doctor` reports
            record = record_from_data(records.get(id=record_id).body)
            keys = shared_keys(all_types().get(record.implementation), record)
            mention.objects.using(database).bulk_create(mention(record_id=record_id, key=digest(key)) for key in keys)


def keep_confirmed_plans(apps: Any, editor: Any) -> None:
    """A running operation was confirmed from a preview that could list only deletes. It is held to just that."""
    running = apps.get_model("stacks", "Operation").objects.using(editor.connection.alias).filter(outcome="running")
    for operation_id, allowed in list(running.values_list("id", "allowed")):
        if allowed is not None:
            running.filter(id=operation_id).update(allowed=[*allowed, ONLY_DELETES])


class Migration(migrations.Migration):
    dependencies = [("stacks", "0002_plain_names")]

    operations = [
        migrations.CreateModel(
            "Mention",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(db_index=True, max_length=64)),
                (
                    "record",
                    models.ForeignKey(
                        "stacks.storedrecord", models.CASCADE, db_constraint=False, related_name="mentions"
                    ),
                ),
            ],
        ),
        migrations.RunPython(index_records, migrations.RunPython.noop),
        migrations.RunPython(keep_confirmed_plans, migrations.RunPython.noop),
    ]
