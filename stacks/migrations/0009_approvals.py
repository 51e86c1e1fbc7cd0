import django.db.models.deletion
from django.db import migrations, models

import stacks.models.encrypted


class Migration(migrations.Migration):
    dependencies = [
        ("stacks", "0008_search"),
    ]

    operations = [
        migrations.AddField(
            model_name="apisecret",
            name="plan_only",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="StoredPlan",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("stack_name", models.CharField(blank=True, max_length=255)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("create", "Create"),
                            ("update", "Update"),
                            ("repair", "Repair"),
                            ("suspend", "Suspend"),
                            ("abandon", "Abandon"),
                            ("delete-snapshot", "Delete Snapshot"),
                            ("delete-leftover", "Delete Leftover"),
                            ("relax", "Relax"),
                        ],
                        max_length=16,
                    ),
                ),
                ("title", models.TextField()),
                ("wish", stacks.models.encrypted.EncryptedField()),
                ("shown", stacks.models.encrypted.EncryptedField()),
                ("destroys", models.BooleanField()),
                ("digest", models.CharField(max_length=64)),
                ("checksum", models.CharField(blank=True, max_length=64)),
                ("last_operation", models.BigIntegerField(default=0)),
                ("revision", models.PositiveIntegerField(null=True)),
                ("author", models.CharField(max_length=255)),
                ("person", models.CharField(max_length=255)),
                ("reason", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("proposed", "Proposed"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("applied", "Applied"),
                        ],
                        default="proposed",
                        max_length=16,
                    ),
                ),
                ("reviewer", models.CharField(blank=True, max_length=255)),
                ("comment", models.TextField(blank=True)),
                ("reviewed_at", models.DateTimeField(null=True)),
                ("applier", models.CharField(blank=True, max_length=255)),
                (
                    "operation",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="stacks.operation"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="plans", to="stacks.project"
                    ),
                ),
                (
                    "stack",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="stacks.stack"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ApprovalRule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "approval",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "No change needs approval"),
                            (1, "Changes that destroy need approval"),
                            (2, "Every change needs approval"),
                        ]
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="approval_rules", to="stacks.project"
                    ),
                ),
                (
                    "stack",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="stacks.stack"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("stack", None)), fields=("project",), name="one_project_rule"
                    )
                ],
            },
        ),
    ]
