from typing import Any

from django.core.management import BaseCommand

from stacks.management import database, home
from stacks.operations.retention import prune


class Command(BaseCommand):
    help = "Forget old events, old drafts and deleted stacks now. The workers do this every hour."

    def handle(self, *args: Any, **options: Any) -> None:
        with home.in_use():
            database.require_ready()
            pruned = prune()
        self.stdout.write(
            f"Removed deleted stacks: {pruned.stacks:,}; events: {pruned.events:,}; files: {pruned.files:,}."
        )
