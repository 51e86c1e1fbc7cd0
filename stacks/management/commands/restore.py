from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from stacks.management import home
from stacks.management.archive import restore
from stacks.models import Stack


class Command(BaseCommand):
    help = "Fill a new home, or a new DATABASE_URL, from a backup.\nThis also moves between SQLite and PostgreSQL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="what `anneal backup` wrote")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        home.make_folder(settings.ANNEAL_HOME)
        with home.alone():
            try:
                restore(file)
            except OSError as error:
                raise CommandError(f"Cannot restore {file}: {error.strerror}.") from None
        count = Stack.objects.live().count()
        self.stdout.write(
            f"Restored {count} stack{'s' * (count != 1)}. Start Anneal, then check those that have changed since."
        )
