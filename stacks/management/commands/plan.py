import json
import sys
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.core.management import BaseCommand, CommandError

from stacks.hot import Invalid, Source
from stacks.management.plans import Data, plan_lines, verdicts
from stacks.management.remote import add_place, api_from
from stacks.management.sources import add_source, source_body, source_from
from stacks.management.terminal import printable

OBJECTED = 3


class Command(BaseCommand):
    help = (
        "Show what creating or updating a stack would do, and change nothing.\n"
        "Exits with 0 if there is a plan, 1 if not, 2 if a file is unreadable, 3 as --fail-on asks."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("stack", help="the stack's name; if there is none, the plan is to create it")
        add_source(parser)
        add_place(parser)
        parser.add_argument("--converge", action="store_true", help="look at every resource before deciding")
        parser.add_argument(
            "--fail-on",
            action="append",
            default=[],
            choices=("change", "destroy", "data-loss", "interruption", "reach"),
            help=f"exit with {OBJECTED} if the plan has that; may be repeated",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            plan = _plan(source_from(options), options)
        except Invalid as error:
            if not options["json"]:
                raise CommandError(error) from None
            self.stdout.write(json.dumps({"valid": False, "problems": list(map(asdict, error.problems))}, indent=2))
            sys.exit(1)
        verdict = verdicts(plan)
        if options["json"]:
            self.stdout.write(json.dumps({"valid": True, **verdict, **plan}, indent=2))
        else:
            self.stdout.write(printable(plan_lines(plan)))
        if any(verdict[name.replace("-", "_")] for name in options["fail_on"]):
            sys.exit(OBJECTED)


def _plan(source: Source, options: Data) -> Data:
    api, name, body = api_from(options), options["stack"], source_body(source)
    if stack := api.find_stack(name):
        answer = api.ask("PUT", f"{stack}/preview", {**body, "converge": options["converge"]})
    else:
        answer = api.post("/stacks/preview", {**body, "stack_name": name})
    if "plan" not in answer:
        raise CommandError(f"{api} has an orchestration service that is not Anneal.")
    return dict(answer["plan"])
