import contextlib
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.db import migrations, models

from stacks.models.record import record_from_data
from stacks.models.search import COLUMNS, hidden_addresses, index_rows


def index_records(apps: Any, editor: Any) -> None:
    database, entry = editor.connection.alias, apps.get_model("stacks", "SearchEntry")
    stacks = apps.get_model("stacks", "Stack").objects.using(database)
    records = apps.get_model("stacks", "StoredRecord").objects.using(database)
    columns = ", ".join(map(editor.quote_name, COLUMNS))
    insert = f"INSERT INTO {entry._meta.db_table} ({columns}) VALUES (%s, %s, %s, %s, %s)"
    for stack_id, project_id in list(stacks.filter(deleted_at=None).values_list("id", "project_id")):
        with contextlib.suppress(ImproperlyConfigured):  # no key opens it, which `doctor` reports
            hidden = hidden_addresses(stacks.values_list("parameters", flat=True).get(id=stack_id))
            bodies = records.filter(stack_id=stack_id).values_list("body", flat=True).iterator(100)
            rows = [row for body in bodies for row in index_rows(project_id, record_from_data(body))]
            with editor.connection.cursor() as cursor:
                cursor.executemany(insert, [row for row in rows if row[-1] not in hidden])


class Migration(migrations.Migration):
    dependencies = [("stacks", "0007_brief_records")]

    operations = [
        migrations.CreateModel(
            "SearchEntry",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("project_id", models.CharField(max_length=64)),
                ("key", models.BinaryField()),
                ("field", models.CharField(max_length=16)),
                ("value", models.TextField()),
                (
                    "record",
                    models.ForeignKey(
                        "stacks.storedrecord", models.CASCADE, db_constraint=False, related_name="search_entries"
                    ),
                ),
            ],
            options={"indexes": [models.Index(fields=["project_id", "key"], name="search_key")]},
        ),
        migrations.RunPython(index_records, migrations.RunPython.noop),
    ]
