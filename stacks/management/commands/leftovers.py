import json
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from stacks.management.acting import add_confirmation, local_actor
from stacks.management.terminal import printable
from stacks.operations.access import Actor
from stacks.operations.leftovers import delete_leftover, forget_leftover, leftover_of, preview_leftover

SHOWN = ("id", "stack_name", "path", "implementation", "physical_id", "why", "status")
ROW = "{id}  {stack_name}/{path}  {implementation} {physical_id}  {why} {status}"


class Command(BaseCommand):
    help = "List the things that stacks have let go of, or delete or forget one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        deed = parser.add_mutually_exclusive_group()
        deed.add_argument("--delete", type=int, metavar="ID", help="delete it from the cloud")
        deed.add_argument("--forget", type=int, metavar="ID", help="take it off the list, and leave it in the cloud")
        add_confirmation(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        actor = local_actor(options["project"])
        if options["delete"] is None and options["forget"] is None:
            rows = list(actor.project.leftovers.order_by("id").values(*SHOWN))
            data, lines = {"leftovers": rows}, [ROW.format(**row).rstrip() for row in rows] or ["There are none."]
        else:
            data, lines = _act(actor, options)
        self.stdout.write(json.dumps(data, indent=2) if options["json"] else printable(lines))


def _act(actor: Actor, options: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    deleting = options["delete"] is not None
    leftover = leftover_of(actor, options["delete" if deleting else "forget"])
    row = {name: getattr(leftover, name) for name in SHOWN}
    data, lines = {"leftover": row, "done": options["yes"]}, [ROW.format(**row).rstrip()]
    if options["yes"]:
        (delete_leftover if deleting else forget_leftover)(actor, leftover, options["reason"])
        return data, [*lines, "A worker will delete it, and then it leaves the list." if deleting else "Forgotten."]
    if deleting:
        health, blockers = preview_leftover(actor, leftover)
        data |= {"health": health, "blockers": [f"{b.kind} {b.name or b.id} {b.relation}" for b in blockers]}
        lines += [f"In the cloud it is {health}.", *(f"In the way: {blocker}" for blocker in data["blockers"])]
    return data, [*lines, "Nothing was changed. To do it, add: --yes --reason WHY"]
