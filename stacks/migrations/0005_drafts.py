import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import stacks.models.encrypted


class Migration(migrations.Migration):
    dependencies = [
        ("stacks", "0004_outbox"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="SavedDraft",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("contents", stacks.models.encrypted.EncryptedField()),
                ("window", models.CharField(max_length=36)),
                ("edits", models.PositiveIntegerField()),
                ("saved_at", models.DateTimeField(auto_now=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="stacks.project"
                    ),
                ),
                (
                    "stack",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="stacks.stack"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("user", "stack"), name="one_draft_per_stack"),
                    models.UniqueConstraint(
                        condition=models.Q(("stack", None)), fields=("user", "project"), name="one_new_draft"
                    ),
                ],
            },
        ),
    ]
