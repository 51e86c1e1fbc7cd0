"""One worker at a time holds a stack. Every commit checks the fencing number, so one that was paused writes nothing."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from django.conf import settings
from django.db import transaction

from stacks.engine.runtime.errors import LeaseLost
from stacks.engine.runtime.scheduler import TICK
from stacks.engine.state.run import Run
from stacks.models import Operation, OperationKind, Outcome, Project, Revision, Stack, rows
from stacks.plan.cause import Cause
from stacks.worker.carrier import Seat
from stacks.worker.leases import WATCHED, HeldLease
from stacks.worker.queue import ask_for_worker, draining

LONGEST_HELD_WAIT = 2.0  # seconds; a longer wait ends the slice, which frees its memory
MOST_TURNS = 4  # of a slice that nobody waits behind
_TAKE = (
    "UPDATE stacks_stack SET fence = fence + 1, lease_until = %s "
    "WHERE id = %s AND fence = %s AND version = %s AND due_at <= %s AND lease_until < %s"
)
_HOLD = "UPDATE stacks_stack SET lease_until = %s, version = version + %s WHERE id = %s AND fence = %s"
_LOOK = f"SELECT {', '.join(WATCHED)} FROM stacks_stack WHERE id = %s AND fence = %s"


def take_lease(stack_id: str) -> Stack | None:
    """None if the stack needs no worker, or has one. It is read first, so that the database is locked only briefly."""
    while (stack := rows.get(Stack, stack_id)) and (project := rows.get(Project, stack.project_id)):
        now = time.time()
        if stack.due_at is None or stack.due_at > now or stack.lease_until >= now:
            break
        stack.project, stack.operation = project, rows.get(Operation, stack.operation_id)
        stack.lease_until = now + settings.ANNEAL_LEASE_SECONDS
        if rows.execute(_TAKE, stack.lease_until, stack_id, stack.fence, stack.version, now, now):
            stack.fence += 1
            if stack.operation:
                stack.operation.revision = rows.get(Revision, stack.operation.revision_id)
            return stack
    return None


class Lease:
    """Hosts the scheduler for one slice."""

    def __init__(self, run: Run, seat: Seat) -> None:
        stack = run.job.stack
        self.run, self.seat = run, seat
        self.stopping = False
        self.wakeups = stack.wakeups
        self._watch = seat.lease = HeldLease(stack.id, tuple(getattr(stack, name) for name in WATCHED))
        self._began = self._checked = time.monotonic()
        self._fresh = not run.cache.changes  # the operation's start has yet to be stored
        self._saved = json.dumps(run.job.operation.notes), list(run.causes.values())

    @property
    def failed(self) -> bool:
        return bool(self.run.causes)

    def sync(self, *, computing: bool = False) -> None:
        """Commit before a call. Steps that only compute or check have no intent, and are committed now and then."""
        computing |= self.run.job.operation.kind == OperationKind.CHECK
        now, dirty = time.monotonic(), self.run.ledger.dirty
        overdue = now - self._checked > settings.ANNEAL_LEASE_SECONDS / 4
        if ((dirty or self._fresh) and not computing) or (overdue and (dirty or self._carried() != self._saved)):
            with self._commit(lease_until=time.time() + settings.ANNEAL_LEASE_SECONDS):
                pass
            self._look()
        elif overdue or self._watch.changed:
            self._look()
        turns = (now - self._began) / settings.ANNEAL_SLICE_SECONDS
        self.stopping |= draining.is_set() or turns > MOST_TURNS or (turns > 1 and self._holds_others_up())
        self.seat.records = len(self.run.ledger)

    def gives_back(self, seconds: float) -> bool:
        return seconds > LONGEST_HELD_WAIT or (seconds > TICK and self._holds_others_up())

    def _holds_others_up(self) -> bool:
        """Ending a slice costs cloud calls, so it is put off while no other stack wants its place."""
        return self.seat.carrier.full and Stack.objects.due(time.time()).exists()

    @contextmanager
    def releasing(self, due: float | None) -> Iterator[Stack | None]:
        """The last commit. Yields the stack if the operation has ended and is still the one that it wants."""
        with self._commit(lease_until=0):
            stack = rows.get(Stack, self.run.job.stack.id)
            assert stack
            ours, now = stack.operation_id == self.run.job.number, time.time()
            if due is None and ours:
                stack.due_at = None
                yield stack
                return
            if due is None or due <= now or not ours or stack.wakeups != self.wakeups:
                stack.due_at = stack.queued_at = now
                ask_for_worker(stack.id, stack.project_id)
            else:
                stack.due_at = due
            rows.update(stack, "due_at", "queued_at")
            yield None

    @contextmanager
    def _commit(self, lease_until: float) -> Iterator[None]:
        run = self.run
        run.ledger.prepare_flush(run.job.stack)
        with transaction.atomic():
            if not rows.execute(_HOLD, lease_until, int(run.ledger.dirty), run.job.stack.id, run.job.stack.fence):
                raise LeaseLost
            run.ledger.flush(run.job.stack, run.job.number)
            yield
            operation = run.job.operation
            if operation.outcome == Outcome.RUNNING and ((carried := self._carried()) != self._saved or self._fresh):
                operation.notes, operation.cause_data = run.checkpoint.stored(), list(map(asdict, carried[1]))
                rows.update(operation, "started_at", "notes", "cause_data")
                self._saved, self._fresh = carried, False
        for record_id, physical_id in list(run.ledger.uncommitted.items()):
            if (record := run.ledger.get(record_id)) is None or record.physical_id == physical_id:
                del run.ledger.uncommitted[record_id]

    def _look(self) -> None:
        if not (found := rows.select(_LOOK, self.run.job.stack.id, self.run.job.stack.fence)):
            raise LeaseLost
        fence, operation_id, self.wakeups, protected = found[0]
        self._watch.seen = fence, operation_id, self.wakeups, (protected := json.loads(protected))
        if not self.run.ledger.dirty:  # or a move that has not been committed would lose its protection
            self.run.job.stack.protected = protected
        self.stopping |= operation_id != self.run.job.number
        self._watch.changed, self._checked = False, time.monotonic()

    def _carried(self) -> tuple[str, list[Cause]]:
        return json.dumps(self.run.checkpoint.stored()), list(self.run.causes.values())
