"""The forms of `get_attr` that groups share."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from resources.contract import ContainerType, Failure, Members
from resources.schema import Attribute, quoted
from resources.values import Values, dig, masked

REFS = Attribute("The members' ids, as a list.", heat_type="list")
REFS_MAP = Attribute("The members' ids, by name.", heat_type="map")
BY_NAME = Attribute("One attribute of every member, by name. Follow it with that attribute's name.", heat_type="map")
INCOMPLETE = ("attributes", "outputs", "outputs_list")  # these mean nothing without the name of an attribute


class GroupType(ContainerType):
    references_output: ClassVar[str] = ""  # the output of its nested stack that always has the members' references

    def attribute(self, values: Values, state: Values, members: Members, path: Sequence[Any]) -> Any:
        if path:
            return self.look_up(state, members, path)
        return {name: None if name in INCOMPLETE else self.look_up(state, members, [name]) for name in self.attributes}

    def look_up(self, state: Values, members: Members, path: Sequence[Any]) -> Any:
        """`path` is not empty."""
        return group_attribute(members, path)

    def stack_outputs(self, asked: Iterable[Sequence[Any]]) -> dict[str, Sequence[Any]]:
        """Return the outputs that Heat gives the group's nested stack, each with its path for `group_attribute`.

        `asked` are the paths with which the template around the group reads it.
        """
        outputs = dict(filter(None, map(self.stack_output, asked)))
        return outputs | ({self.references_output: ["refs_map"]} if self.references_output else {})

    def stack_output(self, path: Sequence[Any]) -> tuple[str, Sequence[Any]] | None:
        if path[0] == "refs":
            return "refs", ["refs"]
        of_members = len(path) > 1 if path[0] == "attributes" else path[0] not in self.attributes
        return (output_name(path), path) if of_members else None


def output_name(path: Sequence[Any]) -> str:
    return ", ".join(map(str, masked(path)))


def group_attribute(members: Members, path: Sequence[Any]) -> Any:
    """`refs`, `refs_map`, `attributes`, `resource.NAME[.ATTRIBUTE]`, or any attribute of the members, as a list."""
    key, *rest = path
    if key == "refs":
        return dig([members.reference(name) for name in members.names], rest)
    if key == "refs_map":
        return dig({name: members.reference(name) for name in members.names}, rest)
    if key == "attributes":
        return by_name(members, path)
    if str(key).startswith("resource."):
        _, name, *attribute = key.split(".", 2)
        return of_member(members, name, [*attribute, *rest])
    return [members.attribute(name, path) for name in members.names]


def by_name(members: Members, path: Sequence[Any]) -> dict[str, Any]:
    key, *rest = path
    if not rest:
        raise Failure(f'"{key}" must be followed by the name of an attribute of the members')
    return {name: members.attribute(name, rest) for name in members.names}


def of_member(members: Members, name: str, path: Sequence[Any]) -> Any:
    if name not in members.names:
        raise Failure(f"the group has no member {quoted(name)}")
    return members.attribute(name, path) if path else members.reference(name)
