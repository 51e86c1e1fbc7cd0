import json
import os
import sys
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.core.management import BaseCommand, CommandError

from stacks.hot import Invalid, Source
from stacks.management.acting import DEFAULT_PROJECT, local_actor
from stacks.management.plans import Data, plan_lines, verdicts
from stacks.management.remote import remote_plan
from stacks.management.sources import add_source, source_from
from stacks.management.terminal import printable
from stacks.operations.stacks.previews import plan_data, preview_create, preview_update
from stacks.operations.templates.sources import with_fetched_files

OBJECTED = 3


class Command(BaseCommand):
    help = (
        "Show what creating or updating a stack would do, and change nothing.\n"
        "Exits with 0 if there is a plan, 1 if not, 2 if a file is unreadable, 3 as --fail-on asks."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("stack", help="the stack's name; if there is none, the plan is to create it")
        add_source(parser)
        where = parser.add_mutually_exclusive_group()
        where.add_argument("--cloud", help="ask the Anneal that clouds.yaml has under this name (default: OS_CLOUD)")
        where.add_argument("--project", help="read this project in ANNEAL_HOME (default without a cloud: demo)")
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
    name, converge = options["stack"], options["converge"]
    if not options["project"] and (cloud := options["cloud"] or os.environ.get("OS_CLOUD")):
        return remote_plan(cloud, name, source, converge=converge)
    actor, source = local_actor(options["project"] or DEFAULT_PROJECT), with_fetched_files(source)
    if stack := actor.project.stacks.filter(name=name, deleted_at=None).first():
        return plan_data(preview_update(actor, stack, source, converge=converge))
    return plan_data(preview_create(actor, name, source))
