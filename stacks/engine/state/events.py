"""Keeps each record's last action and its events."""

import time
from typing import Any

from resources.contract import ResourceType
from stacks.engine.runtime.contexts import context_for
from stacks.engine.state.declarations import declaration_of
from stacks.engine.state.run import Run
from stacks.plan.paths import ancestors
from stacks.plan.record import Record, State, Status, shown_record

ROUTINE = "state changed"  # the reason that Heat's clients expect when there is no other


def under_way(run: Run, record: Record, action: str) -> bool:
    """Whether an earlier slice of this operation began this action."""
    return record.operation == run.number and record.status is Status.IN_PROGRESS and record.action == action


def acting_at(run: Run, path: str) -> Record | None:
    return next((r for r in run.ledger.at(path) if r.operation == run.number and r.status is Status.IN_PROGRESS), None)


def begun(run: Run, record: Record, action: str, reason: str = "", **fields: Any) -> Record:
    if under_way(run, record, action):
        return run.ledger.put(record.but(**fields)) if fields else record
    open_containers(run, record.path, action)
    now = time.time()
    fields = {"progress": {}, "started": now, "updated": now, "reason": reason or ROUTINE, **fields}
    record = run.ledger.put(record.but(operation=run.number, action=action, status=Status.IN_PROGRESS, **fields))
    return _announced(run, record)


def ended(run: Run, record_id: str, status: Status = Status.COMPLETE, reason: str = ROUTINE, **fields: Any) -> Record:
    fields = {"operation": run.number, "progress": {}, **fields}
    record = run.ledger.change(record_id, status=status, reason=reason, updated=time.time(), **fields)
    return _announced(run, record)


def _announced(run: Run, record: Record) -> Record:
    if not run.draft:
        run.ledger.announce(record)
    return record


def open_containers(run: Run, path: str, action: str) -> None:
    """A container is written only once something in it changes."""
    for above in ancestors(path):
        if not (records := run.ledger.at(above)):
            return
        container = shown_record(records)
        if container.operation == run.number and container.status is Status.IN_PROGRESS:
            return
        if container.state is not State.RETIRED:
            if above not in run.dispositions.built:
                begun(run, container, "UPDATE" if action in ("CREATE", "DELETE") else action)
        elif not run.draft:  # a preview lists its delete when its turn comes
            begun(run, container, "DELETE")


def abandon(run: Run, record: Record) -> None:
    if isinstance(kind := declaration_of(record), ResourceType) and not run.draft:
        kind.abandon(context_for(run.stack, run.cloud, record), record.thing)


def close_unfinished(run: Run, reason: str) -> None:
    """Nothing stays in progress once nothing runs. A container shows the cause that lies in it."""
    for path, cause in run.causes.items():
        for above in ancestors(path):
            container = shown_record(records) if (records := run.ledger.at(above)) else None
            if container and not (container.status is Status.FAILED and container.operation == run.number):
                untouched = container.status is not Status.IN_PROGRESS and cause.action != "CHECK"
                ended(run, container.id, Status.FAILED, str(cause), action="UPDATE" if untouched else container.action)
    for record in run.ledger:
        if record.status is Status.IN_PROGRESS:
            abandon(run, record)
            ended(run, record.id, Status.FAILED, reason, operation=record.operation)
