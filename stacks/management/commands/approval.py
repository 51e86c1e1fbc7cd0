import json
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from stacks.management.remote import add_place, api_from
from stacks.management.stored_plans import next_lines, store
from stacks.management.terminal import printable
from stacks.models.approval import APPROVALS


class Command(BaseCommand):
    help = (
        "Show or set which changes need a second person's approval.\n"
        "A stricter rule holds at once. A laxer one is stored as a plan, which needs approval itself."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("rule", nargs="?", choices=APPROVALS, help="none, those that destroy, or all")
        parser.add_argument("--stack", help="this stack's rule, not the project's")
        parser.add_argument("--reason", default="", metavar="TEXT", help="why, for the audit log")
        parser.add_argument("--json", action="store_true", help="print JSON")
        add_place(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        api, name, wanted = api_from(options), options["stack"], options["rule"]
        path = f"{api.stack(name) if name is not None else ''}/approval"
        rules, stored = api.get(path), None
        if wanted and APPROVALS[wanted] < APPROVALS[rules["approval"]]:
            stored = store(api, {"approval": wanted} | ({"stack_name": name} if name else {}), options["reason"])
        elif wanted:
            rules = api.ask("PUT", path, {"approval": wanted, "reason": options["reason"]})
        inherited = ", by the rule of its project or its parent" * (rules["effective"] != rules["approval"])
        lines = [f"{APPROVALS[rules['effective']].label} in {f'stack {name}' if name else 'the project'}{inherited}."]
        if stored:
            lines += ["Relaxing a rule needs approval too, so that is stored as a plan.", *next_lines(api, stored)]
        self.stdout.write(
            json.dumps(rules | {"stored_plan": stored}, indent=2) if options["json"] else printable(lines)
        )
