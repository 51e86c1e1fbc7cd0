"""Turns what a person uploads into a source: text files, with the likely root template and environments."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from resources.values import Values
from stacks.hot.limits import DEFAULT_LIMITS, Limits, ParsedSize
from stacks.hot.parse.documents import read_counted
from stacks.hot.parse.environment_files import SECTIONS
from stacks.hot.parse.files import TEMPLATE_SUFFIXES, Source, looks_like_template
from stacks.hot.parse.naming import files_in, is_template
from stacks.hot.parse.uploads import contents
from stacks.hot.problems import Invalid, Problem

_DOCUMENTS = (*TEMPLATE_SUFFIXES, ".env", ".hot")
_SECTION_LINE = re.compile(f"^({'|'.join(SECTIONS)}):", re.MULTILINE)
_USUAL_ROOTS = ("main", "stack", "template", "root")


@dataclass(frozen=True)
class Bundle:
    files: Mapping[str, str]
    templates: tuple[str, ...]  # the likeliest root first
    roots: tuple[str, ...]  # the templates that no other file names
    environments: tuple[str, ...]
    warnings: tuple[Problem, ...] = ()

    def source(
        self, root: str | None = None, environments: Sequence[str] = (), parameters: Values | None = None
    ) -> Source:
        """Returns the source that has `root`, or else the likeliest template, as its root.

        Raises `Invalid` if there is none.
        """
        name = root or next(iter(self.templates), None)
        if name is None:
            hint = "A template has a heat_template_version."
            raise Invalid([*self.warnings, Problem("none of the files is a template", suggestion=hint)])
        if name not in self.files:
            raise Invalid([Problem("this is not among the files that were sent", name)])
        others = {path: text for path, text in self.files.items() if path != name}
        return Source(self.files[name], others, {}, tuple(environments), parameters or {}, name)


def decode(data: bytes, file: str) -> str:
    """Returns the bytes as text. Raises `Invalid`, naming the line, if they are not UTF-8."""
    try:
        text = data.decode()
        position = data.find(0)
    except UnicodeDecodeError as error:
        text, position = "", error.start
    if position >= 0:
        line = data.count(b"\n", 0, position) + 1
        raise Invalid([Problem("the file is not UTF-8 text", file, line, suggestion="Save it as UTF-8.")])
    return text


def unpack(uploads: Mapping[str, bytes], limits: Limits = DEFAULT_LIMITS) -> Bundle:
    """Decodes uploaded files and zip archives, given by path, and guesses which are templates and environments.

    Raises `Invalid` if an archive is damaged, a limit is exceeded, or a template is not UTF-8.
    """
    files, warnings = {}, []
    for path, data in sorted(contents(uploads, limits).items()):
        try:
            files[path] = decode(data, path)
        except Invalid:
            if path.lower().endswith(_DOCUMENTS):
                raise
            warnings.append(Problem("the file is left out, since it is not UTF-8 text", path, warning=True))
    size = ParsedSize(limits)
    parsed = {path: _parsed(path, text, limits, size) for path, text in files.items()}
    names = {path: set(files_in(data, path)) - {path} for path, data in parsed.items()}
    named = set().union(*names.values())
    templates = [path for path, data in parsed.items() if _could_be_template(path, files[path], data)]
    taken = named.union(templates)
    environments = [p for p, data in parsed.items() if p not in taken and _could_be_environment(p, files[p], data)]
    if not templates and len(files) == 1 and not environments:
        templates = list(files)  # loading it will say what it lacks
    templates.sort(key=lambda p: (p in named, p.count("/"), _stem(p) not in _USUAL_ROOTS, -len(names[p])))
    roots = tuple(path for path in templates if path not in named)
    return Bundle(files, tuple(templates), roots, tuple(environments), tuple(warnings))


def _parsed(path: str, text: str, limits: Limits, size: ParsedSize) -> Any:
    """Returns the file's data, or None if it cannot be parsed or looks like neither template nor environment."""
    if not (looks_like_template(text) or any(section in text for section in SECTIONS)):
        return None
    try:
        return read_counted(text, path, limits, size).data
    except Invalid:
        size.require_room()
        return None


def _could_be_template(path: str, text: str, data: Any) -> bool:
    """True if the file is a template, or looks like one but cannot be parsed, so that its error gets shown."""
    return is_template(data) or (data is None and looks_like_template(text) and path.lower().endswith(_DOCUMENTS))


def _could_be_environment(path: str, text: str, data: Any) -> bool:
    """True if the file is an environment, or looks like one but cannot be parsed, so that its error gets shown."""
    if isinstance(data, dict):
        return any(section in data for section in SECTIONS) and "resources" not in data
    name = posixpath.basename(path).lower()
    return ("env" in name or bool(_SECTION_LINE.search(text))) and name.endswith(_DOCUMENTS) and name != ".env"


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0].lower()
