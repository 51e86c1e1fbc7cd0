"""The `Reader`s that stand in for real resources before any exist."""

from collections.abc import Mapping, Sequence
from typing import Any

from resources.contract import Declaration, Failure, ResourceType
from resources.schema import quoted
from resources.values import UNKNOWN, Unknown, masked
from stacks.hot.evaluate.definitions import Definition
from stacks.hot.parse.template import Template
from stacks.hot.problems import Mistake, suggest


class NothingYet:
    """A reader that refuses every read, for conditions and policies, which are decided before resources exist."""

    def reference(self, name: str) -> Any:
        raise Failure("this must be known before anything is made, so it cannot come from a resource")

    def attribute(self, name: str, path: Sequence[Any]) -> Any:
        return self.reference(name)


class Symbols:
    """A reader that gives equal Unknowns for equal reads, so that two resources' references can be compared."""

    def reference(self, name: str) -> Any:
        return Unknown(f"({name})")

    @staticmethod
    def name_in(reference: str) -> str:
        return reference[1:-1]

    def attribute(self, name: str, path: Sequence[Any]) -> Any:
        return Unknown(f"({name}: {masked(path)})")


class Noting(Symbols):
    """A reader that notes the attributes for which it is asked."""

    def __init__(self) -> None:
        self.asked: list[tuple[str, Sequence[Any]]] = []

    def attribute(self, name: str, path: Sequence[Any]) -> Any:
        self.asked.append((name, path))
        return super().attribute(name, path)


class Unknowns:
    """A reader for validation: it checks that an attribute exists, and gives UNKNOWN for every value."""

    def __init__(self, definitions: Mapping[str, Definition]) -> None:
        self._definitions = definitions

    def reference(self, name: str) -> Any:
        return UNKNOWN

    def attribute(self, name: str, path: Sequence[Any]) -> Any:
        if not path or path[0] == "show" or name not in self._definitions:
            return UNKNOWN
        definition, wanted = self._definitions[name], path[0]
        implementation = definition.implementation
        wanted = wanted.removeprefix("Outputs.") if definition.by_url else wanted
        known: Mapping[str, object] = (
            implementation.outputs if isinstance(implementation, Template) else implementation.attributes
        )
        reaches_inside = not isinstance(implementation, ResourceType) and wanted.startswith("resource.")
        if (
            wanted in known
            or reaches_inside
            or (isinstance(implementation, Declaration) and implementation.any_attribute)
        ):
            return UNKNOWN
        what = "output" if isinstance(implementation, Template) else "attribute"
        raise Mistake(f"{definition.type_name} has no {what} {quoted(wanted)}", suggest(wanted, known))
