"""Makes the first records from what was discovered in Heat, before the template or the cloud is consulted."""

from collections.abc import Iterator

from resources.contract import ResourceType
from resources.heat.random_string import RandomString
from resources.heat.waiting.handles import Handle
from resources.values import Values, secret
from stacks.models.ids import new_id
from stacks.operations.importing.discovery import Discovered
from stacks.plan.record import TEMPLATE, Doubt, Record, State, Status, Verb
from stacks.plan.references import with_reference


def seeds(discoveries: list[Discovered], tenant: str) -> Iterator[tuple[Record, Discovered]]:
    """Yields a record for each thing. The current one at a path is the one that Heat lists, or else the newest made."""
    current: set[str] = set()
    containers: set[tuple[str, str]] = set()
    for number, discovered in sorted(enumerate(discoveries), key=lambda item: (not item[1].listed, -item[1].created)):
        if not _exists(discovered):
            continue
        record = with_reference(_record(discovered, tenant), discovered.kind)
        record = record.but(created=discovered.created + number * 1e-6)
        if record.container:
            if (record.path, record.implementation) in containers:
                continue  # a replaced nested stack's members share the container of its successor
            containers.add((record.path, record.implementation))
        if discovered.action == "CREATE" and discovered.unfinished and not record.container:
            record = record.but(state=State.PENDING, made=False, doubt=Doubt.FAILED)
        elif record.path in current or (discovered.action == "DELETE" and not record.container):
            record = record.but(state=State.RETIRED, doubt=Doubt.FAILED if discovered.unfinished else Doubt.NONE)
        else:
            current.add(record.path)
        yield record, discovered


def _exists(discovered: Discovered) -> bool:
    kind = discovered.kind
    if discovered.container or not isinstance(kind, ResourceType):
        return discovered.container
    if isinstance(kind, RandomString):
        return "value" in discovered.attributes
    if discovered.physical_id and not kind.pure:
        return True
    return not kind.service and discovered.listed and not (discovered.action == "CREATE" and discovered.unfinished)


def _record(discovered: Discovered, tenant: str) -> Record:
    implementation = discovered.kind.type_name if discovered.kind else TEMPLATE
    record = Record(new_id(), discovered.path, implementation, discovered.type_name, State.CURRENT, tenant=tenant)
    record = record.but(action=Verb.ADOPT, status=Status.COMPLETE)
    if discovered.container:
        removed = {name: name for name in discovered.attributes.get("removed_rsrc_list", ())}
        record = record.but(id=discovered.physical_id, physical_id=discovered.physical_id, name=discovered.nested_name)
        return record.but(container=True, data={"removed": removed} if removed else {})
    name = f"{discovered.path.replace('/', '-')[-200:]}-{record.id[-12:]}"
    return record.but(
        physical_id=discovered.physical_id or record.id, name=name, made=True, attributes=_kept(discovered)
    )


def _kept(discovered: Discovered) -> Values:
    """Returns the attributes to copy from Heat. A handle gets a new address here, unless its own is in Swift."""
    if not discovered.kind or (isinstance(discovered.kind, Handle) and not discovered.kind.service):
        return {}
    declared = discovered.kind.attributes
    return {name: secret(value) if declared[name].secret else value for name, value in discovered.attributes.items()}
