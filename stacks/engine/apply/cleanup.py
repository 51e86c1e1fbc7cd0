"""Deletes what is no longer wanted, backward over the recorded edges."""

from collections.abc import Iterable

from resources.contract import CloudError, Failure, InUse
from stacks.engine.apply import steps
from stacks.engine.apply.causes import is_unconfirmed, record_failure
from stacks.engine.apply.hooks import pass_hook
from stacks.engine.gate.permits import passed, plain_permit, request_for
from stacks.engine.gate.targets import look_up_users
from stacks.engine.runtime.calls import call_once, wait_to_retry
from stacks.engine.runtime.refresh import find
from stacks.engine.runtime.scheduler import Abandoned, until
from stacks.engine.state.declarations import lives_outside, type_of
from stacks.engine.state.events import ended
from stacks.engine.state.run import Run
from stacks.plan.cause import Stopped
from stacks.plan.conflicts import Answer, Need, Purpose, resolve
from stacks.plan.dispositions import RETAINED
from stacks.plan.gate import Call, Permit, Request
from stacks.plan.order import Order, bearing_on
from stacks.plan.record import Record, State, Status, Verb

TRIES_WHILE_IN_USE = 3  # when no blocker shows: the cloud may still be letting go


async def clean_up(run: Run, top: str = "", names: Iterable[str] | None = None) -> bool:
    """Cleans up below a path, or only in its members with these names. False if something could not be deleted."""
    records = run.ledger.under(top, names)
    to_delete = {record.id for record in records if run.this_pass.dispositions.to_delete(record)}
    if to_delete and not await _CleanUp(run, records, to_delete).run_all():
        return False
    for record in records:
        if (record.needed is not None or record.handed_over) and record.id not in to_delete and not top:
            run.ledger.change(record.id, needed=None, handed_over=False)
    return True


async def may_delete_all(run: Run) -> bool:
    """True if the gate would let every record be deleted. If not, its refusals are among the run's causes."""
    run.this_pass.dispositions.members[""] = ()
    return await _CleanUp(run, list(run.ledger), {record.id for record in run.ledger}).allowed()


class _CleanUp:
    def __init__(self, run: Run, records: list[Record], to_delete: set[str]) -> None:
        self.run, self.to_delete, self.order = run, to_delete, Order(bearing_on(records, to_delete))
        self.permits: dict[str, Permit] = {}  # by record id
        self.started: set[str] = set()
        self.running = 0
        self.deleted = 0
        self.refused: dict[str, tuple[InUse, int]] = {}  # with how many were deleted when its try began
        self.failed = False

    async def run_all(self) -> bool:
        if not await self.allowed():
            return self._give_up()
        for record_id in self.to_delete:
            self.run.ledger.change(record_id, state=State.RETIRED)
        while True:
            self._advance()
            while self.running:
                await until(lambda: not self.running, patient=True)
            if self.refused:
                await self._reconsider()
            elif self.failed:
                return self._give_up()
            elif not self.order.break_cycle():
                return True

    def _give_up(self) -> bool:
        left = filter(None, map(self.run.ledger.get, self.to_delete - self.started))
        paths = {record.path for record in left if not record.container} - self.run.causes.keys()
        self.run.this_pass.skipped |= dict.fromkeys(sorted(paths))
        return False

    async def allowed(self) -> bool:
        """Ask the gate about every delete, so that none begins if one of them would be refused."""
        run, dispositions = self.run, self.run.this_pass.dispositions
        records = [
            record
            for record in map(run.ledger.__getitem__, self.to_delete)
            if not dispositions.why_left(run.ledger, record)
        ]
        look_up_users(run, records)
        answers = await run.scheduler.each(map(self._ask_gate, records))
        refusals = {record.id: error for record, error in zip(records, answers, strict=True) if error}
        # A preview that met one of the other refusals showed no delete at all, so only those are the cause.
        others = {record_id: error for record_id, error in refusals.items() if not is_unconfirmed(error)}
        for record_id, error in (others or refusals).items():
            await self._fail(record_id, error)
        return not self.failed

    async def _ask_gate(self, record: Record) -> Exception | None:
        run = self.run
        try:
            try:
                request = await request_for(run, Call.DELETE, record) if record.path not in run.causes else None
            except (CloudError, Stopped):  # if it cannot be looked at, only its own delete fails
                request = None
            if request:
                self.permits[record.id] = passed(run, request)
            else:
                plain_permit(run, Call.DELETE, record)
        except Exception as error:
            return error
        return None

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
                await _remove(run, record, self.permits.get(record_id))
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
            found = resolve(Need(Purpose.DELETE, record.path, record), run.ledger, run.this_pass.dispositions, blockers)
            first = {r.target.id for r in found if r.answer is Answer.DELETE_FIRST and r.target} - {record_id}
            first &= self.to_delete
            for holder_id in (waiting := first - self.started):  # the edges had them the wrong way round
                self._start(holder_id)
            if waiting or (first and not self.failed):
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


async def _remove(run: Run, record: Record, permit: Permit | None) -> None:
    """Delete or retain a thing. Its record stays until its last hook is cleared, so that a later slice waits there."""
    if (record.operation, record.action, record.status) != (run.job.number, Verb.DELETE, Status.COMPLETE):
        await pass_hook(run, record.path, record.type_name, record.hooks, "pre-delete")
        if reason := not permit and run.this_pass.dispositions.why_left(run.ledger, record):
            if reason == RETAINED:
                record = record if record.physical_id else await find(run, record)
                if record.physical_id and lives_outside(record):
                    run.ledger.leave(record, "Its deletion policy is Retain.")
            run.executor.note_removal(run, Request(Call.DISPLACE, record), reason)
            ended(run, record.id, Status.COMPLETE, reason, action=Verb.DELETE)
        else:
            if not permit or record.hooks:  # at a hook, people may have changed what the delete would do
                permit = passed(run, await request_for(run, Call.DELETE, record))
            elif run.job.protected:  # which may have been set since
                permit = passed(run, permit.request)
            run.executor.note_removal(run, permit.request, run.this_pass.dispositions.why_deleted(record))
            await steps.delete(run, permit, keep_record=True)
    await pass_hook(run, record.path, record.type_name, record.hooks, "post-delete")
    if run.ledger.get(record.id):
        run.ledger.drop(record.id)
