"""What the editor holds. Each page carries it whole, and `autosave` keeps a copy on the server."""

import base64
import json
from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any, Self

from django.core.exceptions import ImproperlyConfigured
from django.http import QueryDict

from stacks.engine.evaluate.programs import limits, load_program
from stacks.hot import Invalid, Parameter, Problem, Source, parse_environment
from stacks.hot.parse.files import looks_like_template
from stacks.models.encrypted import decrypt, encrypt
from stacks.operations.errors import BadRequest
from stacks.operations.stacks.changes import Options, valid_tags, valid_timeout
from stacks.operations.stacks.reading import INLINE, texts_of
from stacks.operations.templates.layout import is_one_line_json, laid_out
from stacks.web.change.origin import Origin

PARAMETER = "parameter:"  # begins the name of a parameter's field
SEALED = "sealed:"  # begins the name of a field that has a parameter's value encrypted
UNREADABLE = (ValueError, LookupError, TypeError, ImproperlyConfigured)  # what decrypting a field may raise


class Use(StrEnum):
    TEMPLATE = "template"
    ENVIRONMENT = "environment"
    INLINE = "inline"  # the environment that came through the API without a file
    FILE = "file"


@dataclass(frozen=True)
class File:
    name: str
    text: str
    use: str = Use.FILE

    @property
    def sent_as_data(self) -> bool:
        """True for a template or an environment that a client has parsed, and sent as one line of JSON."""
        return is_one_line_json(self.text) and (self.use != Use.FILE or looks_like_template(self.text))

    def editable(self) -> "File":
        return replace(self, text=laid_out(self.text)) if self.sent_as_data else self


@dataclass(frozen=True)
class Draft:
    name: str = ""
    files: tuple[File, ...] = (File("template.yaml", "", Use.TEMPLATE),)
    typed: Mapping[str, str] = field(default_factory=dict)  # parameters, as text
    tags: str = ""
    timeout: str = ""
    auto_rollback: bool = False
    converge: bool = False
    moves: Mapping[str, str] = field(default_factory=dict)  # new paths by old, chosen on the preview; editing ends them
    origin: Origin | None = None  # none for a new stack
    sealed: tuple[str, ...] = ()  # the typed parameters that a page may carry only encrypted, if they are hidden

    @classmethod
    def of(cls, source: Source, **fields: Any) -> Self:
        """Return the draft of a source, without its hidden parameters. `source()` takes those from the base again."""
        return cls(files=tuple(file.editable() for file in files_of(source)), typed=_shown_parameters(source), **fields)

    @classmethod
    def at(cls, origin: Origin, source: Source) -> Self:
        """Return the draft of a source, with the options that the stack had at `origin`."""
        return cls.of(
            source, origin=origin, tags=origin.tags, timeout=origin.timeout, auto_rollback=origin.auto_rollback
        )

    @classmethod
    def posted(cls, form: QueryDict) -> Self:
        if "draft" in form:
            return cls._opened(form.get("draft", ""))
        typed = {name: _with_plain_lines(text) for name, text in _fields(form, PARAMETER).items()}
        sealed = {name: _unsealed(name, text) for name, text in _fields(form, SEALED).items() if not typed.get(name)}
        rows = zip(form.getlist("file"), form.getlist("text"), form.getlist("use"), strict=False)
        return cls(
            form.get("name", "").strip(),
            tuple(File(name.strip(), _with_plain_lines(text), use) for name, text, use in rows) or cls.files,
            typed | sealed,
            form.get("tags", ""),
            form.get("timeout", "").strip(),
            "auto_rollback" in form,
            "converge" in form,
            origin=Origin.from_json(form.get("origin", "")) if "origin" in form else None,
            sealed=tuple(sealed),
        )

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        """Return a draft that was saved or encrypted, sealed."""
        files, origin = tuple(File(**file) for file in data["files"]), data["origin"] and Origin(**data["origin"])
        return replace(cls(**data), files=files, origin=origin).sealing()

    def contents(self) -> dict[str, Any]:
        """Return what is saved of the draft, as JSON data. It is equal for drafts that the editor shows alike."""
        draft = self.tidied()
        return asdict(draft) | {"files": [asdict(file) for file in draft.files], "moves": {}, "sealed": []}

    def tidied(self) -> Self:
        """Return the draft with the line ends that a form gives it, and without its empty parameters."""
        files = tuple(replace(file, text=_with_plain_lines(file.text)) for file in self.files)
        return replace(self, files=files, typed={name: text for name, text in self.typed.items() if text})

    def sealing(self) -> Self:
        """Return the draft such that no page shows the hidden values that it has so far."""
        return replace(self, sealed=tuple(self.typed))

    def sealed_text(self, name: str) -> str:
        """Return a sealed parameter's value encrypted, or "" for any other."""
        return _encrypted({"value": self.typed[name]}) if name in self.sealed and self.typed.get(name) else ""

    def set_aside(self, declared: Container[str]) -> list[tuple[str, str]]:
        """Return the names and values of the fields that carry what was typed for parameters that are not declared."""
        others = ((name, self.sealed_text(name)) for name in self.typed if name not in declared)
        return [(SEALED + name, sealed) if sealed else (PARAMETER + name, self.typed[name]) for name, sealed in others]

    def encrypted(self) -> str:
        """Return the draft encrypted, so that the preview's page can carry hidden parameters without showing them."""
        return _encrypted({"draft": asdict(self)})

    @classmethod
    def _opened(cls, encrypted: str) -> Self:
        try:
            return cls.from_data(decrypt(base64.b64decode(encrypted))["draft"])
        except UNREADABLE:
            raise BadRequest("That preview can no longer be read. Start from the editor again.") from None

    def source(self, base: Source | None) -> Source:
        """Return the draft's source, or raise `Invalid`. What was not edited is copied from `base`, byte for byte."""
        bare = self.without_parameters(base)
        declared = load_program(bare).template.parameters
        earlier, shown = (base.parameters, _shown_parameters(base)) if base else ({}, {})
        was_hidden, parameters = hidden_in(base), {}
        for name in (name for name in {**earlier, **self.typed} if name in declared):
            text = self.typed.get(name, "")
            unchanged = not text if declared[name].hidden else name not in was_hidden and text == shown.get(name, "")
            if name in earlier and (unchanged or text == shown.get(name)):
                parameters[name] = earlier[name]
            elif text:
                parameters[name] = text
        return replace(bare, parameters=parameters)

    def without_parameters(self, base: Source | None) -> Source:
        root = self.root()
        stored, unedited = texts_of(base) if base else {}, self.unedited(base)
        texts = {file.name: stored[file.name] if file.name in unedited else file.text for file in self.files}
        inline = next((texts.pop(file.name) for file in self.files if file.use == Use.INLINE), "")
        environments = tuple(file.name for file in self.files if file.use == Use.ENVIRONMENT)
        environment = parse_environment(inline, INLINE, limits()) if inline else {}
        if base and inline == stored.get(INLINE, ""):
            environment = dict(base.environment)
        return Source(texts.pop(root), texts, environment, environments, {}, root)

    def unedited(self, base: Source | None) -> set[str]:
        """Return the names of the files that are as `base` has them, or as the editor shows those."""
        stored = (form for file in (files_of(base) if base else ()) for form in (file, file.editable()))
        known = {(file.name, _with_plain_lines(file.text)) for file in stored}
        return {file.name for file in self.files if (file.name, file.text) in known}

    def options(self) -> Options:
        return Options(
            self.auto_rollback, self.minutes(), self.tag_list(), self.converge, default_timeout=not self.timeout
        )

    def minutes(self) -> int | None:
        """Return the timeout, or raise `BadRequest`."""
        if self.timeout and not (self.timeout.isascii() and self.timeout.isdigit() and len(self.timeout) < 10):
            raise BadRequest("The timeout is a whole number of minutes.")
        return valid_timeout(int(self.timeout) if self.timeout else None)

    def tag_list(self) -> list[str]:
        """Return the tags, or raise `BadRequest`."""
        return valid_tags(self.tag_words())

    def tag_words(self) -> list[str]:
        return [tag.strip() for tag in self.tags.replace("\0", "").split(",") if tag.strip()]

    def root(self) -> str:
        """Return the main template's name, or raise `Invalid`."""
        for name, count in Counter(file.name for file in self.files).items():
            if count > 1 or not name:
                raise Invalid([Problem("every file needs a name of its own", name)])
        roots = [file.name for file in self.files if file.use == Use.TEMPLATE]
        if len(roots) != 1:
            raise Invalid([Problem("exactly one file must be used as the main template")])
        return roots[0]


def files_of(source: Source) -> list[File]:
    """Return a source's files as they were given."""
    uses = {INLINE: Use.INLINE} if INLINE not in source.files else {}
    uses |= dict.fromkeys(source.environment_files, Use.ENVIRONMENT) | {source.name: Use.TEMPLATE}
    return [File(name, text, uses.get(name, Use.FILE)) for name, text in texts_of(source).items()]


def _fields(form: QueryDict, prefix: str) -> dict[str, str]:
    return {name.removeprefix(prefix): form.get(name, "") for name in form if name.startswith(prefix)}


def _encrypted(data: dict[str, Any]) -> str:
    return base64.b64encode(encrypt(data)).decode()


def _unsealed(name: str, sealed: str) -> str:
    try:
        return str(decrypt(base64.b64decode(sealed))["value"])
    except UNREADABLE:
        raise BadRequest(f"The draft's value of {name} can no longer be read. Type it again.") from None


def declared_in(source: Source) -> Mapping[str, Parameter]:
    """Return the main template's parameters, or none if the source cannot be read."""
    try:
        return load_program(source).template.parameters
    except Invalid:
        return {}


def hidden_in(source: Source | None) -> list[str]:
    """Return the names of the hidden parameters that a source gives a value."""
    declared = declared_in(source) if source else {}
    return [name for name in declared if declared[name].hidden and source and name in source.parameters]


def _shown_parameters(source: Source) -> dict[str, str]:
    declared = declared_in(source)
    given = ((declared.get(name), value) for name, value in source.parameters.items())
    return {known.name: as_text(value, known) for known, value in given if known and not known.hidden}


def as_text(value: Any, declared: Parameter) -> str:
    """A parameter's value as its field shows it."""
    if isinstance(value, list) and declared.type == "comma_delimited_list":
        return ",".join(map(str, value))
    return _with_plain_lines(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _with_plain_lines(text: str) -> str:
    """Return the text with LF line ends. A browser sends every line end as CR LF."""
    return text.replace("\r\n", "\n").replace("\r", "\n")
