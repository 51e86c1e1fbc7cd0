"""Takes over things that exist already. An adoption changes nothing in the cloud."""

from typing import Any

from resources.contract import Done, Failure, ResourceType
from stacks.engine.apply.resource import converge
from stacks.engine.evaluate.place import Place
from stacks.engine.evaluate.references import resolve
from stacks.engine.runtime.calls import call_once, marked
from stacks.engine.runtime.refresh import refresh
from stacks.engine.state.events import begun, ended
from stacks.engine.state.owners import other_owner
from stacks.engine.state.run import Run
from stacks.plan.cause import CauseKind, Stopped
from stacks.plan.record import Doubt, Fields, Record, Status, Verb

ADOPT = "adopt"  # the key, in the operation's audit, of each path's physical_id, data and attributes


async def adopt(run: Run, place: Place, kind: ResourceType) -> None:
    """The template says what the thing should be, and a look says how it differs: the next update mends that."""
    if place.definition.external_id:
        return await converge(run, place, kind)
    record = run.ledger.current(place.path) or await _take_over(run, place, kind)
    run.this_pass.dispositions.staying[place.path] = record.id
    if record.action is Verb.ADOPT and not record.checked and not record.problem:
        try:
            await refresh(run, record)
        except Failure as error:  # what depends on it is adopted all the same, so that nothing is made twice
            run.ledger.change(record.id, problem=run.scrub(str(error)) or "It could not be looked at.")
        else:
            run.ledger.change(record.id, doubt=Doubt.NONE)
        ended(run, record.id, Status.COMPLETE, run.ledger[record.id].problem or "Adopted")
    return None


async def _take_over(run: Run, place: Place, kind: ResourceType) -> Record:
    given = run.job.operation.audit[ADOPT].get(place.path)
    if given is None:
        raise Stopped("The data to adopt gives no resource_id for it. An update will create it.", CauseKind.NEVER_MADE)
    # Only here is the type known for sure: the export's word for it is the sender's.
    if owned := other_owner(run.job.stack.project, given["physical_id"], kind.type_name, beside=run.job.stack):
        raise Stopped(owned, CauseKind.NEVER_MADE)
    written = place.evaluated.written
    values, references = await resolve(run, kind, written, {})
    facts: Fields = {"written": written, "values": values, "references": references, "made": True}
    record = place.new_record(run, kind.type_name, place.facts(run, references.values()) | facts)
    record = record.but(**{n: given[n] for n in ("id", "name", "reference", "physical_id", "data") if n in given})
    attributes = {**given["attributes"], **(await _computed(run, record, kind) if kind.pure else {})}
    attributes |= {name: value for name, value in given["attributes"].items() if _is_secret(kind, name)}
    begun(run, record.but(attributes=marked(kind, record, attributes)), Verb.ADOPT, doubt=Doubt.ASKED)
    return run.ledger.promote(record.id)


async def _computed(run: Run, record: Record, kind: ResourceType) -> dict[str, Any]:
    """A pure type's attributes follow from its values, but for the secrets that it generates."""
    answer = await call_once(run, record, lambda ctx, thing: kind.create(ctx, thing.values))
    attributes = dict(answer.attributes or {}) if isinstance(answer, Done) else {}
    given = run.job.operation.audit[ADOPT][record.path]["attributes"]
    if lost := [name for name in attributes if _is_secret(kind, name) and name not in given]:
        raise Stopped(
            f"Its resource_data lacks the generated {lost[0]}, and a new one would differ.", CauseKind.NEVER_MADE
        )
    return attributes


def _is_secret(kind: ResourceType, name: str) -> bool:
    return name in kind.attributes and kind.attributes[name].secret
