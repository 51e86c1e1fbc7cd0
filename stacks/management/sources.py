"""Reads a source from disk: a template, its environments, and every file that they refer to."""

import json
import posixpath
from argparse import ArgumentParser, ArgumentTypeError
from collections import deque
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from stacks.engine.evaluate.programs import limits
from stacks.hot import Invalid, Problem, Source, named_files
from stacks.hot.limits import amount
from stacks.hot.parse.bundle import decode
from stacks.hot.parse.files import looks_like_template

WIDEST_CHARACTER = 4  # bytes


def add_source(parser: ArgumentParser) -> None:
    parser.add_argument("template", help="the template's file; those that it names are found from there")
    many: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument("-e", "--environment", **many, metavar="FILE", help="may be repeated; the last one wins")
    parser.add_argument("-P", "--parameter", **many, metavar="NAME=VALUE", type=pair, help="may be repeated")
    parser.add_argument("--json", action="store_true", help="print JSON")


def source_from(options: dict[str, Any]) -> Source:
    """Returns the source that the command's options name. A missing file is left out, for loading to report."""
    root, *environments = given = [posixpath.normpath(name) for name in (options["template"], *options["environment"])]
    texts = {name: read_file(name) for name in given}
    unread, size = deque(texts), 0
    while unread and len(texts) <= limits().files and size <= limits().total_size:
        name = unread.popleft()
        for other in _named(name, texts[name]) if name in given or looks_like_template(texts[name]) else ():
            if other not in texts and size <= limits().total_size and _is_file(other):
                texts[other] = read_file(other)
                size += len(texts[other])
                unread.append(other)
    return Source(texts.pop(root), texts, {}, tuple(environments), dict(options["parameter"]), root)


def source_body(source: Source) -> dict[str, Any]:
    """Returns the API's fields for a source. The files go as they were written, so that errors have their lines."""
    return {
        "template": source.template,
        "template_name": source.name,
        "files": source.files,
        "environment_files": source.environment_files,
        "parameters": source.parameters,
    }


def pair(text: str) -> tuple[str, str]:
    name, sign, value = text.partition("=")
    if not (name and sign):
        raise ArgumentTypeError("write NAME=VALUE")
    return name, value


def _named(name: str, text: str) -> list[str]:
    try:
        return named_files(text, name, limits())
    except Invalid:  # loading says so, if the file is ever read as a template
        return []


def _is_file(name: str) -> bool:
    with suppress(OSError):
        return Path(name).is_file()
    return False


def read_file(name: str) -> str:
    most = WIDEST_CHARACTER * limits().file_size
    try:
        with Path(name).open("rb") as file:
            data = file.read(most + 1)
    except OSError as error:
        raise CommandError(f"Cannot read {name}: {error.strerror}.", returncode=2) from None
    if len(data) > most:
        raise Invalid([Problem(f"the file is larger than the limit of {amount(limits().file_size)}", name)])
    return decode(data, name)


def problems_json(error: Invalid) -> str:
    """Return what a command prints with --json for a source that is not valid."""
    return json.dumps({"valid": False, "problems": list(map(asdict, error.problems))}, indent=2)
