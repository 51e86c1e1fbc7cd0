"""Deletes what is no longer wanted, backward over the recorded edges."""

from resources.contract import Failure, InUse
from stacks.engine.apply import executors
from stacks.engine.apply.causes import record_failure
from stacks.engine.apply.drafting import draft_removal
from stacks.engine.apply.guards import guard, has_successor, retained
from stacks.engine.apply.hooks import pass_hook
from stacks.engine.runtime.calls import call_once, wait_to_retry
from stacks.engine.runtime.refresh import find
from stacks.engine.runtime.scheduler import Abandoned, until
from stacks.engine.state.declarations import lives_outside, type_of
from stacks.engine.state.events import ended
from stacks.engine.state.holdings import behind
from stacks.engine.state.run import Run
from stacks.plan.decide import Action
from stacks.plan.order import Order, bearing_on
from stacks.plan.record import Record, State, Status

TRIES_WHILE_IN_USE = 3  # when no blocker shows: the cloud may still be letting go


async def clean_up(run: Run, top: str = "") -> bool:
    """Cleans up below a path. False if something could not be deleted."""
    records = run.ledger.under(top)
    to_delete = {record.id for record in records if run.dispositions.to_delete(record)}
    if to_delete and not await _CleanUp(run, records, to_delete).run_all():
        return False
    for record in records:
        if (record.needed is not None or record.handed_over) and record.id not in to_delete and not top:
            run.ledger.change(record.id, needed=None, handed_over=False)
    return True


class _CleanUp:
    def __init__(self, run: Run, records: list[Record], to_delete: set[str]) -> None:
        self.run, self.to_delete, self.order = run, to_delete, Order(bearing_on(records, to_delete))
        self.started: set[str] = set()
        self.running = 0
        self.deleted = 0
        self.refused: dict[str, tuple[InUse, int]] = {}  # with how many were deleted when its try began
        self.failed = False

    async def run_all(self) -> bool:
        if not await self._allowed():
            return False
        for record_id in self.to_delete:
            self.run.ledger.change(record_id, state=State.RETIRED)
        while True:
            self._advance()
            while self.running:
                await until(lambda: not self.running, patient=True)
            if self.refused:
                await self._reconsider()
            elif self.failed or not self.order.break_cycle():
                left = filter(None, map(self.run.ledger.get, self.to_delete - self.started))
                self.run.skipped |= dict.fromkeys(sorted(record.path for record in left if not record.container))
                return not self.failed

    async def _allowed(self) -> bool:
        """All or nothing: no delete begins if one of them would be stopped."""
        run = self.run
        for record in [run.ledger[record_id] for record_id in self.to_delete]:
            try:
                if not retained(run, record):
                    guard(run, record, successor_exists=has_successor(run, record))
            except Failure as error:
                self.failed = True
                await record_failure(run, record.path, error, record=record)
        return not self.failed

    def _advance(self) -> None:
        while taken := self.order.take():
            for record in taken:
                if record.id not in self.to_delete:
                    self.order.done(record.id)
                elif record.id not in self.started:
                    self._start(record.id)

    def _start(self, record_id: str) -> None:
        self.started.add(record_id)
        self.running += 1
        self.run.scheduler.spawn(self._delete(record_id))

    async def _delete(self, record_id: str) -> None:
        run, deleted_before = self.run, self.deleted
        record = run.ledger.get(record_id)
        try:
            if record and (cause := run.causes.get(record.path)) and cause.record_id == record_id:
                self.failed = True  # in an earlier slice
                return
            if record:
                await _remove(run, record)
            self.deleted += 1
            self.order.done(record_id)
            self._advance()
        except InUse as error:
            self.refused[record_id] = (error, deleted_before)
        except Abandoned:
            self.failed = True
        except Exception as error:
            await self._fail(record_id, error)
        finally:
            self.running -= 1

    async def _reconsider(self) -> None:
        """Nothing else is running. Each refused delete is tried again if there is a reason to hope."""
        refused, self.refused = self.refused, {}
        await self.run.scheduler.each(self._reconsider_one(i, error, then) for i, (error, then) in refused.items())

    async def _reconsider_one(self, record_id: str, error: InUse, deleted_then: int) -> None:
        run, record = self.run, self.run.ledger[record_id]
        try:
            if self.deleted > deleted_then:
                return self._start(record_id)
            blockers = await call_once(run, record, type_of(record).blockers)
            if self.deleted > deleted_then:  # a sibling had its blocker deleted while this one was looking
                return self._start(record_id)
            owners = [behind(run, blocker) for blocker in blockers]
            waiting = {owner.id for owner in owners if owner and owner.id in self.to_delete} - self.started
            for owner_id in waiting:  # the edges had them the wrong way round
                self._start(owner_id)
            if waiting or any(owner and owner.id in self.to_delete and not self.failed for owner in owners):
                if waiting or await wait_to_retry(run, f"in use {record_id}", TRIES_WHILE_IN_USE):
                    self.refused[record_id] = (error, deleted_then)
                    return None
            elif not blockers and await wait_to_retry(run, f"in use {record_id}", TRIES_WHILE_IN_USE):
                return self._start(record_id)
        except Failure:
            pass  # the refusal is the better cause
        return await self._fail(record_id, error)

    async def _fail(self, record_id: str, error: Exception) -> None:
        self.failed = True
        record = self.run.ledger[record_id]
        await record_failure(self.run, record.path, error, record=record)


async def _remove(run: Run, record: Record) -> None:
    """The record stays until its last hook is cleared, so that a later slice still waits there."""
    if (record.operation, record.action, record.status) != (run.number, "DELETE", Status.COMPLETE):
        await pass_hook(run, record.path, record.type_name, record.hooks, "pre-delete")
        if reason := await _reason_to_leave(run, record):
            draft_removal(run, record, Action.RETAIN, reason)
            ended(run, record.id, reason=reason, action="DELETE")
        else:
            draft_removal(run, record, Action.DELETE, _why(run, record))
            await executors.delete(run, record.id, keep_record=True)
    await pass_hook(run, record.path, record.type_name, record.hooks, "post-delete")
    if run.ledger.get(record.id):
        run.ledger.drop(record.id)


async def _reason_to_leave(run: Run, record: Record) -> str:
    owner = run.ledger.owner(record.physical_id)
    if record.external:
        return "The stack does not own it, so it is left alone."
    if owner and owner.state is State.CURRENT and owner.implementation == record.implementation:
        return f"It lives on as {owner.path}."
    if record.container or not retained(run, record):
        return ""
    record = record if record.physical_id else await find(run, record)
    if record.physical_id and lives_outside(record):
        run.ledger.leave(record, "Its deletion policy is Retain.")
    return "It is retained, as its deletion policy says."


def _why(run: Run, record: Record) -> str:
    if run.dispositions.unwanted(record.path):
        return "it is no longer wanted"
    return "it has been replaced" if record.made else "its create did not complete"
