"""How records bear on each other: what each claims, mentions, goes with and acts on."""

import re
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from resources.contract import ITSELF, Blocker, Claim, Declaration, ResourceType
from resources.values import Unknown, Values, leaves, secrets_in
from stacks.plan.record import Record
from stacks.plan.record_set import RecordSet

LONGEST_ID = 255
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def claims_of(declaration: Declaration | None, record: Record) -> list[Claim]:
    """Return what the record's thing holds. While an update is unfinished, that may be the old claims or the new.

    It also holds what it has drifted into, where the cloud would hand that to a second holder.
    """
    if not isinstance(declaration, ResourceType) or record.external:
        return []
    claims = claims_for(declaration, record, record.values)
    if record.attempted:
        tried = {name: value for name, value in {**record.values, **record.attempted}.items() if value is not None}
        claims += [claim for claim in claims_for(declaration, record, tried) if claim not in claims]
    if record.drift and (seen := {name: value for name, value in record.drift.items() if isinstance(value, str)}):
        drifted = claims_for(declaration, record, {**record.values, **seen})
        claims += [claim for claim in drifted if not (claim.enforced or claim in claims)]
    return [claim for claim in claims if not claim.momentary]


def claims_for(resource_type: ResourceType, record: Record, values: Values) -> list[Claim]:
    """Return what the record's thing would claim with these values, with its own id in place of `ITSELF`."""
    own = record.physical_id or record.id
    claims = resource_type.claims(values)
    return [replace(claim, key=claim.key.replace(ITSELF, own)) if ITSELF in claim.key else claim for claim in claims]


def with_range(records: RecordSet, claim: Claim) -> Claim:
    """Return a claim with the range that it borrows from another thing, if the records have that."""
    lender = records.owner(claim.range_of) if claim.range_of else None
    ranges = (held.cidr for held in claims_of(records.type_of(lender), lender) if held.cidr) if lender else iter(())
    return replace(claim, cidr=cidr) if (cidr := next(ranges, "")) else claim


def ids_in(values: Values, names: Iterable[str]) -> list[str]:
    """Return the ids that the named properties hold."""
    found = leaves([values.get(name) for name in names])
    return [leaf for leaf in found if leaf and isinstance(leaf, str) and not isinstance(leaf, Unknown)]


def shared_keys(declaration: Declaration | None, record: Record) -> frozenset[str]:
    """Return the keys under which other stacks can find the record: the ids that it uses, and its unenforced claims."""
    if not isinstance(declaration, ResourceType) or declaration.pure:
        return frozenset()
    if record.external:
        return frozenset([record.physical_id])
    values = leaves([*record.values.values(), *record.attempted.values()])
    ids = (leaf for leaf in values if isinstance(leaf, str) and UUID.fullmatch(leaf))
    claimed = (claim.key for claim in claims_of(declaration, record) if not claim.enforced)
    named = (*record.references.values(), *ids_in(record.values, declaration.goes_with), *claimed)
    hidden = secrets_in(record.values)  # the digest of a name could be guessed
    return frozenset((*ids, *(key for key in named if key not in hidden)))


def goes_with(records: RecordSet, record: Record, physical_id: str) -> bool:
    """True if deleting the thing with this id takes the record's thing along."""
    resource_type = records.type_of(record)
    return bool(resource_type and not record.external and physical_id in ids_in(record.values, resource_type.goes_with))


def is_link(records: RecordSet, record: Record) -> bool:
    """True for such as an attachment, which has no id of its own and goes by that of its volume."""
    return not records.kind_of(record) and record.physical_id in leaves(dict(record.values))


def attached_to(records: RecordSet, physical_id: str) -> list[Record]:
    """Return the records that hold the thing with this id and can release it, as a server can a volume."""
    near = {record.id: record for record in (*users_of(records, physical_id), *records.with_id(physical_id))}
    return list({c.id: c for c, _ in releasable_claims(records, near.values(), {physical_id})}.values())


def releasable_claims(
    records: RecordSet, holders: Iterable[Record], keys: Collection[str]
) -> list[tuple[Record, Claim]]:
    """Return the claims on any of `keys` that these holders can release, each with its holder."""
    held = ((holder, claim) for holder in holders for claim in claims_of(records.type_of(holder), holder))
    return [(holder, claim) for holder, claim in held if holder.physical_id and claim.releasable and claim.key in keys]


def as_held(records: RecordSet, holder: Record, claim: Claim) -> Claim:
    """Return a holder's claim with its range. It is not releasable while another record pins the holder."""
    users = users_of(records, holder.physical_id) if claim.releasable else ()
    others = (other for user in users if user.physical_id for other in claims_of(records.type_of(user), user))
    pinned = any(other.pins and other.key == holder.physical_id for other in others)
    return with_range(records, replace(claim, releasable=False) if pinned else claim)


def holders_of(records: RecordSet, kind: str, key: str) -> list[tuple[Record, Claim]]:
    """Return the claims of this kind and key, each with the record that holds it."""
    holders = records.where(_claim_keys, (kind, key))
    held = ((record, claim) for record in holders for claim in claims_of(records.type_of(record), record))
    return [(record, claim) for record, claim in held if (claim.kind, claim.key) == (kind, key)]


def users_of(records: RecordSet, physical_id: str) -> list[Record]:
    """Return the other records whose values mention an id."""
    users = records.where(_mentions, physical_id) if physical_id else []
    return [record for record in users if record.physical_id != physical_id]


def foundations_of(records: RecordSet, record: Record) -> set[str]:
    """Return the ids of the things that a record names or waits for, as a port does its network and its subnet."""
    needed = filter(None, map(records.get, record.needs))
    return {*_mentions(records, record), *(other.physical_id for other in needed)}


def needing_alive(records: RecordSet, record: Record) -> list[Record]:
    """Return the records that can be deleted only while this one still works, such as its DELETE deployments."""
    users = ((user, records.type_of(user)) for user in users_of(records, record.physical_id) if user.physical_id)
    return [user for user, of_user in users if of_user and record.physical_id in of_user.needs_alive(user.thing)]


def parents_of(records: RecordSet, record: Record) -> set[str]:
    """Return the ids of what a step on this record acts on, followed upward: a member's pool and its load balancer."""
    found: set[str] = set()
    below = [record]
    while below:
        record = below.pop()
        names = resource_type.acts_on if (resource_type := records.type_of(record)) else ()
        parents = {*ids_in(record.values, names), *ids_in(record.attempted, names)} - found
        found |= parents
        below += filter(None, map(records.owner, parents))
    return found


def owner_or_holder(records: RecordSet, blocker: Blocker) -> Record | None:
    """Return the record of the blocker itself, or else of the server or router that it belongs to."""
    return records.owner(blocker.id) or records.owner(blocker.held_by)


def unowned_parts(records: RecordSet, whole: Record, parts: Mapping[str, str]) -> list[Record]:
    """Return a record for each part that outlives a thing, but for those that the stack has a record of already."""
    return [
        Record(
            str(uuid.uuid5(uuid.NAMESPACE_OID, physical_id)),
            whole.path,
            type_name,
            type_name,
            physical_id=physical_id,
            tenant=whole.tenant,
            made=True,
        )
        for physical_id, type_name in parts.items()
        if not records.with_id(physical_id)
    ]


def _claim_keys(records: RecordSet, record: Record) -> Iterator[tuple[str, str]]:
    return ((claim.kind, claim.key) for claim in claims_of(records.type_of(record), record))


def _mentions(records: RecordSet, record: Record) -> Iterator[str]:
    if (resource_type := records.type_of(record)) and not resource_type.pure:
        values = leaves([*record.values.values(), *record.attempted.values()])
        yield from (leaf for leaf in values if isinstance(leaf, str) and len(leaf) <= LONGEST_ID)
