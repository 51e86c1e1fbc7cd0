"""Migrates the database, and checks that this release can use it with these keys."""

from django.core.management import CommandError, call_command
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.migrations.executor import MigrationExecutor

from stacks.models import Blob

OTHERS = """SELECT count(*) FROM pg_stat_activity
WHERE datname = current_database() AND application_name = 'anneal' AND pid <> pg_backend_pid()"""


def migrate(alias: str = DEFAULT_DB_ALIAS) -> None:
    if _behind(alias):
        call_command("migrate", database=alias, verbosity=0, interactive=False, skip_checks=True)
    _try_keys(alias)


def require_ready() -> None:
    if _behind(DEFAULT_DB_ALIAS):
        raise CommandError("The database is not set up for this release; run `anneal setup` first.")
    _try_keys(DEFAULT_DB_ALIAS)


def require_unshared() -> None:
    """Refuses if another Anneal process is connected to PostgreSQL. The home's lock covers only this machine."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(OTHERS)
            if cursor.fetchone()[0]:
                raise CommandError("Anneal is using this database from elsewhere; stop it on every machine first.")


def _behind(alias: str) -> bool:
    """True if the database has migrations to run. Refuses one that a newer release wrote."""
    executor = MigrationExecutor(connections[alias])
    loader = executor.loader
    known = {*loader.disk_migrations, *(old for new in loader.disk_migrations.values() for old in new.replaces)}
    if newer := sorted(name for app, name in loader.applied_migrations.keys() - known if app == "stacks"):
        raise CommandError(
            f"This data was written by a newer release of Anneal (it has {newer[-1]}); upgrade to use it."
        )
    return bool(executor.migration_plan(loader.graph.leaf_nodes()))


def _try_keys(alias: str) -> None:
    """Reads one encrypted value, which raises if the keys belong to another installation."""
    Blob.objects.using(alias).first()
