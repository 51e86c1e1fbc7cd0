from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("stacks", "0001_initial")]

    operations = [
        migrations.RenameModel("Tally", "IncidentCounter"),
        migrations.RenameField("stack", "pokes", "wakeups"),
    ]
