"""One worker at a time holds a stack. Every commit checks the fencing number, so one that was paused writes nothing."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from django.conf import settings
from django.db import transaction

from stacks.engine.runtime.scheduler import TICK
from stacks.engine.state.run import Run
from stacks.models import Operation, Stack, rows
from stacks.worker.queue import ask_for_worker, draining

LONGEST_HELD_WAIT = 2.0  # seconds; a longer wait gives the worker back even if nobody wants it
_TAKE = (
    "UPDATE stacks_stack SET fence = fence + 1, lease_until = %s WHERE id = %s AND due_at <= %s AND lease_until < %s"
)
_HOLD = "UPDATE stacks_stack SET lease_until = %s, version = version + %s WHERE id = %s AND fence = %s"
_LOOK = "SELECT operation_id, wakeups, protected FROM stacks_stack WHERE id = %s AND fence = %s"
MOST_TURNS = 4  # of a slice that nobody waits behind; well within the queue's own timeout


class LeaseLost(Exception):
    """Another worker has taken the stack over."""


def take_lease(stack_id: str) -> Stack | None:
    """None if the stack needs no worker, or has one."""
    now = time.time()
    with transaction.atomic():
        if not rows.execute(_TAKE, now + settings.ANNEAL_LEASE_SECONDS, stack_id, now, now):
            return None
        (stack,) = rows.select(Stack, "id = %s", stack_id)
        rows.load_related(stack, "project", "delegation", "operation")
        if stack.operation:
            rows.load_related(stack.operation, "revision")
        return stack


class Lease:
    """Hosts the scheduler for one slice."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.stopping = False
        self.wakeups = run.stack.wakeups
        self._began = self._renewed = self._looked = time.monotonic()
        self._saved = self._carried()

    @property
    def failed(self) -> bool:
        return bool(self.run.causes)

    def sync(self, *, computing: bool = False) -> None:
        """Steps that only compute are committed with the renewals, so a record that they soon drop is never written."""
        now = time.monotonic()
        if (self.run.ledger.dirty and not computing) or now - self._renewed > settings.ANNEAL_LEASE_SECONDS / 4:
            with self._commit(lease_until=time.time() + settings.ANNEAL_LEASE_SECONDS):
                self._look()
            self._renewed = now
        elif now - self._looked > TICK / 2:
            self._look()
        self.stopping |= draining.is_set() or self._has_had_its_turn(now - self._began)

    def _has_had_its_turn(self, seconds: float) -> bool:
        """Ending a slice costs cloud calls, so it is put off while no other stack wants a worker."""
        turns = seconds / settings.ANNEAL_SLICE_SECONDS
        return turns > MOST_TURNS or (turns > 1 and Stack.objects.due(time.time()).exists())

    def gives_back(self, seconds: float) -> bool:
        return seconds > LONGEST_HELD_WAIT or (seconds > TICK / 2 and Stack.objects.due(time.time()).exists())

    @contextmanager
    def releasing(self, due: float | None) -> Iterator[Stack | None]:
        """The last commit. Yields the stack if the operation has ended and is still the one that it wants."""
        with self._commit(lease_until=0):
            (stack,) = rows.select(Stack, "id = %s", self.run.stack.id)
            ours, now = stack.operation_id == self.run.number, time.time()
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
        run.ledger.prepare_flush(run.stack)
        with transaction.atomic():
            if not rows.execute(_HOLD, lease_until, int(run.ledger.dirty), run.stack.id, run.stack.fence):
                raise LeaseLost
            run.ledger.flush(run.stack, run.number)
            if (carried := self._carried()) != self._saved:
                causes = [asdict(cause) for cause in run.causes.values()]
                Operation.objects.filter(id=run.number).update(notes=run.notes, cause_data=causes)
                self._saved = carried
            yield
        for record_id, physical_id in list(run.uncommitted.items()):
            if (record := run.ledger.get(record_id)) is None or record.physical_id == physical_id:
                del run.uncommitted[record_id]

    def _look(self) -> None:
        stack = self.run.stack
        if not (found := rows.fetch(_LOOK, stack.id, stack.fence)):
            raise LeaseLost
        operation_id, self.wakeups, protected = found[0]
        stack.protected = json.loads(protected)
        self.stopping |= operation_id != self.run.number
        self._looked = time.monotonic()

    def _carried(self) -> tuple[str, int]:
        return json.dumps(self.run.notes), len(self.run.causes)
