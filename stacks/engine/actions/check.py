"""Check and force-recover: look at everything, and change nothing in the cloud."""

from resources.contract import Failure, Health
from stacks.engine.runtime.refresh import find, refresh
from stacks.engine.state.declarations import type_of
from stacks.engine.state.events import begun, close_unfinished, ended
from stacks.engine.state.run import Run
from stacks.plan.cause import Cause, CauseKind, Stopped
from stacks.plan.paths import ancestors, join
from stacks.plan.record import Record, State, Status, Verb, shown_record

NOT_MADE = "It has not been made."
_FINDINGS = {Health.DRIFTED: CauseKind.DRIFTED, Health.BROKEN: CauseKind.BROKEN, Health.MISSING: CauseKind.MISSING}


async def check(run: Run) -> None:
    leaves = [record for record in run.ledger if record.state is State.CURRENT and not record.container]
    await run.scheduler.each(_check_one(run, record) for record in leaves if not _checked(run, record))
    _report_what_was_never_made(run)
    unhealthy = {above for path in run.causes for above in ancestors(path)}
    for record in reversed(list(run.ledger)):
        if record.container and record.state is State.CURRENT and record.path not in unhealthy:
            ended(run, record.id, action=Verb.CHECK)
        elif record.container and record.state is State.CURRENT:
            begun(run, record, Verb.CHECK)


async def recover(run: Run) -> None:
    """Also settles the records that an interrupted operation left open: a check leaves those alone."""
    if not run.checkpoint.recovered:
        close_unfinished(run, "It was stopped by a force-recover.")
        others = [record for record in run.ledger if record.state is not State.CURRENT and not record.container]
        await run.scheduler.each(_make_true(run, record) for record in others)
        run.checkpoint.recovered = True
    await check(run)


async def _make_true(run: Run, record: Record) -> None:
    """Finds what a lost reply hid, and forgets what does not exist."""
    try:
        record = record if record.physical_id else await find(run, record)
        gone = not record.physical_id or (await refresh(run, record, patient=False)).health is Health.MISSING
        if gone and not type_of(record).tidies_without_id:
            ended(run, record.id, Status.COMPLETE, "It does not exist, so its record is dropped.", action=Verb.DELETE)
            run.ledger.drop(record.id)
    except Failure:
        return  # nothing was learned, so the record stays as it is


def _checked(run: Run, record: Record) -> bool:
    return (
        record.operation == run.job.number and record.action is Verb.CHECK and record.status is not Status.IN_PROGRESS
    )


async def _check_one(run: Run, record: Record) -> None:
    begun(run, record, Verb.CHECK)
    try:
        await refresh(run, record, patient=False)
    except Failure as error:
        problem = f"It could not be looked at: {run.scrub(str(error))}"
        kind = error.kind if isinstance(error, Stopped) else CauseKind.UNREACHABLE
    else:
        record = run.ledger[record.id]
        problem = record.marked or (record.problem or f"It is {record.health}." if record.unhealthy else "")
        kind = CauseKind.MARKED if record.marked else _FINDINGS.get(record.health, CauseKind.INTERNAL)
    unclear = run.ledger[record.id].problem  # such as an error that usually clears by itself
    if problem:
        run.causes[record.path] = _finding(record, problem, kind)
    ended(run, record.id, Status.FAILED if problem else Status.COMPLETE, problem or unclear or "It is as recorded.")


def _report_what_was_never_made(run: Run) -> None:
    containers = [record for record in run.ledger if record.container and record.state is State.CURRENT]
    wanted = [*run.job.stack.outline, *((join(c.path, n), kind) for c in containers for n, kind in c.outline.items())]
    for path, type_name in wanted:
        if not run.ledger.current(path):
            records = run.ledger.at(path)
            retired = any(record.made for record in records)
            problem = "It is waiting to be deleted." if retired else NOT_MADE
            cause = _finding(shown_record(records), problem, CauseKind.NEVER_MADE) if records else None
            run.causes[path] = cause or Cause(path, Verb.CHECK, problem, type_name=type_name, kind=CauseKind.NEVER_MADE)
            if records and not retired:
                _report_failed_create(run, shown_record(records))


def _report_failed_create(run: Run, record: Record) -> None:
    """Fail the resource's own check, and keep the reason for which its create failed."""
    if record.status is Status.FAILED and record.action in (Verb.CREATE, Verb.CHECK):
        reason = record.reason if record.action is Verb.CHECK else f"{NOT_MADE} Its create failed: {record.reason}"
        ended(run, record.id, Status.FAILED, reason, action=Verb.CHECK)


def _finding(r: Record, problem: str, kind: CauseKind) -> Cause:
    return Cause(r.path, Verb.CHECK, problem, r.file, r.line, r.type_name, r.id, r.physical_id, kind)
