"""What validation is told of a stack's groups, so that it judges the members that an update would leave."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import Exists

from resources.contract import Existing, Group
from stacks.hot.validate.walk import StoredGroups
from stacks.models import Stack
from stacks.plan.paths import ancestors, name_of, parent_of
from stacks.plan.record import TEMPLATE, Record, State, Status
from stacks.plan.references import reference_of


def stored_groups(stack: Stack) -> StoredGroups:
    """Return each group's state, last values and members. Reads the records only of a stack that has a group."""
    if not stack.revision_id:
        return {}
    groups = stack.stored_records.filter(container=True).exclude(implementation=TEMPLATE)
    records = stack.stored_records.filter(Exists(groups)).records()
    members: dict[str, dict[str, Existing]] = defaultdict(dict)
    for path, member in _as_members(records):
        members[parent_of(path)][name_of(path)] = member
    return {
        tuple(r.path.split("/")): Group({}, r.values if r.made else None, state=r.data, existing=members[r.path])
        for r in records
        if r.container and r.implementation != TEMPLATE
    }


def _as_members(records: list[Record]) -> Iterator[tuple[str, Existing]]:
    ids: dict[str, set[str]] = defaultdict(set)
    for record in records:
        if record.physical_id and not record.external:
            for path in (record.path, *ancestors(record.path)):
                ids[path].add(record.physical_id)
    for record in records:
        if record.state is not State.RETIRED:
            reference = reference_of(record, None) if record.container else record.reference or record.physical_id
            failed = record.status is Status.FAILED or record.unhealthy
            yield record.path, Existing(reference, failed, frozenset(ids[record.path]))
