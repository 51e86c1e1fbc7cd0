import json
from argparse import ArgumentParser
from collections.abc import Iterable
from typing import Any

from django.core.management import BaseCommand, CommandError

from stacks.hot import Invalid
from stacks.management.following import add_waiting, report
from stacks.management.remote import Api, Data, add_place, api_from
from stacks.management.stored_plans import next_lines, store, stored_lines
from stacks.management.terminal import printable

ON_A_PLAN = ("show", "approve", "reject", "apply")
PROPOSALS = ("suspend", "abandon", "delete-snapshot")
ROW = "{id:<6}{status:<10}{title}  (by {author})"
MOST_LISTED = 1000


class Command(BaseCommand):
    help = (
        "List the stored plans, or show, approve, reject or apply one.\n"
        "`plan`, `repair` and `leftovers` store one with --save. `plans propose` stores what they do not cover."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("verb", nargs="?", default="list", choices=("list", *ON_A_PLAN, "propose"))
        parser.add_argument("what", nargs="?", help=f"a plan's number; to propose, one of: {', '.join(PROPOSALS)}")
        parser.add_argument("--stack", help="the stack to list the plans of, or to propose for")
        parser.add_argument("--snapshot", metavar="ID", help="the snapshot to propose deleting")
        parser.add_argument("--all", action="store_true", help="also list those that are stale, rejected or applied")
        parser.add_argument("--reason", default="", metavar="TEXT", help="why, for the audit log")
        add_waiting(parser)
        parser.add_argument("--json", action="store_true", help="print JSON")
        add_place(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        _check(options)
        api, verb = api_from(options), options["verb"]
        if verb == "list":
            status = None if options["all"] else "open"
            rows = api.get("/plans", status=status, stack_name=options["stack"], limit=MOST_LISTED)["stored_plans"]
            lines = [ROW.format(**row) + " DESTROYS" * row["destroys"] for row in rows] or ["There are none."]
            more = [f"These are the latest {MOST_LISTED:,}."] if len(rows) == MOST_LISTED else []
            self._print(options, {"stored_plans": rows}, [*lines, *more])
            return
        stored = _act(api, options)
        if verb == "apply" and stored["operation"]:
            report(self, api, {name: stored[name] for name in ("stack_name", "stack_id", "operation")}, options)
        else:
            details = stored_lines(stored) if verb in ("show", "propose") else ()
            self._print(options, {"stored_plan": stored}, [*details, *next_lines(api, stored)])

    def _print(self, options: Data, data: Data, lines: Iterable[str]) -> None:
        self.stdout.write(json.dumps(data, indent=2) if options["json"] else printable(lines))


def _check(options: Data) -> None:
    verb, what = options["verb"], options["what"] or ""
    if verb in ON_A_PLAN and not (what.isascii() and what.isdigit()):
        raise CommandError(f"Give the number of the plan to {verb}.", returncode=2)
    if verb == "list" and what:
        raise CommandError("To list one stack's plans, give --stack.", returncode=2)
    if verb == "propose" and not (what in PROPOSALS and options["stack"]):
        raise CommandError(f"Give one of {', '.join(PROPOSALS)}, and --stack.", returncode=2)
    if (what == "delete-snapshot") != bool(options["snapshot"]):
        raise CommandError("--snapshot goes with `propose delete-snapshot`, which needs it.", returncode=2)


def _act(api: Api, options: Data) -> Data:
    verb, what = options["verb"], options["what"]
    if verb == "propose":
        change = {"delete_snapshot": options["snapshot"]} if options["snapshot"] else {"action": what}
        return store(api, {"stack_name": options["stack"], **change}, options["reason"])
    if verb == "show":
        return dict(api.get(f"/plans/{what}")["stored_plan"])
    try:
        return dict(api.post(f"/plans/{what}/{verb}", {"reason": options["reason"]})["stored_plan"])
    except Invalid as error:  # as when an image that it names has gone
        raise CommandError(error) from None
