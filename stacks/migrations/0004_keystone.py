import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import stacks.models.sealed


class Migration(migrations.Migration):
    dependencies = [
        ("stacks", "0003_signinattempt_alter_operation_kind"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="project",
            name="in_keystone",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="Delegation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("rights", models.CharField(max_length=64)),
                ("lasting", models.BooleanField()),
                ("owner", models.CharField(max_length=255)),
                ("auth", stacks.models.sealed.SealedField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="delegations", to="stacks.project"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="stack",
            name="delegation",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="stacks.delegation"
            ),
        ),
        migrations.CreateModel(
            name="KeystoneAccount",
            fields=[
                ("id", models.CharField(max_length=64, primary_key=True, serialize=False)),
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="keystone",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="delegation",
            constraint=models.UniqueConstraint(fields=("project", "rights", "lasting"), name="one_delegation"),
        ),
    ]
