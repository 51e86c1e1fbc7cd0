"""What `get_resource` gives for a record.

Where that is not the thing's id, it is stored as the record is made. A record from a release that stored none goes on
giving its id: another value would replace whatever was built from it.
"""

from typing import Any
from urllib.parse import quote

from resources.contract import Declaration, ResourceType
from resources.values import Unknown
from stacks.plan.cause import not_installed
from stacks.plan.paths import name_of
from stacks.plan.record import TEMPLATE, Record

STACK_ID = "OS::stack_id"  # the output with which a nested template chooses its own reference


def with_reference(record: Record, declaration: Declaration | None) -> Record:
    """Return a new record with the reference that it keeps for life. A container's id is its record's."""
    if record.implementation == TEMPLATE:
        tenant, name, stack_id = (quote(part, safe="") for part in (record.tenant, record.name, record.id))
        return record.but(reference=f"arn:openstack:heat::{tenant}:stacks/{name}/{stack_id}")
    if not isinstance(declaration, ResourceType) or declaration.known_by == "id":
        return record
    return record.but(reference=record.name if declaration.known_by == "name" else name_of(record.path))


def reference_of(record: Record, declaration: Declaration | None) -> Any:
    """Raises `Failure` if the record's type is not installed."""
    if record.container:
        return record.attributes.get(STACK_ID) or record.reference or record.physical_id
    if isinstance(record.physical_id, Unknown):
        return record.physical_id
    if not isinstance(declaration, ResourceType):
        raise not_installed(record.implementation)
    return record.reference or declaration.reference(record.thing)
