import sqlite3
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from stacks.management import database, home
from stacks.management.archive import back_up


class Command(BaseCommand):
    help = "Write the database, the sandbox and the keys to one file, while Anneal runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="for example anneal.tar.gz; it must not exist yet")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        if file.exists():
            raise CommandError(f"{file} exists already; name another file.")
        with home.in_use():
            database.require_ready()
            try:
                back_up(file)
            except (OSError, sqlite3.Error) as error:
                raise CommandError(f"Cannot write {file}: {getattr(error, 'strerror', None) or error}.") from None
        self.stdout.write(f"Wrote {file}. It holds the keys, so keep it as safe as the credentials in it.")
