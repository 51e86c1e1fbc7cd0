"""Turns a step's error into a root cause, with its blockers named and their owners found."""

import logging
import time
import traceback
from collections.abc import Sequence
from typing import TypeGuard

from resources.contract import Blocker, CloudError, Failure, Unreachable
from resources.values import leaves
from stacks.engine.conflicts.blockers import behind_failure
from stacks.engine.state.events import acting_at, ended
from stacks.engine.state.run import Run
from stacks.hot import Definition, Invalid
from stacks.models import EventData, StoredRecord
from stacks.plan.cause import Cause, CauseKind, Obstacle, Stopped
from stacks.plan.record import Doubt, Record, Status, Verb, shown_record
from stacks.plan.relations import parents_of

MOST_OBSTACLES = 20
logger = logging.getLogger(__name__)


async def record_failure(
    run: Run, path: str, error: Exception, definition: Definition | None = None, record: Record | None = None
) -> None:
    """Marks the path's record failed, and adds the cause to the operation."""
    records = run.ledger.at(path)
    acting = acting_at(run, path)
    record = record or acting or (shown_record(records) if records else None)
    intended = (Verb.UPDATE if record else Verb.CREATE) if definition else Verb(run.job.stack.action)
    action = acting.action if acting else intended
    blockers = await behind_failure(run, acting, error)
    if acting:
        run.executor.abandon(run, acting)
        _doubt_what_it_names(run, acting, error, blockers)
    file, line = _place(error, definition, record)
    run.causes[path] = cause = Cause(
        path,
        action.value,
        run.scrub(_message(run, error), record and (record.values, record.attempted)),
        file,
        line,
        type_name=definition.type_name if definition else record.type_name if record else "",
        record_id=error.about if is_unconfirmed(error) else record.id if record else "",
        physical_id=record.physical_id if record else "",
        kind=str(_kind(error)),
        status=getattr(error, "status", 0),
        request_id=getattr(error, "request_id", ""),
        obstacles=tuple(obstacle(run, blocker) for blocker in blockers[:MOST_OBSTACLES]),
    )
    if isinstance(error, Stopped) and error.kind is CauseKind.RESTRICTED and action is not Verb.DELETE:
        restricted = run.ledger.get(error.about)
        if restricted and restricted is not acting:  # nothing was done to it, so it keeps its status
            run.ledger.announce(restricted.but(action=Verb.UPDATE, status=Status.FAILED, reason=cause.text))
            if record and record.id == restricted.id:
                return
    if record and run.ledger.get(record.id):
        doubt = Doubt.FAILED if record is acting and not record.container else record.doubt
        deleted_in_vain = record.action is Verb.DELETE and record.operation == run.job.number  # so a skip is offered
        ended(run, record.id, Status.FAILED, cause.text, action=Verb.DELETE if deleted_in_vain else action, doubt=doubt)
    elif path:
        run.ledger.log(EventData(time.time(), path, action.value, "FAILED", cause.text, cause.type_name))


def _doubt_what_it_names(run: Run, record: Record, error: Exception, blockers: Sequence[Blocker]) -> None:
    """The cloud may have refused as one of those, or of their parents, is gone or broken. The next operation looks.

    After a delete it looks only at a parent that was seen to be in the way, such as a load balancer in ERROR.
    """
    if not isinstance(error, CloudError):
        return
    suspects = parents_of(run.ledger, record)
    if record.action is Verb.DELETE:
        suspects &= {blocker.id for blocker in blockers}
    else:
        suspects |= {leaf for leaf in leaves([record.values, record.attempted]) if isinstance(leaf, str) and leaf}
    for named in filter(None, map(run.ledger.owner, suspects)):
        if named.id != record.id and named.is_live and not named.doubt:
            run.ledger.change(named.id, doubt=Doubt.ASKED)


def obstacle(run: Run, blocker: Blocker) -> Obstacle:
    ids = [physical_id for physical_id in (blocker.id, blocker.held_by) if physical_id]
    if own := next(filter(None, map(run.ledger.owner, ids)), run.ledger.get(blocker.token)):
        return _named(run, blocker).owned_by(run.job.stack.id, run.job.stack.name, own.path)
    others = StoredRecord.objects.filter(physical_id__in=ids).exclude(stack_id=run.job.stack.id).select_related("stack")
    run.scrub.learn([other.record.values for other in others])  # its name may be another stack's secret
    other = next((other for other in others if other.stack.project_id == run.job.stack.project_id), None)
    named = _named(run, blocker)
    return named.owned_by(other.stack_id, other.stack.name, other.path) if other else named


def _named(run: Run, blocker: Blocker) -> Obstacle:
    return Obstacle(blocker.kind, *map(run.scrub, (blocker.id, blocker.name, blocker.relation, blocker.held_by)))


def is_unconfirmed(error: Exception) -> TypeGuard[Stopped]:
    return isinstance(error, Stopped) and error.kind is CauseKind.UNCONFIRMED


def _message(run: Run, error: Exception) -> str:
    if isinstance(error, Failure):
        return str(error)
    logger.error("A step failed unexpectedly.\n%s", run.scrub("".join(traceback.format_exception(error, limit=-8))))
    return f"An error in Anneal or in the resource type: {type(error).__name__}: {error}"


def _kind(error: Exception) -> str:
    if isinstance(error, Invalid):
        return CauseKind.TEMPLATE
    if isinstance(error, Unreachable):
        return CauseKind.UNREACHABLE
    if isinstance(error, CloudError | Stopped):
        return error.kind
    return "" if isinstance(error, Failure) else CauseKind.INTERNAL


def _place(error: Exception, definition: Definition | None, record: Record | None) -> tuple[str, int]:
    if isinstance(error, Invalid) and error.problems:
        return error.problems[0].file, error.problems[0].line
    if definition:
        return definition.location.file, definition.location.line
    return (record.file, record.line) if record else ("", 0)
