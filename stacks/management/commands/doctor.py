import json
import sys
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.core.management import BaseCommand

from stacks.management import database, home
from stacks.operations.maintenance.doctor import examine


class Command(BaseCommand):
    help = "Check the invariants of every stack, the keys and the queue, while Anneal runs.\nExits with 1 on a finding."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        with home.in_use():
            database.require_ready()
            findings = list(examine())
        if options["json"]:
            self.stdout.write(json.dumps({"findings": list(map(asdict, findings))}, indent=2))
        else:
            self.stdout.write("\n".join(f"{found.subject}: {found.problem}." for found in findings) or "All is well.")
        if findings:
            sys.exit(1)
