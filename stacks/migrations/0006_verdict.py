import contextlib
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.db import migrations, models
from django.db.models.functions import Concat

from stacks.models.record import record_from_data
from stacks.models.verdict import set_verdict


def judge_stacks(apps: Any, editor: Any) -> None:
    stacks = apps.get_model("stacks", "Stack").objects.using(editor.connection.alias)
    stacks.update(shown_status=Concat("action", models.Value("_"), "status"))
    for stack_id in list(stacks.values_list("id", flat=True)):
        with contextlib.suppress(ImproperlyConfigured):  # no key opens it, which `doctor` reports
            stack = stacks.get(id=stack_id)
            bodies = stack.stored_records.order_by("created").values_list("body", flat=True)
            set_verdict(stack, map(record_from_data, bodies))
            stack.save(update_fields=["condition", "trouble", "shown_status"])


def note_failed_deletes(apps: Any, editor: Any) -> None:
    entries = apps.get_model("stacks", "AuditEntry").objects.using(editor.connection.alias)
    leftovers = apps.get_model("stacks", "Leftover").objects.using(editor.connection.alias)
    failed = leftovers.filter(status__startswith="The delete failed").values_list("project_id", "physical_id", "status")
    for project_id, physical_id, status in failed:
        asked = entries.filter(project_id=project_id, action="delete leftover", before__physical_id=physical_id)
        asked.update(outcome="failed", summary=status)


class Migration(migrations.Migration):
    dependencies = [("stacks", "0005_drafts")]

    operations = [
        migrations.RenameField("stack", "health", "condition"),
        migrations.AddField("stack", "shown_status", models.CharField(default="CREATE_COMPLETE", max_length=32)),
        migrations.AddField("auditentry", "outcome", models.CharField(blank=True, max_length=16)),
        migrations.AddField("auditentry", "summary", models.TextField(blank=True)),
        migrations.RunPython(judge_stacks, migrations.RunPython.noop),
        migrations.RunPython(note_failed_deletes, migrations.RunPython.noop),
    ]
