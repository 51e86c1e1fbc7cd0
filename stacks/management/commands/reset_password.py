import os
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from stacks.management import database
from stacks.management.acting import account
from stacks.operations.accounts.users import restore_access
from stacks.operations.maintenance.bootstrap import ADMIN


class Command(BaseCommand):
    help = "Give a user a new password.\nIt is generated; for admin, ANNEAL_ADMIN_PASSWORD is used if it is set."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user", nargs="?", default=ADMIN, help="default: %(default)s")

    def handle(self, *args: Any, user: str, **options: Any) -> None:
        database.require_ready()
        given = os.environ.get("ANNEAL_ADMIN_PASSWORD", "") if user == ADMIN else ""
        password = restore_access(account(), user, given)
        self.stdout.write(f"The password of {user} is now {'the one in ANNEAL_ADMIN_PASSWORD' if given else password}")
