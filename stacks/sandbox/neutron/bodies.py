"""What a request may say about a thing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import Check, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import disallowed

REQUIRED: Any = object()
WORKED_OUT: Any = object()  # no default: the collection fills it in


@dataclass(frozen=True)
class Field:
    check: Check
    default: Any = WORKED_OUT
    post: bool = True
    put: bool = True
    admin: bool = False  # only an admin may set it


NAME = Field(text(), "")
OWNER = Field(text(), put=False)


def unwrap(body: Any, key: str) -> Doc:
    if not isinstance(body, dict) or not isinstance(body.get(key), dict):
        raise Refusal(400, f"Unable to find '{key}' in request body")
    return dict(body[key])


def clean(name: str, value: Any, check: Check) -> Any:
    try:
        return check(value)
    except ValueError as error:
        raise Refusal(400, f"Invalid input for {name}. Reason: {error}.") from None


def accept(call: Call, action: str, given: Doc, fields: Mapping[str, Field], read_only: frozenset[str]) -> Doc:
    """`action` is a policy's name, such as "create_port"."""
    creating = action.startswith("create")
    if unknown := sorted(given.keys() - fields.keys() - read_only):
        raise Refusal(400, f"Unrecognized attribute(s) '{', '.join(unknown)}'")
    for name in given:
        if creating and not (name in fields and fields[name].post):
            raise Refusal(400, f"Attribute '{name}' not allowed in POST")
        if not creating and not (name in fields and fields[name].put):
            raise Refusal(400, f"Cannot update read-only attribute {name}")
    if creating and (missing := [n for n, field in fields.items() if field.default is REQUIRED and n not in given]):
        raise Refusal(400, f"Failed to parse request. Required attribute '{missing[0]}' not specified")
    values = {name: clean(name, value, fields[name].check) for name, value in given.items()}
    for name, value in values.items():
        if fields[name].admin and not call.caller.admin and not (creating and value == fields[name].default):
            raise disallowed(action, name)
    return values
