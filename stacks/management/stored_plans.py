"""Prints a stored plan, as the API gives it."""

import json
import shlex
from argparse import ArgumentParser
from collections.abc import Iterator

from django.core.management import CommandError

from stacks.management.plans import Data, edit_lines, plan_lines
from stacks.management.remote import Api


def add_saving(parser: ArgumentParser) -> None:
    parser.add_argument("--save", action="store_true", help="store it as a plan, to be approved or applied later")


def require_one_way(options: Data, what: str, *, given: bool) -> None:
    """Refuse --save without something to save, or beside the options that make the change at once."""
    if options["save"] and (not given or options["yes"] or options.get("checksum")):
        raise CommandError(f"--save needs {what}, and goes with neither --yes nor --checksum.", returncode=2)


def store(api: Api, change: Data, reason: str) -> Data:
    return dict(api.post("/plans", change | {"reason": reason})["stored_plan"])


def stored_lines(stored: Data) -> Iterator[str]:
    """Yield all that a reviewer needs: who asks for what, what it would do, and how the files differ."""
    yield f"Plan {stored['id']}: {stored['title']}"
    yield _said(f"Proposed by {stored['author']}", stored["reason"])
    if stored["reviewer"]:
        verb = "Rejected" if stored["status"] == "rejected" else "Approved"
        yield _said(f"{verb} by {stored['reviewer']}", stored["comment"])
    yield from stored["notes"]
    yield from edit_lines(stored["edits"])
    if stored["plan"]:
        yield from plan_lines(stored["plan"])
    yield from difference_lines(stored)


def difference_lines(stored: Data) -> Iterator[str]:
    for row in stored["parameters"]:
        old, new = (json.dumps(row[side], ensure_ascii=False) for side in ("old", "new"))
        yield f"{'parameter':<12}{row['name']}: {old} -> {new}"
    for file in stored["files"]:
        yield f"{'file':<12}{file['name']} ({file['fate']}) {file['remark']}".rstrip()
        yield from (f"{'':<14}{line}" for line in file["lines"])


def next_lines(api: Api, stored: Data) -> Iterator[str]:
    """Yield the plan's state, its link, and the command that takes it further."""
    yield f"Plan {stored['id']} is {stored['status']}: {stored['url']}"
    if stored["status"] == "stale":
        yield "Its stack has moved on, so it can no longer be applied."
    elif stored["needs_approval"]:
        yield f"A member other than {stored['author']} approves it with: anneal plans approve {stored['id']}"
    elif stored["status"] in ("proposed", "approved"):
        yield f"To apply it: {shlex.join(['anneal', 'plans', 'apply', str(stored['id']), '--wait', *api.flags])}"


def _said(who: str, text: str) -> str:
    return f"{who}: {text}" if text else f"{who}."
