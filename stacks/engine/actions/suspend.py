"""Suspend goes backward over the recorded edges, and resume forward."""

from stacks.engine.apply.causes import record_failure
from stacks.engine.gate.permits import plain_permit
from stacks.engine.runtime.calls import poll
from stacks.engine.runtime.scheduler import Abandoned
from stacks.engine.state.declarations import type_of
from stacks.engine.state.events import begun, ended
from stacks.engine.state.run import Run
from stacks.plan.gate import Call
from stacks.plan.order import Order
from stacks.plan.record import Record, State, Status, Verb


async def suspend_or_resume(run: Run, action: Verb) -> None:
    order = Order((r for r in run.ledger if r.state is State.CURRENT), forward=action is Verb.RESUME)

    async def go_on() -> None:
        await run.scheduler.each(act(record) for record in order.take())

    async def act(record: Record) -> None:
        if await _act(run, run.ledger[record.id], action):
            order.done(record.id)
            await go_on()

    await go_on()
    while not run.causes and order.break_cycle():
        await go_on()


async def _act(run: Run, record: Record, action: Verb) -> bool:
    if record.operation == run.job.number and record.status is not Status.IN_PROGRESS:
        return record.status is Status.COMPLETE
    begun(run, record, action)
    try:
        if not (record.container or record.external):
            kind = type_of(record)
            await poll(
                run, plain_permit(run, Call.PAUSE, record), kind.suspend if action is Verb.SUSPEND else kind.resume
            )
    except Abandoned:
        return False
    except Exception as error:
        await record_failure(run, record.path, error)
        return False
    ended(run, record.id)
    return True
