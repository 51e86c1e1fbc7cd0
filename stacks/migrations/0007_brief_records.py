from django.db import migrations

import stacks.models.encrypted


class Migration(migrations.Migration):
    dependencies = [
        ("stacks", "0006_verdict"),
    ]

    operations = [
        migrations.AddField(
            model_name="storedrecord",
            name="brief",
            field=stacks.models.encrypted.EncryptedField(null=True),
        ),
    ]
