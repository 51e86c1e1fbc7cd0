"""Reads the assignments of an openrc file. Nothing in it is run, and the server's environment plays no part."""

import re
from collections.abc import Iterator

from resources.values import Values
from stacks.operations.clouds.entries import SECRETS, Extras, entry_from, is_read, require_small
from stacks.operations.errors import BadRequest

LONGEST_VALUE = 1024
Variables = dict[str, str | None]  # None where only running the file could tell

_START = re.compile(r"\s*(?:(?:export|declare\s+-x)\s+)?(?P<name>[A-Za-z_]\w*)(?P<gap>\s*)=")
_PIECE = re.compile(r"""'(?P<single>[^']*)'|"(?P<double>(?:[^"\\]|\\.)*)"|(?P<bare>(?:[^\s'"\\;]|\\.)+)""")
_SPECIAL = re.compile(r"\\(?P<escaped>.)|\$(?P<name>\w+)|\$\{(?P<braced>\w+)(?::?[-=](?P<default>[^${}`]*))?\}|[$`]")


def from_openrc(text: str, file: str, extras: Extras) -> Values:
    require_small(text, file)
    variables: Variables = {}
    places: dict[str, str] = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), 1):
        for name, value in _assignments(line, variables, f"{file}:{number}"):
            variables[name] = value
            if setting := _setting(name):
                places[setting] = f"{file}:{number}"
    given = {setting: value for name, value in variables.items() if (setting := _setting(name))}
    for setting, value in given.items():
        if value is None and setting not in (*SECRETS.values(), "cacert"):
            raise BadRequest(f"{places[setting]}: only a shell could tell OS_{setting.upper()}. Write out its value.")
    known = {setting: value or "" for setting, value in given.items()}
    return entry_from(known, extras, lambda setting: places.get(setting, file))


def _setting(name: str) -> str:
    setting = name.removeprefix("OS_").lower()
    return setting if name.startswith("OS_") and is_read(setting) else ""


def _assignments(line: str, variables: Variables, place: str) -> Iterator[tuple[str, str | None]]:
    position = 0
    while start := _START.match(line, position):
        name, position, pieces = start["name"], start.end(), []
        while piece := _PIECE.match(line, position):
            pieces.append(_expanded(piece, variables))
            position = piece.end()
        if _setting(name) and start["gap"]:
            raise BadRequest(f"{place}: remove the space between {name} and =.")
        if line[position : position + 1] in ("'", '"', "\\"):
            if _setting(name) and None not in pieces:
                raise BadRequest(f"{place}: the value of {name} does not end on its line. Is a quote missing?")
            pieces.append(None)
        known = [piece for piece in pieces if piece is not None]
        yield name, "".join(known) if known == pieces and sum(map(len, known)) <= LONGEST_VALUE else None
        position += line.startswith(";", position)


def _expanded(piece: re.Match[str], variables: Variables) -> str | None:
    if piece["single"] is not None:
        return piece["single"]
    text, quoted = piece["bare"] or piece["double"], piece["bare"] is None
    result, position = "", 0
    for special in _SPECIAL.finditer(text):
        meaning = _meaning(special, variables, quoted)
        if meaning is None or len(result) > LONGEST_VALUE:
            return None
        result += text[position : special.start()] + meaning
        position = special.end()
    return result + text[position:]


def _meaning(special: re.Match[str], variables: Variables, quoted: bool) -> str | None:
    if escaped := special["escaped"]:
        return special[0] if quoted and escaped not in '$`"\\' else escaped
    if name := special["name"] or special["braced"]:
        default = special["default"] and special["default"].strip("\"'")
        return variables.get(name, default)
    return "$" if special[0] == "$" and special.end() == len(special.string) else None
