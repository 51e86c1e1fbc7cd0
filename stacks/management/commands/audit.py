import json
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from stacks.management.remote import add_place, api_from


class Command(BaseCommand):
    help = "Print the audit log of the whole installation as JSON lines. From another machine it takes a superuser."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--after", type=int, default=0, metavar="CURSOR", help="that of the last line you have")
        add_place(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        api, cursor = api_from(options), options["after"]
        while lines := api.get("/audit", after=cursor)["lines"]:
            self.stdout.write("\n".join(map(json.dumps, lines)))
            cursor = lines[-1]["cursor"]
