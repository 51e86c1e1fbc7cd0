import json
from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

from django.core.management import BaseCommand, CommandError

from stacks.management.remote import Data, add_place, api_from
from stacks.management.stored_plans import store
from stacks.management.terminal import printable
from stacks.models import Disks
from stacks.operations.healing import FIELDS

MOST_LISTED = 20
DISKS: dict[str, str] = {
    Disks.NONE: "A broken server that has a local disk is left to a person.",
    Disks.GROUPS: "A broken server's local disk is deleted with it, in a group. Outside one it is left to a person.",
    Disks.ALL: "A broken server's local disk is deleted with it.",
}


class Command(BaseCommand):
    help = "Let a stack or a project heal by itself, or show what healing did."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("stack", nargs="?", help="without one, the project")
        switch = parser.add_mutually_exclusive_group()
        on, off = "replace what a check finds missing or broken", "replace nothing"
        switch.add_argument("--on", dest="enabled", action="store_const", const=True, help=on)
        switch.add_argument("--off", dest="enabled", action="store_const", const=False, help=off)
        switch.add_argument("--inherit", action="store_true", help="follow the project's policy again")
        parser.add_argument("--stopped", action=BooleanOptionalAction, help="count a stopped server as broken")
        parser.add_argument("--disks", choices=Disks.values, help="whose local disk may go with a broken server")
        parser.add_argument("--most-at-once", type=int, metavar="N", help="stop if more resources of a stack fail")
        parser.add_argument("--most-per-hour", type=int, metavar="N", help="replacements in one stack")
        parser.add_argument("--most-stacks", type=int, metavar="N", help="stop if more stacks of the project fail")
        parser.add_argument("--propose", metavar="REASON", help="store a plan that asks for approval of the policy")
        parser.add_argument("--json", action="store_true", help="print JSON")
        add_place(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        name, changes = options["stack"], {field: options[field] for field in FIELDS if options[field] is not None}
        if options["inherit"] and (changes or name is None):
            raise CommandError("--inherit takes a stack, and no other setting.", returncode=2)
        if name is not None and "most_stacks" in changes:
            raise CommandError("--most-stacks is a setting of the project. Leave the stack out.", returncode=2)
        api = api_from(options)
        path = f"{'' if name is None else api.stack(name)}/healing"
        answer = api.ask("DELETE" if options["inherit"] else "PUT" if changes else "GET", path, changes or None)
        lines = _lines(answer, name)
        if options["propose"] is not None:
            wish = {"healing": "allow"} | ({"stack_name": name} if name else {})
            answer["stored_plan"] = store(api, wish, options["propose"])
            lines += ["", "Stored as plan {id}, for another member to approve: {url}".format(**answer["stored_plan"])]
        self.stdout.write(json.dumps(answer, indent=2) if options["json"] else printable(lines))


def _lines(answer: Data, name: str | None) -> list[str]:
    policy = answer["healing"]
    whose = f"{name}, which follows its project" if policy["inherited"] else name or "the project"
    lines = [f"Healing is {'on' if policy['enabled'] else 'off'} for {whose}."]
    if policy["stopped"]:
        lines.append("A stopped server counts as broken.")
    if policy["enabled"]:
        limits = "Limits: {most_at_once} resources at once, {most_per_hour} an hour, {most_stacks} stacks at once."
        lines += [DISKS[policy["disks"]], limits.format(**policy)]
    if policy["approver"]:
        lines.append(f"{policy['approver']} approved this policy, so a heal needs no further approval.")
    lines += [f"Warning: {warning}" for warning in answer["warnings"]]
    listed = [entry for n, entry in enumerate(answer["log"]) if n < MOST_LISTED or entry["standing"]]
    rows = ["{creation_time}  {stack_name}  {state}  {summary}".format(**entry) for entry in listed]
    return [*lines, "", *rows] if rows else lines
