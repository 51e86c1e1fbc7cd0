"""A member's definition, as a group's properties spell it."""

from typing import Any

from resources.contract import Member, Undecided
from resources.schema import Map, Text
from resources.values import Unknown

DEFINITION = {
    "type": Text(doc="A resource type or a template.", required=True, min_length=1),
    "properties": Map(doc="Its properties."),
    "metadata": Map(doc="Its metadata."),
}
POLICIES = {
    "deletion_policy": Text(
        doc="What becomes of it when it is removed.",
        allowed=("Delete", "Retain", "Snapshot", "delete", "retain", "snapshot"),
    ),
    "update_policy": Map(doc="Its update policy, if it is a group too."),
}


def member_of(definition: Any) -> Member:
    """Raises `Undecided` if the type or the names of its properties are not known yet."""
    if isinstance(definition, Unknown) or any(isinstance(definition.get(k), Unknown) for k in ("type", "properties")):
        raise Undecided
    properties = {name: value for name, value in definition.get("properties", {}).items() if value is not None}
    policies = {key: definition[key] for key in POLICIES if key in definition}
    return Member(definition["type"], properties, definition.get("metadata", {}), **policies)
