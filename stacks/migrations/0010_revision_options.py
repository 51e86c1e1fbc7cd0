from typing import Any

from django.db import migrations, models


def note_the_present_options(apps: Any, editor: Any) -> None:
    """A stack's tags and timeout become those of the revisions that it stands on. Of older ones they are not known."""
    revisions = apps.get_model("stacks", "Revision").objects.using(editor.connection.alias)
    stacks = apps.get_model("stacks", "Stack").objects.using(editor.connection.alias).filter(deleted_at=None)
    for asked, reached, tags, minutes in stacks.values_list("revision_id", "good_id", "tags", "timeout_minutes"):
        revisions.filter(id__in={asked, reached} - {None}).update(options={"tags": tags, "timeout_minutes": minutes})


class Migration(migrations.Migration):
    dependencies = [
        ("stacks", "0009_approvals"),
    ]

    operations = [
        migrations.AddField(
            model_name="revision",
            name="options",
            field=models.JSONField(default=dict),
        ),
        migrations.RunPython(note_the_present_options, migrations.RunPython.noop),
    ]
