from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from stacks.management import database, home
from stacks.operations.maintenance.rotation import rotate_keys
from stacks.site.keys import KEYS_FILE


class Command(BaseCommand):
    help = "Replace the keys and encrypt everything anew, while Anneal is stopped.\nEverybody has to sign in again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--guests", action="store_true", help="also end the signal and polling URLs that servers hold"
        )

    def handle(self, *args: Any, guests: bool, **options: Any) -> None:
        with home.alone():
            database.require_ready()
            database.require_unshared()
            count = rotate_keys(guests=guests)
        self.stdout.write(
            f"Encrypted {count:,} values anew. Other machines need the new {settings.ANNEAL_HOME / KEYS_FILE}."
        )
