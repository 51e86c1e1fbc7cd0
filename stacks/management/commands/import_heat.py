import getpass
import json
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from stacks.management.acting import DEFAULT_PROJECT, add_confirmation, local_actor
from stacks.management.plans import Data
from stacks.management.terminal import printable
from stacks.operations.access import Actor
from stacks.operations.importing import ImportPlan, ImportRequest, heat_stacks, import_stack, preview_import
from stacks.operations.templates.sources import read_environment


class Command(BaseCommand):
    help = "List the stacks in a running Heat, or show or make the import of one. Heat and the cloud are only read."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("stack", nargs="?", help="its name or id in Heat; without it, Heat's stacks are listed")
        parser.add_argument("--heat-url", default="", metavar="URL", help="default: the catalog's")
        parser.add_argument("--name", default="", help="what to call it here; default: as in Heat")
        parser.add_argument("-e", dest="environment", metavar="FILE", help="an environment with the hidden parameters")
        parser.add_argument("--leave-unsupported", action="store_true", help="leave things of unknown types unmanaged")
        parser.add_argument("--stuck", action="store_true", help="take it although Heat shows it IN_PROGRESS")
        parser.add_argument("--checksum", default="", help="refuse to take anything but what was shown with this")
        parser.add_argument("--project", default=DEFAULT_PROJECT, help="default: %(default)s")
        add_confirmation(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        actor = local_actor(options["project"])
        if options["stack"]:
            data = _import(actor, options)
            lines = _import_lines(data)
        else:
            url, stacks = heat_stacks(actor, options["heat_url"])
            data = {"heat": url, "stacks": [asdict(stack) for stack in stacks]}
            lines = _list_lines(data)
        self.stdout.write(json.dumps(data, indent=2) if options["json"] else printable(lines))
        if data.get("refusals"):
            raise CommandError(f"Stack {data['heat_stack']['name']} cannot be imported like this.")


def _list_lines(data: Data) -> Iterator[str]:
    yield f"Heat at {data['heat']} has {len(data['stacks'])} stack(s) of this project."
    for stack in data["stacks"]:
        here = f"  (here as {stack['imported_as']})" if stack["imported_as"] else ""
        yield f"{stack['id']}  {stack['status']:<20}{stack['name']}{here}"


def _import(actor: Actor, options: Data) -> Data:
    request = ImportRequest(options["stack"], options["heat_url"], options["name"], _values_in(options["environment"]))
    request = replace(request, leave_unsupported=options["leave_unsupported"], stuck=options["stuck"])
    plan = preview_import(actor, request)
    if (missing := [name for name in plan.hidden if name not in request.hidden]) and sys.stdin.isatty():
        typed = {name: getpass.getpass(printable([f"The hidden parameter {name}: "])) for name in missing}
        request = replace(request, hidden={**request.hidden, **typed})
        plan = preview_import(actor, request)
    if not options["yes"] or plan.refusals:
        return _data(plan) | {"imported": None}
    stack, plan = import_stack(actor, request, reason=options["reason"], checksum=options["checksum"])
    return _data(plan) | {"imported": {"id": stack.id, "status": stack.full_status, "project": actor.project.name}}


def _values_in(file: str | None) -> Data:
    try:
        environment = read_environment(Path(file).read_text(encoding="utf-8")) if file else {}
    except (OSError, UnicodeDecodeError) as error:
        raise CommandError(f"Cannot read {file}: {error}", returncode=2) from None
    return {**environment.get("parameter_defaults", {}), **environment.get("parameters", {})}


def _data(plan: ImportPlan) -> Data:
    shown = ("path", "type_name", "physical_id", "state", "container", "health", "problem")
    return {
        "heat_stack": asdict(plan.heat_stack),
        **{name: getattr(plan, name) for name in ("name", "refusals", "hidden", "unsupported", "never_made")},
        "records": [{name: getattr(record, name) for name in shown} for record in plan.records],
        "causes": [str(cause) for cause in plan.causes],
        "gaps": [str(gap) for gap in plan.gaps],
        "checksum": plan.checksum,
    }


def _import_lines(data: Data) -> Iterator[str]:
    heats = data["heat_stack"]
    yield f"Stack {heats['name']} ({heats['id']}) is {heats['status']} in Heat."
    for record in data["records"]:
        health = "" if record["container"] else f"{record['health']}. {record['problem']}"
        yield f"{record['state']:<12}{record['path']} ({record['type_name']}) {record['physical_id']} {health}".rstrip()
    yield from (f"{'never made':<12}{path}" for path in data["never_made"])
    yield from (f"Cause: {cause}" for cause in data["causes"])
    yield from (f"Not carried over: {gap}" for gap in data["gaps"])
    yield from (f"Refused: {refusal}" for refusal in data["refusals"])
    yield from _next_steps(data)


def _next_steps(data: Data) -> Iterator[str]:
    if imported := data["imported"]:
        yield f"It is here as {data['name']}, {imported['status']}. Do not update or delete it in Heat any more."
        if data["causes"]:
            yield f"For its repairs, run: anneal repair {data['name']}, in project {imported['project']}."
    elif not data["refusals"]:
        yield f"Nothing was changed. To take it, add: --yes --checksum {data['checksum']}"
    elif data["unsupported"]:
        yield f"To take it without {', '.join(data['unsupported'])}, add: --leave-unsupported"
    elif data["hidden"] and not data["records"]:
        yield "Give hidden values in an environment, with -e FILE, or run this at a terminal to be asked."
