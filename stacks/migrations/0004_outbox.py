import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("stacks", "0003_mentions"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="watch",
            name="known_findings",
        ),
        migrations.AddField(
            model_name="watch",
            name="reported",
            field=models.JSONField(default=list),
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("notice_id", models.CharField(max_length=36)),
                (
                    "event",
                    models.CharField(
                        choices=[("failure", "Failure"), ("drift", "Drift"), ("test", "Test")], max_length=16
                    ),
                ),
                ("condition", models.CharField(max_length=16)),
                ("trouble", models.TextField(blank=True)),
                ("receiver", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("delivered", "Delivered"), ("given up", "Given Up")],
                        default="waiting",
                        max_length=16,
                    ),
                ),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("tries", models.PositiveIntegerField(default=0)),
                ("tried_at", models.DateTimeField(null=True)),
                ("outcome", models.TextField(blank=True)),
                (
                    "operation",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="stacks.operation"
                    ),
                ),
                (
                    "stack",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="deliveries", to="stacks.stack"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["state", "due_at"], name="delivery_due")],
            },
        ),
    ]
