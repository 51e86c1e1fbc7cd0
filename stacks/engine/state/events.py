"""Keeps each record's last action and its events."""

import time
from typing import Unpack

from stacks.engine.state.run import Run
from stacks.plan.paths import ancestors
from stacks.plan.record import Fields, Record, State, Status, Verb, shown_record

ROUTINE = "state changed"  # the reason that Heat's clients expect when there is no other


def under_way(run: Run, record: Record, action: Verb) -> bool:
    """Whether an earlier slice of this operation began this action."""
    return record.operation == run.job.number and record.status is Status.IN_PROGRESS and record.action is action


def acting_at(run: Run, path: str) -> Record | None:
    return next(
        (r for r in run.ledger.at(path) if r.operation == run.job.number and r.status is Status.IN_PROGRESS), None
    )


def begun(run: Run, record: Record, action: Verb, reason: str = "", /, **fields: Unpack[Fields]) -> Record:
    """Record that an action has begun, with these other changes, unless an earlier slice began it."""
    if under_way(run, record, action):
        return run.ledger.put(record.but(**fields)) if fields else record
    _open_containers(run, record.path, action)
    now = time.time()
    step: Fields = {"operation": run.job.number, "action": action, "status": Status.IN_PROGRESS, "started": now}
    fields = {**step, "reason": reason or ROUTINE, "updated": now, "progress": {}, "turns": (), **fields}
    record = run.ledger.put(record.but(**fields))
    run.ledger.announce(record)
    return record


def ended(
    run: Run, record_id: str, status: Status = Status.COMPLETE, reason: str = ROUTINE, /, **fields: Unpack[Fields]
) -> Record:
    """Record how an action has ended, with these other changes."""
    end: Fields = {"operation": run.job.number, "status": status, "reason": reason, "updated": time.time()}
    fields = {**end, "progress": {}, "turns": (), **fields}
    record = run.ledger.put(run.ledger[record_id].but(**fields))
    run.ledger.announce(record)
    return record


def _open_containers(run: Run, path: str, action: Verb) -> None:
    """A container is written only once something in it changes."""
    for above in ancestors(path):
        if not (records := run.ledger.at(above)):
            return
        container = shown_record(records)
        if container.operation == run.job.number and container.status is Status.IN_PROGRESS:
            return
        if container.state is not State.RETIRED:
            if above not in run.this_pass.dispositions.built:
                begun(run, container, Verb.UPDATE if action in (Verb.CREATE, Verb.DELETE) else action)
        else:
            begun(run, container, Verb.DELETE)


def close_unfinished(run: Run, reason: str) -> None:
    """Nothing stays in progress once nothing runs. A container shows the cause that lies in it."""
    for path, cause in run.causes.items():
        for above in ancestors(path):
            container = shown_record(records) if (records := run.ledger.at(above)) else None
            if container and not (container.status is Status.FAILED and container.operation == run.job.number):
                untouched = container.status is not Status.IN_PROGRESS and cause.action != Verb.CHECK
                action = Verb.UPDATE if untouched else container.action
                ended(run, container.id, Status.FAILED, str(cause), action=action)
    for record in run.ledger:
        if record.status is Status.IN_PROGRESS:
            run.executor.abandon(run, record)
            ended(run, record.id, Status.FAILED, reason, operation=record.operation)
