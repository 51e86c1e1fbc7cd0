import json
import shlex
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import Any

from django.core.management import BaseCommand, CommandError

from stacks.management.acting import DEFAULT_PROJECT, add_confirmation, local_actor
from stacks.management.plans import Data, plan_lines
from stacks.management.terminal import printable
from stacks.models import Stack
from stacks.operations.access import Actor
from stacks.operations.repairs import REPAIRS, Request, diagnose, make_repair, propose
from stacks.operations.stacks.previews import plan_data
from stacks.operations.stacks.verdicts import verdict_data


class Command(BaseCommand):
    help = "Say what is wrong with a stack and which repairs apply, or show or make one of them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("stack", help="its name")
        parser.add_argument("name", nargs="?", choices=REPAIRS, metavar="repair", help=", ".join(REPAIRS))
        parser.add_argument("paths", nargs="*", metavar="path", help="the resources that it is for")
        parser.add_argument("--physical-id", default="", metavar="ID", help="what to relink to")
        parser.add_argument("--to", default="", metavar="PATH", help="where to move to")
        parser.add_argument("--revision", type=int, metavar="N", help="the revision to go to")
        parser.add_argument("--operation", type=int, metavar="N", help="the repair to undo")
        parser.add_argument("--snapshot", default="", metavar="ID", help="the snapshot to restore")
        parser.add_argument("--go-on", action="store_true", help="then carry on with what failed")
        parser.add_argument("--checksum", help="refuse if it would do anything but what was shown with this checksum")
        add_confirmation(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        actor = local_actor(options["project"])
        if not (stack := Stack.objects.live().filter(project=actor.project, name=options["stack"]).first()):
            raise CommandError(f"Project {actor.project} has no stack {options['stack']}.")
        if options["name"]:
            data = _repair(actor, stack, options)
            lines = _repair_lines(data)
        else:
            data = _diagnosis(actor, stack)
            lines = _diagnosis_lines(data)
        self.stdout.write(json.dumps(data, indent=2) if options["json"] else printable(lines))


def _diagnosis(actor: Actor, stack: Stack) -> Data:
    found = diagnose(actor, stack)
    return {
        "status": stack.full_status,
        "verdict": verdict_data(found.verdict),
        "sound": found.sound,
        "stalled": found.stalled,
        "causes": [str(cause) for cause in found.causes],
        "half_done": [asdict(item) for item in found.half_done],
        "unhealthy": [{"path": r.path, "what": r.marked or r.problem or r.health} for r in found.unhealthy],
        "offers": [
            {
                "label": o.label,
                "why": o.why,
                "command": _command(stack, o.request),
                "recommended": o is found.recommended,
            }
            for o in found.offers
        ],
        "advice": [advice.text for advice in found.advice],
    }


def _diagnosis_lines(found: Data) -> Iterator[str]:
    verdict = found["verdict"]
    yield f"The stack is {verdict['action']}_{verdict['status']}.{' Nothing needs repair.' * found['sound']}"
    if found["stalled"]:
        yield "Its operation has waited long for a worker."
    yield from (f"Cause: {cause}" for cause in found["causes"])
    yield from (f"{item['path']}: {item['what']}" for item in found["half_done"])
    yield from (f"{ailment['path']}: {ailment['text']}" for ailment in verdict["ailments"])
    yield from found["advice"]
    for offer in found["offers"]:
        yield from (
            "",
            f"{offer['label']}{' (recommended)' * offer['recommended']}. {offer['why']}",
            f"  {offer['command']}",
        )


def _command(stack: Stack, request: Request) -> str:
    words = ["anneal", "repair", stack.name, request.name, *request.paths]
    for field in ("physical_id", "to", "revision", "operation"):
        if (value := getattr(request, field)) or field in REPAIRS[request.name].needs:
            words += [f"--{field.replace('_', '-')}", str(value or field.upper())]
    project = [] if stack.project.name == DEFAULT_PROJECT else ["--project", stack.project.name]
    return shlex.join(words + ["--go-on"] * request.go_on + project)


def _repair(actor: Actor, stack: Stack, options: Data) -> Data:
    given: Data = {field.name: options[field.name] for field in fields(Request)}
    given["paths"] = tuple(given["paths"])
    proposal = propose(actor, stack, Request(**given))
    checksum = options["checksum"] or proposal.checksum
    made = options["yes"] and make_repair(actor, stack, proposal.request, options["reason"], checksum=checksum)
    return {
        "effect": REPAIRS[proposal.request.name].effect,
        "notes": proposal.notes,
        "edits": [asdict(edit) for edit in proposal.edits],
        "starts": proposal.kind,
        "plan": proposal.preview and plan_data(proposal.preview),
        "refusal": proposal.refusal,
        "checksum": proposal.checksum,
        "operation": made.id if made else None,
    }


def _repair_lines(repair: Data) -> Iterator[str]:
    yield from (repair["effect"], *repair["notes"])
    for edit in repair["edits"]:
        yield f"{'record':<12}{edit['path']} ({edit['type_name']})"
        yield from (f"{'':<14}{name}: {old or '-'} -> {new or '-'}" for name, (old, new) in edit["fields"].items())
    if repair["plan"]:
        yield from plan_lines(repair["plan"])
    if repair["refusal"]:
        yield repair["refusal"]
    elif not repair["operation"]:
        yield f"Nothing was changed. To do it, add: --yes --reason WHY --checksum {repair['checksum']}"
    else:
        yield f"Operation {repair['operation']} {'waits for a worker' if repair['starts'] else 'is done'}."
