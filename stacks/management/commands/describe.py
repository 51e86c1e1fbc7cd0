from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from stacks.management.remote import add_place, api_from


class Command(BaseCommand):
    help = "Print a template that imports the things which have these ids, and change nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id", nargs="+", help="the id of a thing in the cloud; for a key pair, its name")
        add_place(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(api_from(options).get("/describe", id=options["id"])["template"], ending="")
