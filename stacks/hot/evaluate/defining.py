"""Turns a resource as written into a definition: its implementation, policies and hooks."""

import re

from resources.contract import Declaration, ResourceType
from resources.lacking import why_absent
from resources.schema import quoted
from resources.values import Secret, Unknown, dig
from stacks.hot.evaluate.definitions import Definition
from stacks.hot.evaluate.expressions import MapNode
from stacks.hot.evaluate.frame import Frame
from stacks.hot.evaluate.library import Library
from stacks.hot.evaluate.registry import Registry, Resolution
from stacks.hot.parse.conversions import to_string
from stacks.hot.parse.dialects import Dialect
from stacks.hot.parse.documents import type_in_words
from stacks.hot.parse.files import FETCHING, beside
from stacks.hot.parse.template import Resource, Template
from stacks.hot.problems import Invalid, Mistake, suggest

_POLICIES = ("Delete", "Retain", "Snapshot")
_NONE: frozenset[str] = frozenset()
_LONGEST_ID = 255
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class Definer:
    """Makes the definitions of one scope's resources. Errors are reported to the frame, not raised."""

    def __init__(self, library: Library, registry: Registry, dialect: Dialect, frame: Frame) -> None:
        self._library = library
        self._registry = registry
        self._dialect = dialect
        self._frame = frame
        self._templates: dict[Resolution, Template] = {}

    def define(self, name: str, resource: Resource) -> Definition | None:
        entries = self._registry.entries(name)
        resolution = self._registry.resolve(resource.type_name, entries)
        if (implementation := self._implementation(resource, resolution)) is None or resolution is None:
            return None
        by_url = implementation if isinstance(implementation, Declaration) and implementation.names_template else None
        if by_url:
            implementation = self._named_by_url(resource) or implementation
        return Definition(
            name,
            resource.type_name,
            implementation,
            "Delete" if resource.deletion_policy is None else self._deletion_policy(resource, implementation),
            None if resource.external_id is None else self._external_id(resource, implementation),
            None if resource.import_id is None else self._import_id(resource, implementation),
            entries.listed("hooks") if entries.parts else _NONE,
            entries.listed("restricted_actions") if entries.parts else _NONE,
            resource,
            self._frame.setting.document,
            entries,
            resolution.entry,
            by_url,
        )

    def _implementation(self, resource: Resource, resolution: Resolution | None) -> Declaration | Template | None:
        try:
            if resolution is None:
                raise self._unknown_type(resource.type_name)
            return resolution.declaration or self._template(resolution)
        except Mistake as mistake:
            if resource.type_name:  # a missing one is among the template's own problems
                self._frame.report((*resource.where, self._dialect.words["type"]), mistake)
        except Invalid as error:
            self._frame.problems += [problem for problem in error.problems if problem not in self._frame.problems]
        return None

    def _template(self, resolution: Resolution) -> Template:
        if resolution not in self._templates:
            # The registry already names its files by their keys.
            naming_file = "" if resolution.entry else self._frame.setting.document.file
            key = self._library.files.require(resolution.file, naming_file)
            self._templates[resolution] = self._library.template_in(key)
        return self._templates[resolution]

    def _named_by_url(self, resource: Resource) -> Template | None:
        """Returns the template of an AWS::CloudFormation::Stack, or None if its URL is not known yet or is wrong."""
        properties, files = resource.properties, self._library.files
        if isinstance(properties, MapNode):  # its other properties may come from resources
            properties = MapNode(properties.written, {k: n for k, n in properties.nodes.items() if k == "TemplateURL"})
        url = dig(self._frame.value(properties), ["TemplateURL"])
        if not (url and isinstance(url, str)) or isinstance(url, Unknown):
            return None
        where = (*resource.where, self._dialect.words["properties"], "TemplateURL")
        try:
            if isinstance(url, Secret):
                raise Mistake("cannot be hidden, as it is shown as the name of a file")
            if files.find(url, naming_file := self._frame.setting.document.file) is None:
                self._library.unsent[beside(naming_file, url)] = None
                if "://" in url:
                    raise Mistake("this address was not fetched", FETCHING)
            return self._library.template_in(files.require(url, naming_file))
        except Mistake as mistake:
            self._frame.report(where, mistake)
        except Invalid as error:
            self._frame.problems += [problem for problem in error.problems if problem not in self._frame.problems]
        return None

    def _unknown_type(self, name: str) -> Mistake:
        registry = self._registry
        if name in registry.mappings and name not in registry.spent:
            target = registry.mappings[name]
            message = f"the registry maps {quoted(name)} to {quoted(target)}, and there is no such type"
            return Mistake(message, why_absent(target) or suggest(target, registry.types))
        hint = why_absent(name) or suggest(name, [*registry.types, *registry.mappings.keys() - registry.spent])
        return Mistake(f"there is no resource type {quoted(name)}", hint or "An environment may have to define it.")

    def _deletion_policy(self, resource: Resource, implementation: Declaration | Template) -> str:
        where = (*resource.where, self._dialect.words["deletion_policy"])
        written = self._frame.value(resource.deletion_policy)
        if written is None or isinstance(written, Unknown):
            return "Delete"
        spellings = {policy: policy for policy in _POLICIES}
        if self._dialect.date >= "2016-10-14":
            spellings |= {policy.lower(): policy for policy in _POLICIES}
        policy = spellings.get(str(written))
        if policy is None:
            message = f"{quoted(written)} is not one of: {', '.join(_POLICIES)}"
            self._frame.report(where, Mistake(message, suggest(written, spellings)))
        elif policy == "Snapshot" and not (
            isinstance(implementation, ResourceType) and (implementation.can_snapshot or implementation.any_property)
        ):
            self._frame.report(where, Mistake(f"{resource.type_name} cannot have the deletion policy Snapshot"))
        return policy or "Delete"

    def _external_id(self, resource: Resource, implementation: Declaration | Template) -> str | None:
        where = (*resource.where, "external_id")
        written = self._frame.value(resource.external_id)
        if written in (None, ""):
            return None
        if isinstance(written, dict | list | bool):
            self._frame.report(where, Mistake(f"must be text, not {type_in_words(written)}"))
        elif not isinstance(implementation, ResourceType):
            self._frame.report(where, Mistake("a nested template or a group cannot be external"))
        text: str = to_string(written)
        return text

    def _import_id(self, resource: Resource, implementation: Declaration | Template) -> str | None:
        written, mistake = self._frame.value(resource.import_id), ""
        if written in (None, ""):
            return None
        if isinstance(written, dict | list | bool):
            mistake = f"must be text, not {type_in_words(written)}"
        elif isinstance(written, Secret):
            mistake = "cannot come from a hidden parameter, as ids are shown"
        elif not (isinstance(implementation, ResourceType) and implementation.service):
            mistake = f"{resource.type_name} is not a thing in the cloud, so it cannot be imported"
        elif not isinstance(written, Unknown) and self._frame.value(resource.external_id) not in (None, ""):
            mistake = "cannot be given with external_id"
        elif not (text := str(written).strip()).isprintable() or not 0 < len(text) <= _LONGEST_ID:
            mistake = f"must have 1 to {_LONGEST_ID} printable characters"
        if mistake:
            self._frame.report((*resource.where, "import_id"), Mistake(mistake))
            return None
        return written if isinstance(written, Unknown) else _as_clouds_write(str(written).strip())


def _as_clouds_write(given: str) -> str:
    """Return a UUID in lower case. A cloud on MySQL answers to either case, and the search for an owner does not."""
    return given.lower() if _UUID.fullmatch(given) else given
