"""Where `get_resource` and `get_attr` get their values."""

from collections.abc import Mapping, Sequence
from typing import Any

from resources.contract import Declaration, Failure, ResourceType
from resources.schema import quoted
from resources.values import UNKNOWN, Unknown, masked
from stacks.hot.evaluate.definitions import Definition
from stacks.hot.parse.template import Template
from stacks.hot.problems import Mistake, suggest


class NothingYet:
    """For what is decided before any resource exists."""

    def reference(self, name: str) -> Any:
        raise Failure("this must be known before anything is made, so it cannot come from a resource")

    def attribute(self, name: str, path: Sequence[Any]) -> Any:
        return self.reference(name)


class Symbols:
    """Gives each mention of one thing the same Unknown."""

    def reference(self, name: str) -> Any:
        return Unknown(f"({name})")

    @staticmethod
    def name_in(reference: str) -> str:
        return reference[1:-1]

    def attribute(self, name: str, path: Sequence[Any]) -> Any:
        return Unknown(f"({name}: {masked(path)})")


class Unknowns:
    """Knows only which attributes there are."""

    def __init__(self, definitions: Mapping[str, Definition]) -> None:
        self._definitions = definitions

    def reference(self, name: str) -> Any:
        return UNKNOWN

    def attribute(self, name: str, path: Sequence[Any]) -> Any:
        if not path or path[0] == "show" or name not in self._definitions:
            return UNKNOWN
        definition, wanted = self._definitions[name], path[0]
        kind = definition.implementation
        known: Mapping[str, object] = kind.outputs if isinstance(kind, Template) else kind.attributes
        reaches_inside = not isinstance(kind, ResourceType) and wanted.startswith("resource.")
        if wanted in known or reaches_inside or (isinstance(kind, Declaration) and kind.any_attribute):
            return UNKNOWN
        what = "output" if isinstance(kind, Template) else "attribute"
        raise Mistake(f"{definition.type_name} has no {what} {quoted(wanted)}", suggest(wanted, known))
