import json
import shlex
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from django.core.management import BaseCommand

from stacks.management.acting import add_confirmation
from stacks.management.plans import Data, edit_lines, plan_lines
from stacks.management.remote import Api, add_place, api_from
from stacks.management.stored_plans import add_saving, next_lines, require_one_way, store, stored_lines
from stacks.management.terminal import printable
from stacks.operations.repairs import REPAIRS, Request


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
        add_place(parser)
        add_confirmation(parser)
        add_saving(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        require_one_way(options, "a repair", given=bool(options["name"]))
        api = api_from(options, home_first=True)
        if options["save"]:
            stored = store(api, {"stack_name": options["stack"], "repair": _request(options)}, options["reason"])
            data, lines = {"stored_plan": stored}, iter([*stored_lines(stored), *next_lines(api, stored)])
        elif options["name"]:
            data = _repair(api, options)
            lines = _repair_lines(data)
        else:
            data = _diagnosis(api, options["stack"])
            lines = _diagnosis_lines(data)
        self.stdout.write(json.dumps(data, indent=2) if options["json"] else printable(lines))


def _diagnosis(api: Api, name: str) -> Data:
    found = api.get(f"{api.stack(name)}/diagnosis")["diagnosis"]
    return {
        **{field: found[field] for field in ("status", "verdict", "sound", "stalled", "causes", "half_done")},
        "unhealthy": [
            {"path": r["path"], "what": r["marked"] or r["problem"] or r["health"]} for r in found["unhealthy"]
        ],
        "offers": [
            {
                "label": offer["label"],
                "why": offer["why"],
                "command": _command(api, name, offer["request"]),
                "recommended": offer["recommended"],
            }
            for offer in found["offers"]
        ],
        "advice": found["advice"],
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


def _command(api: Api, name: str, request: Data) -> str:
    words = ["anneal", "repair", name, request["name"], *request["paths"]]
    for field in ("physical_id", "to", "revision", "operation"):
        if (value := request[field]) or field in REPAIRS[request["name"]].needs:
            words += [f"--{field.replace('_', '-')}", str(value or field.upper())]
    return shlex.join([*words, *["--go-on"] * request["go_on"], *api.flags])


def _request(options: Data) -> Data:
    return {field.name: options[field.name] for field in fields(Request) if options[field.name] is not None}


def _repair(api: Api, options: Data) -> Data:
    stack, request = api.stack(options["stack"]), _request(options)
    proposal = api.post(f"{stack}/repairs/preview", request)["proposal"]
    confirmation = {"reason": options["reason"], "checksum": options["checksum"] or proposal["checksum"]}
    made = options["yes"] and api.post(f"{stack}/repairs", request | confirmation)["operation"]
    return {
        "effect": REPAIRS[options["name"]].effect,
        **{
            field: proposal[field]
            for field in ("notes", "edits", "starts", "plan", "refusal", "checksum", "needs_approval")
        },
        "operation": made["id"] if made else None,
    }


def _repair_lines(repair: Data) -> Iterator[str]:
    yield from (repair["effect"], *repair["notes"])
    yield from edit_lines(repair["edits"])
    if repair["plan"]:
        yield from plan_lines(repair["plan"])
    if repair["refusal"]:
        yield repair["refusal"]
    elif repair["needs_approval"]:
        yield "Nothing was changed. It needs a second person's approval. To ask for that, add: --save --reason WHY"
    elif not repair["operation"]:
        yield f"Nothing was changed. To do it, add: --yes --reason WHY --checksum {repair['checksum']}"
    else:
        yield f"Operation {repair['operation']} {'waits for a worker' if repair['starts'] else 'is done'}."
