import json
import posixpath
import shlex
import sys
from argparse import ArgumentParser
from time import sleep
from typing import Any

from django.core.management import BaseCommand

from stacks.management.following import patiently
from stacks.management.remote import Api, Data, add_place, api_from
from stacks.management.rollouts import cause_lines, held_up_lines, preview_lines, status_line
from stacks.management.sources import pair, read_file, source_from
from stacks.management.terminal import printable
from stacks.operations.rollouts.change import REPAIR_LABELS

POLL_SECONDS = 1.0
PACE = {
    "canary": "how many stacks go first; a failure among them stops it (at first 1)",
    "batch_size": "how many go together after those (at first 10)",
    "stop_after": "stop when this many have failed (at first 1)",
}
ACTIONS = {
    "preview": "make a rollout and show its combined preview; no stack changes yet",
    "approve": "approve another person's rollout as a whole, where a rule asks for that",
    "start": "confirm a rollout's preview, and start it",
    "show": "show a rollout's progress, or its preview if it is ready to start",
    "list": "list the rollouts",
    "causes": "group the stacks that need attention by their cause, to choose them with preview --cause",
    "pause": "start no more stacks",
    "resume": "go on with a paused or stopped rollout",
    "retry": "preview the failed and skipped stacks again, to be started again",
    "roll-back": "make a rollout that takes every changed stack back, and show its preview",
    "cancel": "end a rollout for good",
}
PREVIEWING = ("preview", "retry", "roll-back")  # these wait for the previews


class Command(BaseCommand):
    help = (
        "Take one change to many stacks: preview it on all, then run a canary and batches.\n"
        "Whatever waits exits with 0 only if the rollout is ready or finished, and no stack failed or was skipped."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
        for name, text in ACTIONS.items():
            action = actions.add_parser(name, help=text, description=text)
            if name == "preview":
                _add_change(action)
            elif name not in ("list", "causes"):
                action.add_argument("id", type=int, help="the rollout's number")
            if name in ("start", "approve"):
                action.add_argument("--reason", required=name == "start", help="why, for the audit log")
                action.add_argument("--checksum", help="refuse if the previews are no longer those with this checksum")
            if name == "start":
                for field, about in PACE.items():
                    action.add_argument(f"--{field.replace('_', '-')}", type=int, metavar="N", help=about)
            if name in ("start", "resume", "show"):
                action.add_argument("--wait", action="store_true", help="show progress until it ends, stops or pauses")
            action.add_argument("--json", action="store_true", help="print JSON")
            add_place(action)

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        api, self._as_json = api_from(options), options["json"]
        if action == "list":
            found = api.get("/rollouts")
            lines = [f"{row['id']:<6}{row['state']:<12}{row['title']}" for row in found["rollouts"]]
            self._print(found, lines or ["There are no rollouts."])
            return
        if action == "causes":
            found = api.get("/causes")
            self._print(found, list(cause_lines(found["causes"])) or ["No stack needs attention."])
            return
        rollout, waits = _ask(api, action, options)["rollout"], action in PREVIEWING or options.get("wait")
        if waits:
            rollout = self._wait(api, rollout)
        self._show(api, rollout)
        if waits and (rollout["causes"] or rollout["state"] not in ("ready", "finished")):
            sys.exit(1)

    def _wait(self, api: Api, rollout: Data) -> Data:
        """Progress goes to stderr, so that stdout has only the result."""
        said = ""
        while rollout["state"] in ("previewing", "running") or rollout["counts"]["running"]:
            if (progress := printable([status_line(rollout), *held_up_lines(rollout)])) != said:
                self.stderr.write(said := progress, style_func=str)
            sleep(POLL_SECONDS)
            rollout = patiently(api, f"/rollouts/{rollout['id']}")["rollout"]
        return rollout

    def _show(self, api: Api, rollout: Data) -> None:
        answer, lines = {"rollout": rollout}, [rollout["title"]]
        if rollout["state"] == "ready" or rollout["unapproved"]:
            answer |= api.get(f"/rollouts/{rollout['id']}/preview")
            lines += preview_lines(answer["preview"])
        lines += [*cause_lines(rollout["causes"]), *held_up_lines(rollout), status_line(rollout)]
        if preview := answer.get("preview"):
            which, flags = f"{rollout['id']} --checksum {preview['checksum']}", [*api.flags, "--reason", "WHY"]
            approve = f"A member other than {rollout['author']} approves it with: anneal rollout approve {which}"
            start = f"To start it: anneal rollout start {which} {shlex.join(flags)}"
            lines.append(approve if rollout["unapproved"] else start)
        self._print(answer, lines)

    def _print(self, data: Data, lines: list[str]) -> None:
        self.stdout.write(json.dumps(data, indent=2) if self._as_json else printable(lines))


def _add_change(parser: ArgumentParser) -> None:
    many: dict[str, Any] = {"action": "append", "default": []}
    stacks = parser.add_argument_group("the stacks; each has to meet all that is given")
    stacks.add_argument("--tag", **many, help="has this tag; may be repeated")
    stacks.add_argument("--stack", **many, metavar="NAME", help="is one of those named; may be repeated")
    stacks.add_argument("--find", metavar="TEXT", help="has something that `anneal find TEXT` finds")
    stacks.add_argument("--cause", metavar="KEY", help="needs attention for this one of `anneal rollout causes`")
    change = parser.add_argument_group("the change")
    change.add_argument("-P", "--parameter", **many, metavar="NAME=VALUE", type=pair, help="may be repeated")
    secret = "a parameter whose value is in a file, so that the process list does not show it"
    change.add_argument("--parameter-file", **many, metavar="NAME=FILE", type=pair, help=secret)
    change.add_argument("--template", metavar="FILE", help="a new root template, with the files that it names")
    change.add_argument("--file", **many, help="replaces each stack's file of that name; may be repeated")
    change.add_argument("--repair", choices=REPAIR_LABELS, help="a repair, in place of parameters and files")


def _ask(api: Api, action: str, options: Data) -> Data:
    if action == "preview":
        return api.post("/rollouts", _new_rollout(options))
    path = f"/rollouts/{options['id']}"
    if action == "show":
        return api.get(path)
    given = {name: options[name] for name in ("reason", "checksum", *PACE) if options.get(name) is not None}
    return api.post(f"{path}/{action}", given)


def _new_rollout(options: Data) -> Data:
    from_files = {name: read_file(file).removesuffix("\n") for name, file in options["parameter_file"]}
    body = {"tags": options["tag"], "stacks": options["stack"], "find": options["find"], "repair": options["repair"]}
    body |= {"cause": options["cause"], "parameters": dict(options["parameter"]) | from_files, "files": {}}
    if options["template"]:
        source = source_from({"template": options["template"], "environment": [], "parameter": []})
        folder = posixpath.dirname(source.name) or "."
        body |= {
            "template": source.template,
            "files": {posixpath.relpath(n, folder): t for n, t in source.files.items()},
        }
    body["files"] |= {posixpath.normpath(name): read_file(name) for name in options["file"]}
    return {name: value for name, value in body.items() if value}
