"""Resolves the names in a definition to ids, each once in an operation."""

from collections.abc import Iterable

from resources import schema
from resources.contract import Declaration, Failure, Match, Unreachable
from resources.values import UNKNOWN, Values, derived, has_secret, plain
from stacks.engine.runtime.calls import wait_to_retry
from stacks.engine.runtime.scheduler import call
from stacks.engine.state.declarations import declaration_of
from stacks.engine.state.run import Run
from stacks.plan.cause import CauseKind, Stopped
from stacks.plan.dispositions import Disposition
from stacks.plan.record import Record, State
from stacks.plan.record_set import RecordSet


def pins_of(records: Iterable[Record]) -> dict[str, str]:
    """What each text resolved to before. The current record has the last word."""
    ordered = sorted(records, key=lambda record: record.state is State.CURRENT)
    return {text: found for record in ordered for text, found in _pins(record).items()}


def _pins(record: Record) -> Values:
    """Up to format 3 a `VaryingReference` was not resolved, and only what the cloud showed has its id."""
    if not (shown := record.attributes.get("show")) or not (declaration := declaration_of(record)):
        return record.references
    pins = {
        f"{record.written.get(declared.kind_in)}:{record.written[name]}": shown[name]
        for name, declared in declaration.properties.items()
        if isinstance(declared, schema.VaryingReference) and name in record.written and name in shown
    }
    return {**pins, **record.references}


async def resolve(run: Run, kind: Declaration, written: Values, pins: Values) -> tuple[Values, Values]:
    """The values, with defaults and ids, and what each text resolved to."""
    if kind.any_property:
        return written, {}
    asked: list[tuple[str, str]] = []

    def collect(of: str, text: str) -> str:
        asked.append((of, text))
        return text

    values = schema.resolve(kind.properties, written, collect)
    if not asked:
        return values, {}
    found = {f"{of}:{text}": await _one(run, of, text, pins.get(f"{of}:{text}")) for of, text in asked}

    def id_of(of: str, text: str) -> str:
        """Where the name is the id, a hidden one stays hidden."""
        known = found[f"{of}:{text}"]
        return derived(known, text) if known == text else known

    return schema.resolve(kind.properties, written, id_of), found


async def still_there(run: Run, references: Values, among: set[object]) -> dict[str, str]:
    """The pins, without those of the ids in `among` whose targets are gone."""
    return {
        text: found
        for text, found in references.items()
        if found not in among or run.ledger.owner(found) or await _lookup(run, text.partition(":")[0], found)
    }


def forget_lookups(run: Run, *kinds: str) -> None:
    """Things of these kinds, or else of any, have changed, so a name may now mean something else."""
    for known in (run.cache.lookups, run.checkpoint.found):
        for of in kinds or list(known):
            known.pop(of, None)


async def _one(run: Run, of: str, text: str, pin: str | None) -> str:
    if owner := run.ledger.owner(text):
        return owner.physical_id
    if pin and not _on_its_way_out(run, pin):
        return pin
    if run.ledger.predicted and (planned := _planned(run, of, text)):
        return planned
    matches = await _ids_named(run, of, text)
    matches = [match for match in matches if not _on_its_way_out(run, match)] or matches
    what = of.replace("_", " ")
    if len(matches) > 1:
        raise Failure(f"{schema.quoted(text)} names more than one {what}: {', '.join(matches)}.")
    if matches:
        return matches[0]
    if any(run.ledger.kind_of(record) == of for record in filter(None, map(run.ledger.get, run.ledger.predicted))):
        return UNKNOWN
    raise Stopped(f"The cloud has no {what} {schema.quoted(text)}.", CauseKind.NO_SUCH_REFERENCE)


def _on_its_way_out(run: Run, physical_id: str) -> bool:
    if owner := run.ledger.owner(physical_id):
        dispositions = run.this_pass.dispositions
        undecided = owner.path not in dispositions.staying and owner.state is State.RETIRED
        return undecided or dispositions.of(owner) is Disposition.OUTGOING
    return physical_id in run.checkpoint.gone


def _by_name(records: RecordSet, record: Record) -> list[tuple[str, str]]:
    name = record.values.get("name")
    return [(records.kind_of(record), name)] if isinstance(name, str) and record.state is State.CURRENT else []


def _planned(run: Run, of: str, text: str) -> str | None:
    """In a preview, the id of what would by now have been given this name."""
    predicted = run.ledger.predicted
    return next((r.physical_id for r in run.ledger.where(_by_name, (of, text)) if r.id in predicted), None)


async def _ids_named(run: Run, of: str, text: str) -> list[str]:
    """Noted for the later slices, unless the name is hidden or a hook has handed the cloud to a person."""
    unnoted = has_secret(text) or run.checkpoint.hooks
    noted = {} if unnoted else run.checkpoint.found.setdefault(of, {})
    if text not in noted and (matches := await _lookup(run, of, text)):
        noted[text] = [match.id for match in matches]
    return noted.get(text, [])


async def _lookup(run: Run, of: str, text: str) -> list[Match]:
    async def ask_the_cloud() -> list[Match]:
        while True:
            try:
                return await call(lambda: run.job.cloud.lookup(of, plain(text)), run.job.endpoint("lookup"))
            except Unreachable:
                if not await wait_to_retry(run, f"lookup {of}"):
                    raise

    known = run.cache.lookups.setdefault(of, {})
    if text not in known:
        known[text] = run.scheduler.spawn(ask_the_cloud())
    matches: list[Match] = await known[text]
    return matches
