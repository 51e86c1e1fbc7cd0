"""`Source`, the files and parameters of a request, and how a name in one file resolves to another file."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urljoin

from resources.schema import quoted
from resources.values import Values
from stacks.hot.limits import Limits, check_sizes
from stacks.hot.problems import Mistake, suggest

FETCHING = "Send the file. The API and the editor's Preview fetch it if its host is in ANNEAL_ALLOWED_URL_HOSTS."
UNNAMED = "template"
TEMPLATE_SUFFIXES = (".yaml", ".template", ".yml", ".json")


@dataclass(frozen=True)
class Source:
    template: str
    files: Mapping[str, str] = field(default_factory=dict)
    environment: Values = field(default_factory=dict)
    environment_files: tuple[str, ...] = ()
    parameters: Values = field(default_factory=dict, repr=False)
    name: str = UNNAMED


def beside(naming_file: str, name: str) -> str:
    """Returns the path or URL that `name` means when it is written in `naming_file`."""
    if "://" in name:
        return name
    if "://" not in naming_file:
        return posixpath.normpath(posixpath.join(posixpath.dirname(naming_file), name))
    try:
        return urljoin(naming_file, name)
    except ValueError:
        return name


def looks_like_template(text: str) -> bool:
    return "heat_template_version" in text or "TemplateFormatVersion" in text


class Files:
    def __init__(self, source: Source, limits: Limits) -> None:
        self.texts = {source.name: source.template, **source.files}
        # A named root came from a folder, where a name is first taken as relative to the file that has it.
        self._neighbours_first = source.name != UNNAMED
        check_sizes({name: len(text) for name, text in self.texts.items()}, limits)

    def find(self, name: str, naming_file: str) -> str | None:
        """Returns the key of the file that `name` means in `naming_file`, or None if it was not sent."""
        if name in self.texts and not self._neighbours_first:
            return name
        near = beside(naming_file, name)
        spellings = (near, name, f"./{near}", unquote(near), quote(near, safe=":/"))
        return next((key for key in spellings if key in self.texts), None)

    def require(self, name: str, naming_file: str) -> str:
        if (key := self.find(name, naming_file)) is None:
            hint = FETCHING if name.startswith(("http://", "https://")) else "Send it along with the template."
            hint = suggest(name, self.texts) or hint
            raise Mistake(f"the file {quoted(name)} is not among the files that were sent", hint)
        return key
