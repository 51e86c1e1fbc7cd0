"""Parses YAML or JSON into data that remembers the line of each value."""

import json
import math
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import Any

import yaml

from resources.schema import Where, quoted
from stacks.hot.limits import DEFAULT_LIMITS, ITEM, Limits, ParsedSize, check_sizes, too_deep, too_large, weigh
from stacks.hot.parse.yaml_reader import Lines, YamlReader, check_item_count
from stacks.hot.problems import Exceeded, Invalid, Location, Mistake, Problem, TooMuch, dotted, suggest

MOST_PROBLEMS = 200  # validation stops after this many
_TAB_IN_BLOCK = "tab character where an indentation space is expected"
_LARGEST_IN_HEAT = 512 * 1024
_ODD_CHARACTERS = {
    "\t": "Indent with spaces, not tabs.",
    "\u00a0": "There is a no-break space here: replace it with an ordinary one.",
    "```": "Remove the Markdown fence.",
    "  // ": "A comment starts with #, not //.",
    "\u201c": "There are curly quotes here: replace them with straight ones.",
}


class _NotFinite(ValueError):
    pass


class Document:
    """A file's parsed data, which can give the line of any part. If it was made without text, every line is 0."""

    def __init__(self, file: str, data: Any, text: str = "", limits: Limits = DEFAULT_LIMITS) -> None:
        self.file = file
        self.data = data
        self.size = 0  # of its data, as `weigh` counts
        self.warnings: list[Problem] = []
        self._text = text
        self._has_lines = "\n" in text or "\r" in text
        self._limits = limits

    @cached_property
    def lines(self) -> Lines | None:
        """Returns the line of every part. JSON is parsed without lines, so this parses it again as YAML on demand."""
        try:
            return YamlReader(_json_as_yaml(self._text), self._limits).read()[1]
        except (yaml.YAMLError, Mistake):
            return None

    def location(self, where: Where) -> Location:
        """Returns the location of the deepest part of `where` that is written in the file."""
        line = 1 if self._text else 0
        lines = self.lines if self._has_lines else None
        for step in where:
            if not lines or step not in lines:
                break
            line, lines = lines[step]
        return Location(self.file, line)

    def problem(self, where: Where, message: str, suggestion: str = "", *, warning: bool = False) -> Problem:
        return Problem(message, self.file, self.location(where).line, dotted(where), suggestion, warning)


class Findings:
    """Collects the errors and warnings about one document's structure, so that reading can go on past them."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.problems: list[Problem] = []
        self.warnings = list(document.warnings)

    def add(self, where: Where, message: str, suggestion: str = "", *, warning: bool = False) -> None:
        found = self.warnings if warning else self.problems
        if len(found) < MOST_PROBLEMS:
            found.append(self.document.problem(where, message, suggestion, warning=warning))

    def map_at(self, value: Any, where: Where) -> dict[str, Any]:
        """Returns the value if it is a map, and otherwise an empty map. Anything else that is not empty is an error."""
        if value and not isinstance(value, dict):
            self.add(where, f"must be a map, not {type_in_words(value)}")
        return value if isinstance(value, dict) else {}

    def list_at(self, value: Any, where: Where) -> list[Any]:
        if value and not isinstance(value, list):
            self.add(where, f"must be a list, not {type_in_words(value)}")
        return value if isinstance(value, list) else []

    def check_keys(
        self, given: Collection[str], known: Collection[str], where: Where, what: str, *, warning: bool = False
    ) -> None:
        for key in given:
            if key not in known and len(self.warnings if warning else self.problems) < MOST_PROBLEMS:
                self.add((*where, key), f"{quoted(key)} is not {what}", suggest(key, known), warning=warning)

    @property
    def full(self) -> bool:
        return len(self.problems) >= MOST_PROBLEMS


def type_in_words(value: Any) -> str:
    """Returns the value's type in words, such as "a list", for an error that must not quote the value."""
    kinds = ((bool, "a boolean"), (str, "text"), (int | float, "a number"), (list, "a list"), (dict, "a map"))
    return next((name for kind, name in kinds if isinstance(value, kind)), "null")


def parse_document(text: str, file: str, limits: Limits = DEFAULT_LIMITS) -> Any:
    """Parses YAML or JSON into plain data. Dates stay text, and keys become text."""
    return read_document(text, file, limits).data


def read_document(text: str, file: str, limits: Limits) -> Document:
    check_sizes({file: len(text)}, limits)
    text = text.lstrip("\ufeff")
    try:
        document = _read(text, file, limits)
        document.size = weigh(document.data, limits)
    except TooMuch as error:
        raise Exceeded([Problem(error.message, file)]) from None
    except UnicodeEncodeError:
        raise Invalid([Problem("the file has half of a surrogate pair, which is not text", file)]) from None
    return document


def _read(text: str, file: str, limits: Limits) -> Document:
    """A client that parses a template sends it as JSON on one line, whose number would mean nothing to its author."""
    lined = not text.lstrip().startswith("{") or any(end in text.strip() for end in "\r\n")
    try:
        document = _read_json(text, file, limits, lined=lined) or _read_yaml(text, file, limits)
    except Invalid as error:
        raise error if lined else type(error)([replace(problem, line=0) for problem in error.problems]) from None
    if not lined:
        document.warnings = [replace(warning, line=0) for warning in document.warnings]
    return document


def read_counted(text: str, file: str, limits: Limits, size: ParsedSize) -> Document:
    """Reads one of several files. One that is cut off at a limit has cost as much as the largest, and counts so."""
    size.require_room()
    try:
        document = read_document(text, file, limits)
    except Exceeded:
        size.add(limits.value_size)
        raise
    size.add(document.size)
    return document


def parse_json(text: str, **options: Any) -> Any:
    """Parses strict JSON. Raises ValueError for NaN, infinity and half surrogate pairs, which others cannot read."""
    try:
        data = json.loads(text, parse_float=_finite, parse_constant=_finite, **options)
        if not text.isascii() or "\\ud" in text or "\\uD" in text:
            json.dumps(data, ensure_ascii=False).encode()
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    return data


def check_json_items(text: str, limits: Limits) -> None:
    """Raises `TooMuch` if the text looks like JSON with more items than a value may have. It builds none of them."""
    if text.lstrip().startswith(("[", "{")) and has_more_items(text, limits.value_size // ITEM):
        raise too_large(limits)


def has_more_items(text: str, most: int) -> bool:
    """True if JSON text has more than `most` items in its lists and maps. It tells without building them."""

    def at_least(part: str) -> int:
        return max(part.count(","), part.count("[") + part.count("{") - 1)

    if at_least(text) <= most:
        return False
    unescaped = text.replace("\\\\", "").replace('\\"', "")
    # An item has at most two strings, its key and its value.
    return unescaped.count('"') > 4 * most or at_least("".join(unescaped.split('"')[::2])) > most


def _read_json(text: str, file: str, limits: Limits, *, lined: bool) -> Document | None:
    check_json_items(text, limits)
    repeated: list[str] = []

    def to_map(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result = dict(pairs)
        if len(result) != len(pairs):
            repeated.append(file)
        return result

    try:
        document = Document(file, parse_json(text, object_pairs_hook=to_map), text if lined else "", limits)
    except UnicodeEncodeError:
        raise
    except _NotFinite as error:
        line = text.count("\n", 0, text.find(error.args[0])) + 1
        raise Invalid(
            [Problem("this is not a finite number", file, line, "", "If it is text, put it in quotes.")]
        ) from None
    except ValueError:
        return None
    if repeated:
        try:
            document.warnings = _read_yaml(_json_as_yaml(text), file, limits).warnings
        except Invalid:
            document.warnings = [Problem("a key is given twice, and the last one counts", file, warning=True)]
    return document


def _read_yaml(text: str, file: str, limits: Limits, *, in_python: bool = False) -> Document:
    check_item_count(text, limits)
    try:
        reader = YamlReader(text, limits, in_python=in_python)
        data, lines = reader.read()
    except Mistake as error:
        refusal = Exceeded if isinstance(error, TooMuch) else Invalid
        raise refusal([Problem(error.message, file, reader.line, suggestion=error.suggestion)]) from None
    except yaml.YAMLError as error:
        # libyaml refuses a block of text that starts with a tab. Heat then tries PyYAML's slow parser, which takes it.
        if _TAB_IN_BLOCK in str(error) and not in_python and len(text) <= _LARGEST_IN_HEAT:
            return _read_yaml(text, file, limits, in_python=True)
        raise Invalid([_syntax_problem(error, text, file, limits)]) from None
    document = Document(file, data, text, limits)
    document.lines = lines
    document.warnings = [
        Problem(f"{quoted(key)} is also given on line {earlier}, and the last one counts", file, line, warning=True)
        for key, line, earlier in reader.duplicates[:MOST_PROBLEMS]
    ]
    return document


def _syntax_problem(error: Any, text: str, file: str, limits: Limits) -> Problem:
    """Turns the YAML parser's error into a `Problem`. It never quotes the line, which may hold a secret."""
    if isinstance(error, yaml.reader.ReaderError):
        line = text.encode()[: error.position].count(b"\n") + 1
        return Problem(f"the control character U+{error.character:04X} is not allowed", file, line)
    line = error.problem_mark.line + 1
    if "nesting depth" in error.problem:  # libyaml scans ahead, and can reach its own limit first
        return Problem(too_deep(limits).message, file, line)
    message = f"not valid YAML: {error.problem}"
    if error.context and error.context_mark and error.context_mark.line + 1 != line:
        message += f" {error.context} that starts on line {error.context_mark.line + 1}"
    # The parser often notices only on the line after the cause.
    lines = text.splitlines()
    heading = lines[:1] if text.startswith("// ") else []  # it is noticed only after the brace that follows
    written = "".join(f"  {part}" for part in (*heading, *lines[max(line - 2, 0) : line]))
    return Problem(message, file, line, suggestion=next((v for k, v in _ODD_CHARACTERS.items() if k in written), ""))


def _json_as_yaml(text: str) -> str:
    """Rewrites JSON's tabs and surrogate escapes, which YAML refuses. Lines are kept, but values may change."""
    return text.replace("\t", " ").replace("\\ud", "\\u0").replace("\\uD", "\\u0")


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise _NotFinite(text)
    return number
