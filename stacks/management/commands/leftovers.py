import json
from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from stacks.management.acting import add_confirmation
from stacks.management.remote import Api, Data, add_place, api_from
from stacks.management.stored_plans import add_saving, next_lines, require_one_way, store
from stacks.management.terminal import printable

SHOWN = ("id", "stack_name", "path", "implementation", "physical_id", "why", "status")
ROW = "{id}  {stack_name}/{path}  {implementation} {physical_id}  {why} {status}"


class Command(BaseCommand):
    help = "List the things that stacks have let go of, or delete or forget one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        deed = parser.add_mutually_exclusive_group()
        deed.add_argument("--delete", type=int, metavar="ID", help="delete it from the cloud")
        deed.add_argument("--forget", type=int, metavar="ID", help="take it off the list, and leave it in the cloud")
        add_place(parser)
        add_confirmation(parser)
        add_saving(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        require_one_way(options, "--delete", given=options["delete"] is not None)
        api = api_from(options, home_first=True)
        rows = [{name: row[name] for name in SHOWN} for row in reversed(api.get("/leftovers")["leftovers"])]
        if options["delete"] is None and options["forget"] is None:
            data, lines = {"leftovers": rows}, [ROW.format(**row).rstrip() for row in rows] or ["There are none."]
        else:
            data, lines = _act(api, rows, options)
        self.stdout.write(json.dumps(data, indent=2) if options["json"] else printable(lines))


def _act(api: Api, rows: list[Data], options: Data) -> tuple[Data, list[str]]:
    deleting = options["delete"] is not None
    deed = "delete" if deleting else "forget"
    if not (row := next((row for row in rows if row["id"] == options[deed]), None)):
        raise CommandError("There is no such leftover.")
    data, lines = {"leftover": row, "done": options["yes"]}, [ROW.format(**row).rstrip()]
    if options["save"]:
        stored = store(api, {"delete_leftover": row["id"]}, options["reason"])
        return data | {"stored_plan": stored}, [*lines, *next_lines(api, stored)]
    if options["yes"]:
        api.post(f"/leftovers/{row['id']}/{deed}", {"reason": options["reason"]})
        return data, [*lines, "A worker will delete it, and then it leaves the list." if deleting else "Forgotten."]
    if deleting:
        data |= api.get(f"/leftovers/{row['id']}/preview")
        lines += [f"In the cloud it is {data['health']}.", *(f"In the way: {blocker}" for blocker in data["blockers"])]
    return data, [*lines, "Nothing was changed. To do it, add: --yes --reason WHY"]
