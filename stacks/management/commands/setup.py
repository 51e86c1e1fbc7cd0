import os
from typing import Any

from django.core.management import BaseCommand

from stacks.management import database, home
from stacks.operations.maintenance.bootstrap import ADMIN, bootstrap
from stacks.operations.retention import schedule_pruning


class Command(BaseCommand):
    help = "Make the keys, the tables and the first administrator, or upgrade them. `up` does this itself."

    def handle(self, *args: Any, **options: Any) -> None:
        with home.in_use():
            self.stdout.write(f"The database is ready.\n{set_up()}")


def set_up() -> str:
    """Returns how to sign in."""
    database.migrate()
    schedule_pruning()
    given = os.environ.get("ANNEAL_ADMIN_PASSWORD", "")
    if not (password := bootstrap(given)):
        return f"Sign in as {ADMIN}, with the password from the first start. `anneal reset-password` makes a new one."
    if given:
        return f"Sign in as {ADMIN}, with the password in ANNEAL_ADMIN_PASSWORD."
    return f"Sign in as {ADMIN}, with the password {password} (it is shown only this once)."
