"""Follows an operation through the API until it ends, and reports on it."""

import json
import sys
from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Callable
from time import monotonic, sleep

from django.core.management import BaseCommand, CommandError

from stacks.api.calls import segment
from stacks.management.remote import Api, Data, Refused, Unanswered
from stacks.management.terminal import printable

FIRST_PAUSE, LONGEST_PAUSE = 0.1, 2.0  # seconds between two looks
LONGEST_SILENCE = 300  # seconds for which Anneal may be away, as during a restart
PAGE = 1000


def add_waiting(parser: ArgumentParser) -> None:
    said = "show its progress until it ends (the default), or only start it"
    parser.add_argument("--wait", action=BooleanOptionalAction, default=True, help=said)


def report(command: BaseCommand, api: Api, started: Data, options: Data) -> None:
    """Show an operation's progress and exit with 1 unless it succeeds or, with --no-wait, say that it has started.

    `started` has the `stack_name`, the `stack_id` and the `operation`. With --json, progress goes to standard error.
    """
    operation, name = started["operation"], started["stack_name"]
    progress = command.stderr if options["json"] else command.stdout

    def say(line: str) -> None:
        progress.write(printable([line]), style_func=str)
        progress.flush()

    if options["wait"] and operation["outcome"] == "running":
        operation = _follow(
            api, f"/stacks/{segment(name)}/{started['stack_id']}/operations/{operation['id']}", name, say
        )
    what = f"The {operation['kind']} of {name} (operation {operation['id']})"
    if options["json"]:
        command.stdout.write(json.dumps(started | {"operation": operation}, indent=2))
    elif operation["outcome"] == "running":
        say(f"{what} has started. With --no-wait, this does not say how it ends.")
    elif operation["outcome"] == "succeeded":
        say(f"{what} succeeded.")
    if operation["outcome"] not in ("running", "succeeded"):
        if options["json"]:
            sys.exit(1)
        raise CommandError(
            "\n".join([f"{what} did not succeed. {operation['summary']}", *map(_cause, operation["causes"])])
        )


def _follow(api: Api, path: str, name: str, say: Callable[[str], None]) -> Data:
    marker, pause = 0, FIRST_PAUSE
    told: set[str] = set()
    while True:
        operation = patiently(api, path)["operation"]  # before the events, so that the last ones are not missed
        while events := patiently(api, f"{path}/events", marker=marker, limit=PAGE)["events"]:
            for event in events:
                status = f"{event['action']}_{event['status']}"
                say(f"{event['event_time'][11:19]}  {status:<21}{event['path'] or name}: {event['reason']}")
            marker = events[-1]["id"]
            if len(events) < PAGE:
                break
        if operation["outcome"] != "running":
            return dict(operation)
        if pause == LONGEST_PAUSE:  # it is slow, so say what it waits for
            waits = {f"{wait['path'] or name}: {wait['reason']}" for wait in operation["waiting"]}
            for wait in sorted(waits - told):
                say(f"{'':<10}{'WAITING':<21}{wait}")
            told = waits
        sleep(pause)
        pause = min(pause * 1.5, LONGEST_PAUSE)


def patiently(api: Api, path: str, **query: int) -> Data:
    """Repeat a question while Anneal is away. The operation does not depend on this command."""
    until = monotonic() + LONGEST_SILENCE
    while True:
        try:
            return api.get(path, **query)
        except (Unanswered, Refused) as error:
            if (isinstance(error, Refused) and error.status < 500) or monotonic() > until:
                raise CommandError(f"{error} The operation may still be running.") from None
        sleep(LONGEST_PAUSE)


def _cause(cause: Data) -> str:
    place = f"{cause['file']}:{cause['line']}: " if cause["file"] and cause["line"] else ""
    return f"{place}{cause['path'] or 'the stack'}: {cause['message']}"
