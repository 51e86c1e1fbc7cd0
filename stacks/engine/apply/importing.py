"""Takes over the thing that a resource's `import_id` names. This step changes nothing in the cloud.

The record gets the template's values, so what differs is drift, and the update that follows puts that right in place.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from resources.barbican.base import BarbicanObject
from resources.cloud.lookup import KINDS, tenant_of
from resources.contract import Change, Context, Effect, Health, Impact, NotFound, Observation, ResourceType, Thing
from resources.neutron.link import Link
from resources.rest import taking_over
from resources.schema import quoted
from resources.values import Unknown, Values, derived, has_unknown, leaves
from stacks.engine.apply.moves import previous_revision
from stacks.engine.evaluate.place import Place
from stacks.engine.gate.permits import passed, permit_for, plain_permit
from stacks.engine.runtime.calls import call_with_retry
from stacks.engine.runtime.refresh import refresh
from stacks.engine.state import owners
from stacks.engine.state.events import begun, ended
from stacks.engine.state.run import Run
from stacks.models import Event, Outcome
from stacks.plan.cause import CauseKind, Stopped
from stacks.plan.decide import Action, Step
from stacks.plan.diff import Wanted, drift
from stacks.plan.gate import Call, Owner, Request
from stacks.plan.record import Doubt, Fields, Record, State, Verb


class NothingToImport(Stopped):
    def __init__(self, record: Record) -> None:
        advice = "Correct the import_id, or take it out to have one made."
        super().__init__(f"The cloud has no {record.type_name} {record.physical_id}. {advice}", CauseKind.MISSING)


def let_go_of_later_imports(run: Run) -> None:
    """In going back to before an import, hand the thing back rather than delete it. A wanted path takes it again."""
    for record in run.ledger if run.job.going_back else ():
        if record.imported > run.job.revision and not record.external:
            run.ledger.change(record.id, external=True, handed_over=True)


def may_make_instead(run: Run, wanted: Wanted) -> bool:
    """True if a thing to import that is gone is made anew.

    So it is in going back, as nobody can edit that revision, and if an unfinished change has itself deleted it first.
    """
    deleted = Event.objects.filter(stack_id=run.job.stack.id, physical_id=wanted.import_id, action=Verb.DELETE)
    unfinished = deleted.exclude(operation__outcome=Outcome.SUCCEEDED)
    return run.job.going_back or wanted.import_id in run.checkpoint.gone or unfinished.exists()


async def import_thing(run: Run, place: Place, wanted: Wanted) -> dict[str, Observation]:
    """Give the path a record of the thing. Returns what was seen, by the record's id."""
    if isinstance(wanted.import_id, Unknown):
        raise Stopped("Its import_id is known only after apply. Give the id itself.", CauseKind.TEMPLATE)
    record, earlier = _record_for(run, place, wanted), run.ledger.current(place.path)
    if _follow_rename(run, record):
        return {}
    _require_unowned(run, record, {})
    unknown = wanted.values.keys() - record.values.keys()
    _require_in_place(record, wanted, dict.fromkeys(unknown, "would come from something that is not made yet"))
    seen = await _look(run, record, wanted)
    shown = seen.attributes.get("show") or {}
    _require_sound(run, record, seen, shown)
    trusted = await _compare(run, record, wanted, seen)
    await permit_for(run, Call.CREATE, record)  # it may not come to hold what another stack's resource claims
    _require_unowned(run, record, shown)

    kind = wanted.resource_type.kind
    effect = taking_over(kind, record.physical_id, kind.replace("_", " ") or "attachment")
    run.executor.note_step(run, place, Step(Action.IMPORT, record, "it exists already"), wanted.values, [effect])
    begun(run, record, Verb.UPDATE, f"Importing {record.physical_id}.")
    run.ledger.promote(record.id)
    ended(run, record.id, reason=f"Imported {record.physical_id}.")
    seen = await refresh(run, run.ledger[record.id])  # which commits first, so of two stacks one sees the other
    try:
        _require_unowned(run, record, {})
    except Stopped:
        run.ledger.drop(record.id)
        if earlier:
            run.ledger.put(earlier)
        raise
    run.ledger.on_commit(owners.listed_leftovers(run.job.stack.project_id, record).delete)
    unseen = f" Its {', '.join(trusted)} cannot be compared, so the template is believed." if trusted else ""
    if unseen or run.job.operation.id:  # a preview has the step itself
        run.checkpoint.remarks[place.path] = f"{record.physical_id} is imported.{unseen}"
    return {record.id: seen}


def _record_for(run: Run, place: Place, wanted: Wanted) -> Record:
    """Return the new record, without the values that a preview does not know yet. An external one keeps its id."""
    values = {name: value for name, value in wanted.values.items() if not has_unknown(value)}
    written = {name: value for name, value in wanted.written.items() if name in values}
    fields: Fields = {"values": values, "written": written, "references": wanted.references, "doubt": Doubt.ASKED}
    fields |= {"physical_id": wanted.import_id or "", "made": True, "imported": run.job.revision}
    record = place.new_record(run, wanted.resource_type.type_name, place.facts(run, wanted.references.values()))
    external = run.ledger.current(place.path)
    if external and (external.physical_id, external.implementation) == (wanted.import_id, record.implementation):
        record = record.but(id=external.id, moves=external.moves)
    return record.but(**fields)


def _own_holders(run: Run, record: Record) -> list[Record]:
    """Return the stack's other records that own the same thing."""
    alike = owners.alike(record.implementation)
    same = run.ledger.with_id(record.physical_id)
    return [r for r in same if r.id != record.id and r.implementation in alike and (r.handed_over or not r.external)]


def _follow_rename(run: Run, record: Record) -> bool:
    """If the stack has the thing at a path that is no longer wanted, bring that record here, to be revived."""
    for holder in _own_holders(run, record):
        if holder.implementation == record.implementation and run.this_pass.dispositions.unwanted(holder.path):
            owned = holder.but(external=False, handed_over=False)
            plain_permit(run, Call.DISPLACE, owned)
            run.executor.note_move(holder, record.path, f"it is the same thing as {holder.path}")
            run.ledger.put(owned.moved(record.path, previous_revision(run)).but(state=State.RETIRED))
            return True
    return False


def _require_unowned(run: Run, record: Record, shown: Values) -> None:
    """Put the taking to the gate, which refuses what another stack has. `shown` tells what the thing is attached to."""
    project, parents = run.job.stack.project, _attached_to(shown)
    near = [r for parent in parents for r in run.ledger.with_id(parent) if not r.external]
    for holder in [*_own_holders(run, record), *(r for r in near if _is_part(run, record, r))]:
        raise Stopped(f"{record.physical_id} belongs to {holder.path} of this stack already.", CauseKind.IN_USE)
    alike, found = owners.alike(record.implementation), {}
    effect = Effect(Impact.REACHES, f"it would take over {record.physical_id}", record.physical_id)
    for row in owners.owners_of(project, [record.physical_id, *parents], beside=run.job.stack, handed_over=True):
        itself = row.physical_id == record.physical_id
        if row.implementation in alike if itself else _is_part(run, record, row.record):
            name = owners.name_of(row, project)
            found[effect] = Owner(name if itself else f"a part of {name}", other_stack=True)
    passed(run, Request(Call.IMPORT, record, (effect,), found))


def _attached_to(shown: Values) -> set[str]:
    """Return the ids of the servers, routers and load balancers that a port, a volume or an attachment is on."""
    ends = [row.get("server_id") for row in (shown, *(shown.get("attachments") or ())) if isinstance(row, dict)]
    return {str(end).removeprefix("lb-") for end in (shown.get("device_id"), *ends) if end}


def _is_part(run: Run, record: Record, parent: Record) -> bool:
    """True if the thing comes and goes with a stack's resource that it is attached to."""
    named = record.physical_id in leaves(dict(parent.values))
    if (kind := run.ledger.kind_of(record)) == "volume":
        return record.physical_id in parent.data.get("volumes", ())
    return not named if kind == "port" else named and not kind


async def _look(run: Run, record: Record, wanted: Wanted) -> Observation:
    kind = wanted.resource_type

    def look(ctx: Context, thing: Thing) -> Observation:
        joins = kind.identify(ctx, thing.values) == thing.physical_id if isinstance(kind, Link) else True
        if not (joins and (kind.kind or thing.physical_id in leaves(dict(thing.values)))):
            raise Stopped(f"{thing.physical_id} is not the id of what its properties join.", CauseKind.TEMPLATE)
        return kind.observe(ctx, thing)

    try:
        seen = await call_with_retry(run, record, look)
    except (NotFound, LookupError, TypeError):  # the last two for an id such as "detail", which gives a list
        raise NothingToImport(record) from None
    if seen.health is Health.MISSING or record.physical_id in run.checkpoint.gone:
        raise NothingToImport(record)
    if (own := _own_id(kind, record, seen)) != record.physical_id:
        raise Stopped(f"The cloud has it under the id {own}. Give that, as owners are known by it.", CauseKind.TEMPLATE)
    return seen


def _own_id(kind: ResourceType, record: Record, seen: Observation) -> str:
    """Return the id that a stack has if it made the thing. Barbican's is a URL, although it answers to the UUID."""
    if isinstance(kind, BarbicanObject):
        return str(kind.reference(replace(record.thing, attributes=seen.attributes)))
    shown = seen.attributes.get("show") or {}
    return str(shown.get("id", record.physical_id)) if kind.kind in KINDS.keys() - {"keypair"} else record.physical_id


def _require_sound(run: Run, record: Record, seen: Observation, shown: Values) -> None:
    """Refuse what an update would replace at once, and what is not the project's to manage."""
    what = f"{record.physical_id} is not imported, as"
    if seen.health is not Health.HEALTHY or seen.building:
        problem = seen.problem or "the cloud is still building it"
        raise Stopped(f"{what} it is not sound: {problem.removesuffix('.')}. Mend it first.", CauseKind.IMPOSSIBLE)
    if tenant_of(shown) not in ("", tenant_of(record.values) or run.job.tenant):
        raise Stopped(f"{what} it is another project's. To only use it, give an external_id.", CauseKind.IMPOSSIBLE)
    if run.ledger.kind_of(record) == "port" and str(shown.get("device_owner")).startswith("network:"):
        raise Stopped(f"{what} Neutron manages it, as {shown['device_owner']}.", CauseKind.IMPOSSIBLE)


async def _compare(run: Run, record: Record, wanted: Wanted, seen: Observation) -> list[str]:
    """Refuse a difference that cannot be made up in place. Returns the written names that the cloud does not show."""
    kind = wanted.resource_type
    differing = drift(kind, record, seen)
    _require_in_place(record, wanted, {n: f"is {quoted(derived(v, record.values[n]))}" for n, v in differing.items()})
    actual = replace(record.thing, values={**record.values, **differing}, attributes=seen.attributes)
    for why in kind.impossible(actual, Change(wanted.values, frozenset(differing))).values():
        raise Stopped(f"{record.physical_id} is not imported. {why}", CauseKind.IMPOSSIBLE)
    unseen = frozenset(name for name, value in record.written.items() if value and name not in seen.values)
    if not (unseen and kind.declares("already_so")):
        return [] if isinstance(kind, Link) or not kind.kind else sorted(unseen)

    def unmet(ctx: Context, thing: Thing) -> Iterator[frozenset[str]]:
        """A type believes the record about what it cannot see, so it is asked again with a record that is silent."""
        silent = {n: value for n, value in thing.values.items() if n not in unseen or kind.properties[n].required}
        for asked in (thing, replace(thing, values=silent)):
            yield unseen.difference(kind.already_so(ctx, asked, Change(thing.values, unseen)))

    contradicted, unconfirmed = await call_with_retry(run, record, lambda ctx, thing: list(unmet(ctx, thing)))
    _require_in_place(record, wanted, dict.fromkeys(contradicted, "is not as written"))
    return sorted(name for name in contradicted | unconfirmed if not name.endswith("_policy"))


def _require_in_place(record: Record, wanted: Wanted, differences: Mapping[str, str]) -> None:
    """Refuse if one of the differences, which are clauses by property, would replace the thing."""
    change = Change(wanted.values, frozenset(differences))
    if forcing := sorted(wanted.resource_type.forces_replacement(record.thing, change) if differences else ()):
        listed = "; ".join(f"its {name} {differences[name]}" for name in forcing)
        message = f"{record.physical_id} is not imported, as only a replacement would fit the template: {listed}."
        raise Stopped(f"{message} Write down what it has.", CauseKind.IMMUTABLE)
