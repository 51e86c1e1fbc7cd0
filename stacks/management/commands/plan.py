import json
import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from stacks.hot import Invalid, Source
from stacks.management.markdown import plan_markdown, problems_markdown
from stacks.management.plans import Data, plan_lines, verdicts
from stacks.management.remote import Api, add_place, api_from
from stacks.management.sources import add_source, problems_json, source_body, source_from
from stacks.management.stored_plans import add_saving, next_lines, store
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
        add_saving(parser)
        parser.add_argument("--reason", default="", metavar="TEXT", help="why, for whoever reviews the stored plan")
        parser.add_argument("--markdown", action="store_true", help="print a comment for a pull request")
        parser.add_argument("--converge", action="store_true", help="look at every resource before deciding")
        parser.add_argument(
            "--fail-on",
            action="append",
            default=[],
            choices=("change", "destroy", "data-loss", "interruption", "reach", "quota"),
            help=f"exit with {OBJECTED} if the plan has that; may be repeated",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["json"] and options["markdown"]:
            raise CommandError("Give either --json or --markdown.", returncode=2)
        try:
            source, api = source_from(options), api_from(options)
            stored = _stored(api, source, options) if options["save"] else None
            plan = stored["plan"] if stored else _plan(api, source, options)
        except Invalid as error:
            if options["markdown"]:
                self.stdout.write(problems_markdown(options["stack"], error.problems))
            elif options["json"]:
                self.stdout.write(problems_json(error))
            else:
                raise CommandError(error) from None
            sys.exit(1)
        verdict = verdicts(plan)
        if options["json"]:
            self.stdout.write(json.dumps({"valid": True, **verdict, **plan, "stored_plan": stored}, indent=2))
        elif options["markdown"]:
            self.stdout.write(plan_markdown(options["stack"], plan, stored))
        else:
            *steps, counts = plan_lines(plan)
            checksum = f"Checksum: {plan['checksum']}"
            self.stdout.write(printable([*steps, checksum, counts, *(next_lines(api, stored) if stored else ())]))
        if any(verdict[name.replace("-", "_")] for name in options["fail_on"]):
            sys.exit(OBJECTED)


def _stored(api: Api, source: Source, options: Data) -> Data:
    change = {"stack_name": options["stack"], **source_body(source), "converge": options["converge"]}
    return store(api, change, options["reason"])


def _plan(api: Api, source: Source, options: Data) -> Data:
    name, body = options["stack"], source_body(source)
    if stack := api.find_stack(name):
        answer = api.ask("PUT", f"{stack}/preview", {**body, "converge": options["converge"]})
    else:
        answer = api.post("/stacks/preview", {**body, "stack_name": name})
    if "plan" not in answer:
        raise CommandError(f"{api} has an orchestration service that is not Anneal.")
    return dict(answer["plan"])
