"""What may be healed with nobody present, as pure functions of the records."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from resources.contract import Health
from stacks.plan.paths import ancestors, parent_of, within_any
from stacks.plan.record import TEMPLATE, Record, State
from stacks.plan.record_set import RecordSet
from stacks.plan.relations import attached_to

FAILED = (Health.MISSING, Health.BROKEN)
STOPPED = "It is stopped."  # the problem of a server that is broken only because the policy counts it so
NOT_GROUPS = (TEMPLATE, "OS::Heat::ResourceChain")  # containers whose members are not alike
ADDRESSES = ("floatingip", "subnet")  # kinds that go with another thing, and that a new one does not stand in for


@dataclass(frozen=True)
class HealScope:
    """What one heal may touch, by path. The gate refuses any other call."""

    failed: Collection[str]  # made anew, if they are still missing or broken
    following: Collection[str]  # they depend on those, and may be changed in place to point at the new ones
    parts: Collection[str]  # those of `following` that may be made anew although they are sound
    disks: Collection[str]  # those of `failed` whose own disk may be deleted with them
    barred: Mapping[str, str]  # why each of the other dependents may not be touched


def failed_records(records: RecordSet) -> list[Record]:
    """Return the things that were last seen to be missing or broken."""
    return sorted((r for r in _things(records) if r.health in FAILED), key=lambda record: record.path)


def unseen_records(records: RecordSet) -> list[Record]:
    """Return the things of which the cloud could not say how they are."""
    return [record for record in _things(records) if record.health is Health.UNKNOWN]


def own_failures(records: RecordSet, failed: Sequence[Record]) -> list[Record]:
    """Return the failures that count against a limit. A part that failed with its whole does not."""
    downstream = dependents(records, failed)
    return [record for record in failed if not (record.path in downstream and is_part(records, record))]


def too_many(records: RecordSet, failures: Sequence[Record], most: int) -> str:
    """Say why so many failures look like an outage, which new things would not mend; empty if they do not."""
    failed_members = {path for record in failures for path in (record.path, *ancestors(record.path))}
    for path, count in sorted(Counter(map(parent_of, failed_members)).items()):
        size = len({member.path for member in records.members(path)}) if count > 1 and _is_group(records, path) else 0
        if size and count > size / 2:
            return f"{count} of the {size} members of {path} have failed at once."
    if len(failures) > most:
        return f"{len(failures)} resources have failed at once, and the limit is {most}."
    return ""


def barred_paths(records: RecordSet, protected: Sequence[str]) -> dict[str, str]:
    """Return why, for each path that healing never touches."""
    things = _things(records)
    hooked = [record.path for record in records if record.hooks]
    guarded = [record for record in things if within_any(record.path, protected)]
    barred = {
        holder.path: f"holds {record.path}, which is protected"
        for record in guarded
        for holder in attached_to(records, record.physical_id)
    }
    barred |= {record.path: why for record in things if (why := _why_barred(records, record, hooked))}
    return barred | {record.path: "is protected" for record in guarded}


def scope_for(
    records: RecordSet, failed: Sequence[Record], barred: Mapping[str, str], disks: Collection[str]
) -> HealScope:
    """Return the scope of a heal of these records."""
    paths = {record.path for record in failed}
    downstream = dependents(records, failed) - paths
    following = [record for record in _things(records) if record.path in downstream and record.path not in barred]
    return HealScope(
        frozenset(paths),
        frozenset(record.path for record in following),
        frozenset(record.path for record in following if is_part(records, record)),
        frozenset(paths.intersection(disks)),
        {path: why for path, why in barred.items() if path in downstream},
    )


def dependents(records: RecordSet, of: Iterable[Record]) -> set[str]:
    """Return the paths that depend on these records, through any number of steps.

    What depends on a container depends on all that is in it, and all that is in it depends on what the container does.
    """
    users = defaultdict(list)
    for record in records:
        for need in record.needs:
            users[need].append(record)
    found: set[str] = set()
    waiting = list(of)
    while waiting:
        record = waiting.pop()
        for needed in filter(None, (record, *map(records.current, ancestors(record.path)))):
            for user in users.pop(needed.id, ()):
                fresh = [r for r in (user, *records.under(user.path)) if r.path not in found]
                found.update(r.path for r in fresh)
                waiting += fresh
    return found


def is_part(records: RecordSet, record: Record) -> bool:
    """True for what only belongs to other things or lives only in Anneal, such as an attachment or a deployment."""
    kind = records.type_of(record)
    return bool(kind and (not kind.service or ((kind.goes_with or kind.acts_on) and kind.kind not in ADDRESSES)))


def in_group(records: RecordSet, path: str) -> bool:
    return any(_is_group(records, above) for above in ancestors(path))


def _is_group(records: RecordSet, path: str) -> bool:
    record = records.current(path)
    return bool(record and record.container and record.implementation not in NOT_GROUPS)


def _things(records: RecordSet) -> list[Record]:
    return [record for record in records if record.state is State.CURRENT and not record.container]


def _why_barred(records: RecordSet, record: Record, hooked: Sequence[str]) -> str:
    if not (kind := records.type_of(record)):
        return "has a type that is not installed"
    if record.external:
        return "has an external_id"
    if record.guarded:
        return "was imported, so its template may not say all that it had"
    if kind.holds_data:
        return "holds data"
    if kind.service == "identity":
        return "is in Keystone, where it may have been removed to end somebody's access"
    if record.marked:
        return "was marked unhealthy, for the next update to replace"
    if within_any(record.path, hooked):
        return "has a hook, which waits for a person"
    secret = (name for name, declared in kind.attributes.items() if declared.secret and not declared.volatile)
    if kind.service and any(record.attributes.get(name) for name in secret):
        return "has a generated secret that a new one would not have"
    return ""
