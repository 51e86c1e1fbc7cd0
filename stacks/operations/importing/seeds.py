"""The records for what Heat has sighted, before any template is evaluated or the cloud is asked."""

from collections.abc import Iterator

from resources.contract import ResourceType
from resources.heat.random_string import RandomString
from resources.heat.waiting.handles import Handle
from resources.values import Values, secret
from stacks.models.ids import new_id
from stacks.operations.importing.sightings import Sighting
from stacks.plan.record import TEMPLATE, Doubt, Record, State, Status


def seeds(sightings: list[Sighting], tenant: str) -> Iterator[tuple[Record, Sighting]]:
    """At each path, the one that Heat lists is current, or else the newest that was completely made."""
    current: set[str] = set()
    containers: set[tuple[str, str]] = set()
    for number, sighting in sorted(enumerate(sightings), key=lambda item: (not item[1].listed, -item[1].created)):
        if not _exists(sighting):
            continue
        record = _record(sighting, tenant).but(created=sighting.created + number * 1e-6)
        if record.container:
            if (record.path, record.implementation) in containers:
                continue  # a replaced nested stack's members share the container of its successor
            containers.add((record.path, record.implementation))
        if sighting.action == "CREATE" and sighting.unfinished and not record.container:
            record = record.but(state=State.PENDING, made=False, doubt=Doubt.FAILED)
        elif record.path in current or (sighting.action == "DELETE" and not record.container):
            record = record.but(state=State.RETIRED, doubt=Doubt.FAILED if sighting.unfinished else Doubt.NONE)
        else:
            current.add(record.path)
        yield record, sighting


def _exists(sighting: Sighting) -> bool:
    kind = sighting.kind
    if sighting.container or not isinstance(kind, ResourceType):
        return sighting.container
    if isinstance(kind, RandomString):
        return "value" in sighting.attributes
    if sighting.physical_id and not kind.pure:
        return True
    return not kind.service and sighting.listed and not (sighting.action == "CREATE" and sighting.unfinished)


def _record(sighting: Sighting, tenant: str) -> Record:
    implementation = sighting.kind.type_name if sighting.kind else TEMPLATE
    record = Record(new_id(), sighting.path, implementation, sighting.type_name, State.CURRENT, tenant=tenant)
    record = record.but(action="ADOPT", status=Status.COMPLETE)
    if sighting.container:
        removed = {name: name for name in sighting.attributes.get("removed_rsrc_list", ())}
        ids = {"id": sighting.physical_id, "physical_id": sighting.physical_id, "name": sighting.nested_name}
        return record.but(container=True, data={"removed": removed} if removed else {}, **ids)
    name = f"{sighting.path.replace('/', '-')[-200:]}-{record.id[-12:]}"
    return record.but(physical_id=sighting.physical_id or record.id, name=name, made=True, attributes=_kept(sighting))


def _kept(sighting: Sighting) -> Values:
    """A handle gets an address of Anneal's, so that servers made from now on signal here."""
    if not sighting.kind or isinstance(sighting.kind, Handle):
        return {}
    declared = sighting.kind.attributes
    return {name: secret(value) if declared[name].secret else value for name, value in sighting.attributes.items()}
