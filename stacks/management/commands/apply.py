import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from stacks.hot import Invalid
from stacks.management.following import add_waiting, report
from stacks.management.remote import add_place, api_from
from stacks.management.sources import add_source, problems_json, source_body, source_from


class Command(BaseCommand):
    help = (
        "Create or update a stack.\n"
        "Exits with 0 if that succeeded (with --no-wait, started); with 1 if not; with 2 if a file is unreadable."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("stack", help="the stack's name; if there is none, it is created")
        add_source(parser)
        add_place(parser)
        parser.add_argument("--converge", action="store_true", help="look at every resource before deciding")
        parser.add_argument("--checksum", metavar="SUM", help="change nothing unless it would do what that plan showed")
        parser.add_argument("--reason", default="", metavar="TEXT", help="why, for the audit log")
        add_waiting(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if options["checksum"] == "":  # as from a variable that a script failed to set
            raise CommandError("The checksum is empty.", returncode=2)
        given = {name: options[name] for name in ("converge", "checksum", "reason") if options[name]}
        try:
            body = {"stack_name": options["stack"], **source_body(source_from(options)), **given}
            api = api_from(options)
            started = api.post("/apply", body)
        except Invalid as error:
            if not options["json"]:
                raise CommandError(error) from None
            self.stdout.write(problems_json(error))
            sys.exit(1)
        report(self, api, started, options)
