"""Whether the database is one that this release, with these keys, can work on."""

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from stacks.models import Blob


def migrate() -> None:
    if _behind():
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    _try_keys()


def require_ready() -> None:
    if _behind():
        raise CommandError("The database is not set up for this release; run `anneal setup` first.")
    _try_keys()


def _behind() -> bool:
    executor = MigrationExecutor(connection)
    loader = executor.loader
    known = {*loader.disk_migrations, *(old for new in loader.disk_migrations.values() for old in new.replaces)}
    if any(app == "stacks" for app, _ in loader.applied_migrations.keys() - known):
        where = settings.ANNEAL_HOME if connection.vendor == "sqlite" else "the database"
        raise CommandError(f"The data in {where} was written by a newer release of Anneal; upgrade to use it.")
    return bool(executor.migration_plan(loader.graph.leaf_nodes()))


def _try_keys() -> None:
    """Reading a sealed value raises if the keys are another installation's."""
    Blob.objects.first()
