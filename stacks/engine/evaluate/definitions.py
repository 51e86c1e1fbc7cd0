"""What is wanted at a path, and what its record keeps of that."""

from resources.contract import ResourceType
from resources.values import Values, marked_like, secrets_in
from stacks.engine.evaluate.place import Place, restate
from stacks.engine.evaluate.references import resolve
from stacks.engine.state.run import Run
from stacks.plan.diff import Wanted
from stacks.plan.record import Fields, Record


async def wanted_at(run: Run, place: Place, kind: ResourceType, pins: Values) -> Wanted:
    written, external_id = place.evaluated.written, place.definition.external_id
    if part := run.job.restoring.get(place.path):
        run.this_pass.restored[place.path] = written
        written = kind.restored(written, part["data"])
    values, references = await resolve(run, kind, {} if external_id else written, pins)
    restoring = frozenset(n for n in written if written[n] != place.evaluated.written.get(n)) if part else frozenset()
    metadata = place.evaluated.metadata or {}
    return Wanted(kind, written, values, references, external_id, restoring, place.definition.import_id, metadata)


def text_of(run: Run, place: Place, wanted: Wanted, record: Record | None = None) -> Fields:
    """What a restore makes anew has the snapshot's text for now, so that going back revives the original."""
    anew = place.path in run.this_pass.restored and (record is None or record.written == wanted.written)
    return {"written": wanted.written if anew else place.evaluated.written, "references": wanted.references}


def settle_restored(run: Run) -> None:
    """Once all is restored, records get the template's text, so that the next update does not undo the restore."""
    for path, written in run.this_pass.restored.items():
        if record := run.ledger.current(path):
            restate(run, record.id, {"written": written})


def restate_kept(run: Run, place: Place, wanted: Wanted, before: Record, values: Values) -> Record:
    facts = place.facts(run, wanted.references.values())
    if wanted.external_id:  # it keeps its definition, in case a rollback takes it back
        handed_over = before.handed_over or not before.external
        return restate(run, before.id, facts | {"external": True, "handed_over": handed_over})
    record = restate(run, before.id, facts | text_of(run, place, wanted, before) | {"values": values})
    if record.written is not before.written and (secrets := secrets_in(record.written)):
        values, attributes = marked_like([record.values, record.attributes], secrets)
        return restate(run, record.id, {"values": values, "attributes": attributes})
    return record
