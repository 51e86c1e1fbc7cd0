"""From a record to its implementation. This needs no template and no registry entry."""

from resources.contract import Declaration, ResourceType
from resources.registry import all_types
from stacks.plan.cause import not_installed
from stacks.plan.record import Record


def declaration_of(record: Record) -> Declaration | None:
    """None for a nested template, and for a type whose plug-in has been uninstalled."""
    return all_types().get(record.implementation)


def type_of(record: Record) -> ResourceType:
    if isinstance(kind := declaration_of(record), ResourceType):
        return kind
    raise not_installed(record.implementation)


def holds_data(record: Record) -> bool:
    declaration = declaration_of(record)
    return isinstance(declaration, ResourceType) and declaration.holds_data and record.is_live


def lives_outside(record: Record) -> bool:
    """Whether the stack owns something that would still be there without the record."""
    kind = declaration_of(record)
    return not (record.container or record.external or (isinstance(kind, ResourceType) and kind.pure))
