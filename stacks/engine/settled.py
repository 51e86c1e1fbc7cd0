"""Lets a preview pass over a container in which nothing can change.

An update that has built a container notes two digests on its record: of all that the members are worked out from, and
of their records as it leaves them. While both still match and no member is in doubt, a walk would keep everything.
Only previews rely on this. An operation always walks the whole tree.
"""

import functools
import hashlib
import json
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from operator import attrgetter
from typing import Any

from resources.contract import ResourceType
from resources.values import count_secrets, has_unknown, masked
from stacks.engine.kinds import kind_of
from stacks.engine.place import Place, restate
from stacks.engine.run import Run
from stacks.models import Kind
from stacks.plan.decide import Action
from stacks.plan.paths import join
from stacks.plan.preview import PlannedStep
from stacks.plan.record import Record, State, Status

# What a walk reads of a record, apart from what `_at_rest` asks anew each time.
_state_of = attrgetter(
    *("id", "path", "implementation", "type_name", "physical_id", "name", "deletion_policy", "needs", "outline"),
    *("written", "values", "references", "attributes", "output_errors", "data"),
)
_encode = json.JSONEncoder(check_circular=False, default=repr).encode
_PLAIN_CHANGES = (Kind.CREATE, Kind.UPDATE, Kind.ROLLBACK)


def note_settled(run: Run, place: Place, record_id: str) -> None:
    """For a container whose members have all been built."""
    needs = run.repeatable.pop(place.path, None)
    if run.draft or run.causes or run.again or run.operation.kind not in _PLAIN_CHANGES:
        return
    settled = {}
    if needs is not None and not place.level.scope.setting.files.root_was_named:
        staying = [r for r in run.ledger.under(place.path) if run.fates.staying.get(r.path) == r.id]
        settled = {
            "inputs": _inputs(run, place),
            "records": _records(run.ledger[record_id], staying),
            "written": masked(dict(place.evaluated.written)),
            "needs": {name: sorted(others) for name, others in needs.items() if others},
        }
    restate(run, record_id, {"settled": settled})


def pass_over(run: Run, place: Place, container: Record) -> bool:
    """Drafts every member as kept, if that is sure."""
    if not (run.draft and container.settled) or run.operation.converge or run.operation.kind not in _PLAIN_CHANGES:
        return False
    if container.settled["inputs"] != _inputs(run, place) or has_unknown(list(place.evaluated)):
        return False
    members = run.ledger.under(place.path)
    records = [container, *members]
    if not (run.draft.predicted.isdisjoint(r.id for r in records) and all(_at_rest(run, r) for r in records)):
        return False
    if container.settled["records"] != _records(container, members):
        return False
    for step in _kept(run, container):
        run.draft.add(step)
        run.fates.staying[step.path] = step.record_id
        run.fates.built.add(step.path)
    run.fates.members |= {record.path: record.outline for record in records if record.container}
    return True


def _at_rest(run: Run, record: Record) -> bool:
    if record.state is not State.CURRENT or record.status is not Status.COMPLETE or record.action == "DELETE":
        return False
    if not record.made or record.in_doubt or record.marked or record.external:
        return False
    if record.references and not all(_pinned_for_good(run, *pin) for pin in record.references.items()):
        return False
    if record.container:
        return bool(record.settled)
    kind = kind_of(record)
    return isinstance(kind, ResourceType) and not (
        kind.always_replaced(record.values) or kind.must_update(record.thing, acted=False)
    )


def _pinned_for_good(run: Run, key: str, found: str) -> bool:
    """A name for something of the stack's own follows that thing's fate."""
    text = key.partition(":")[2]
    owned = text != found and (run.ledger.owner(found) or run.ledger.owner(text))
    return not (owned or found in run.notes.get("gone", ()))


def _kept(run: Run, container: Record) -> Iterator[PlannedStep]:
    for name in container.outline:
        (member,) = run.ledger.at(join(container.path, name))
        if member.container:
            yield from _kept(run, member)
        needs = container.settled["needs"].get(name)
        yield PlannedStep(
            member.path,
            Action.KEEP,
            member.type_name,
            container=member.container,
            record_id=member.id,
            physical_id=member.physical_id,
            needs=tuple(join(container.path, other) for other in needs) if needs else (),
            properties=member.settled["written"] if member.container else masked(dict(member.values)),
        )


def _inputs(run: Run, place: Place) -> str:
    around, definition, given = place.level.scope.place, place.definition, list(place.evaluated)
    everywhere = [_release(), run.sources, around.library.source.name, vars(around.library.limits), run.tenant]
    here = [run.region, definition.document.file, definition.entries.parts, sorted(around.registry.spent)]
    return _digest([everywhere, here, definition.entry, given, count_secrets(given)])


def _records(container: Record, members: Iterable[Record]) -> str:
    in_order = sorted(members, key=attrgetter("path"))
    return _digest([_state_of(container), [(_state_of(r), r.settled.get("inputs")) for r in in_order]])


def _digest(data: Any) -> str:
    return hashlib.sha256(_encode(data).encode()).hexdigest()[:32]


@functools.cache
def _release() -> str:
    return version("anneal-stacks")
