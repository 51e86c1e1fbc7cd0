"""The executor that calls the cloud."""

import contextlib
import time

from django.conf import settings

from resources.contract import (
    Change,
    Claim,
    Context,
    Done,
    Failure,
    Health,
    LeftBehind,
    NotFound,
    NotYet,
    Thing,
    Unreachable,
)
from stacks.engine.evaluate.references import forget_lookups
from stacks.engine.executors.base import Executor
from stacks.engine.lifecycle.inbox import hooks_box
from stacks.engine.runtime.calls import call_once, pause, poll, record_result, wait_for, wait_to_retry
from stacks.engine.runtime.contexts import context_for
from stacks.engine.runtime.refresh import find
from stacks.engine.state.declarations import type_of
from stacks.engine.state.run import Run
from stacks.models import EventData
from stacks.plan.gate import Permit
from stacks.plan.record import Record, Status, Verb, shown_record
from stacks.plan.relations import unowned_parts

A_LONG_TIME = 3600.0  # clearing the hook ends the wait


class CloudExecutor(Executor):
    being_shown = False

    def __init__(self) -> None:
        self.retry_pauses = settings.ANNEAL_RETRY_SECONDS

    async def create(self, run: Run, permit: Permit, *, repeat: bool) -> None:
        if isinstance(answer := await _create_once(run, permit, repeat), NotYet):
            await wait_for(run, run.ledger[permit.record_id], answer)
            await self.finish_create(run, permit)

    async def finish_create(self, run: Run, permit: Permit) -> None:
        await poll(run, permit, type_of(permit.request.record).settle)

    async def update(self, run: Run, permit: Permit, change: Change) -> None:
        resource_type = type_of(permit.request.record)
        await poll(run, permit, lambda ctx, thing: resource_type.update(ctx, thing, change))

    async def release(self, run: Run, permit: Permit, claim: Claim) -> None:
        resource_type = type_of(permit.request.record)
        try:
            with contextlib.suppress(NotFound):
                await poll(run, permit, lambda ctx, thing: resource_type.release(ctx, thing, claim))
        except Failure:
            run.ledger.change(permit.record_id, progress={})  # the next try starts afresh
            raise

    async def delete(self, run: Run, permit: Permit) -> None:
        record = run.ledger[permit.record_id]
        resource_type = type_of(record)
        if resource_type.pure and not resource_type.declares("delete"):
            return
        if not record.physical_id:
            record = await find(run, record)
        if (record.physical_id and record.health is not Health.MISSING) or resource_type.tidies_without_id:
            try:
                with contextlib.suppress(NotFound):
                    await poll(run, permit, resource_type.delete)
            except LeftBehind as why:
                for left in unowned_parts(run.ledger, record, why.parts) if why.parts else [record]:
                    run.ledger.leave(left, run.scrub(str(why)))

    def abandon(self, run: Run, record: Record) -> None:
        if resource_type := run.ledger.type_of(record):
            resource_type.abandon(context_for(run.job, record), record.thing)

    async def wait_until(self, run: Run, moment: float) -> None:
        while (left := moment - time.time()) > 0:
            await pause(run, left, passive=True)

    async def wait_at_hook(self, run: Run, path: str, type_name: str, hook: str) -> None:
        waiting, run.checkpoint.hooked = run.checkpoint.hooks, True
        while {"path": path, "hook": hook} not in run.job.store.messages(hooks_box(run.job.number)):
            if waiting.get(path) != hook:
                waiting[path] = hook
                _log(run, path, type_name, f"{hook.partition('-')[2].upper()} paused until Hook {hook} is cleared")
            await pause(run, A_LONG_TIME, passive=True)
        if waiting.get(path) == hook:
            del waiting[path]
            forget_lookups(run)  # a hook is where people work on the cloud
            _log(run, path, type_name, f"Hook {hook} is cleared")


async def _create_once(run: Run, permit: Permit, repeat: bool) -> Done | NotYet:
    """Send the create until it gives an id. After a lost reply, look first; after a repeat, look for twins."""
    record = run.ledger[permit.record_id]
    resource_type = type_of(record)

    def send(ctx: Context, thing: Thing) -> Done | NotYet:
        answer = resource_type.create(ctx, thing.values)
        if not resource_type.pure:
            run.ledger.uncommitted[record.id] = answer.physical_id or ""
        return answer

    while True:
        try:
            answer = await call_once(run, record, send, permit)
        except Unreachable:
            if not await wait_to_retry(run, f"create {record.id}"):
                raise
            if (await find(run, record)).physical_id:
                return NotYet(seconds=0)
            repeat = True
            continue
        record = record_result(run, record.id, answer)
        if record.physical_id:
            if repeat:
                await find(run, record)
            return answer
        if isinstance(answer, Done):
            run.ledger.change(record.id, physical_id=record.id)
            return answer
        await wait_for(run, record, answer)


def _log(run: Run, path: str, type_name: str, reason: str) -> None:
    record = shown_record(records) if (records := run.ledger.at(path)) else None
    action, status = (record.action, record.status) if record else (Verb.INIT, Status.COMPLETE)
    physical_id = record.physical_id if record else ""
    run.ledger.log(EventData(time.time(), path, action.value, status.value, reason, type_name, physical_id))
