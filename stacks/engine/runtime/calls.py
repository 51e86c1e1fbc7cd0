"""Calls a type's functions: with patience for a cloud that does not answer, and for work that is not done yet."""

import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

from resources.contract import Context, Done, NotYet, ResourceType, Thing, Unreachable
from resources.values import Values, marked_like, secret, secrets_in
from stacks.engine.runtime.contexts import context_for
from stacks.engine.runtime.scheduler import call, sleep_until
from stacks.engine.state.declarations import type_of
from stacks.engine.state.run import Run
from stacks.plan.cause import CauseKind, Stopped
from stacks.plan.gate import Permit
from stacks.plan.paths import parent_of, within
from stacks.plan.record import Fields, Record

T = TypeVar("T")
permit_in_force: ContextVar[Permit | None] = ContextVar("permit_in_force", default=None)  # in a call's own thread

# Polls come this share of the time already spent apart, so that polling adds little to any wait.
POLL_SHARE, SHORTEST_POLL, LONGEST_POLL = 0.2, 0.1, 10.0


async def call_once(
    run: Run,
    record: Record,
    function: Callable[[Context, Thing], T],
    permit: Permit | None = None,
    *,
    urgent: bool = False,
) -> T:
    """Call one of a type's functions. Without a permit it may only look."""

    def permitted() -> T:
        token = permit_in_force.set(permit)
        try:
            return function(ctx, record.thing)
        finally:
            permit_in_force.reset(token)

    parent = parent_of(record.path)
    ctx = context_for(run.job, record, run.ledger.current(parent) if parent else None)
    if (kind := type_of(record)).pure and not (kind.polls(record.values) or kind.polls(record.attempted)):
        return function(ctx, record.thing)
    if record.tenant != run.job.tenant:
        advice = "Bind the project to that tenant again, or skip and retain it."
        message = f"It lives in tenant {record.tenant}, which the project no longer uses. {advice}"
        raise Stopped(message, CauseKind.OTHER_TENANT)
    return await call(permitted, run.job.endpoint(type_of(record).service), urgent=urgent)


async def call_with_retry(
    run: Run, record: Record, function: Callable[[Context, Thing], T], permit: Permit | None = None
) -> T:
    """Call a function that is safe to repeat, again after each pause while the cloud does not answer."""
    key = f"{function.__qualname__} {record.id}"  # a look that works does not renew the tries of what follows it
    while True:
        try:
            answer = await call_once(run, record, function, permit)
        except Unreachable:
            if not await wait_to_retry(run, key):
                raise
        else:
            run.checkpoint.tries.pop(key, None)
            return answer


async def wait_to_retry(run: Run, key: str, most: int | None = None) -> bool:
    """Pause before another try. False once the tries for `key` are used up."""
    tries, pauses = run.checkpoint.tries, run.executor.retry_pauses[:most]
    used = tries.get(key, 0)
    if used >= len(pauses):
        tries.pop(key, None)
        return False
    tries[key] = used + 1
    await pause(run, pauses[used])
    return True


async def pause(run: Run, seconds: float, *, passive: bool = False) -> None:
    await sleep_until(min(time.time() + seconds, run.job.deadline), passive=passive)
    if time.time() >= run.job.deadline:
        raise Stopped("The operation timed out while this was still under way.", CauseKind.TIMEOUT)


async def poll(run: Run, permit: Permit, function: Callable[[Context, Thing], Done | NotYet]) -> Record:
    """Call a changing function until it is done, and record each answer."""
    while True:
        answer = await call_with_retry(run, run.ledger[permit.record_id], function, permit)
        record = record_result(run, permit.record_id, answer)
        if isinstance(answer, Done):
            return record
        await wait_for(run, record, answer)


async def wait_for(run: Run, record: Record, answer: NotYet) -> None:
    backed_off = min(max((time.time() - record.started) * POLL_SHARE, SHORTEST_POLL), LONGEST_POLL)
    seconds = backed_off if answer.seconds is None else answer.seconds
    for path, deadline in run.checkpoint.deadlines.items():
        if within(record.path, path):
            if time.time() >= deadline:
                raise Stopped(f"The TimeoutInMinutes of {path} ran out while this was under way.", CauseKind.TIMEOUT)
            seconds = min(seconds, deadline - time.time())
    await pause(run, seconds, passive=answer.passive)


def record_result(run: Run, record_id: str, answer: Done | NotYet) -> Record:
    record = run.ledger[record_id]
    news: Fields = {}
    if answer.physical_id is not None:
        news["physical_id"] = answer.physical_id
    if answer.data is not None:
        news["data"] = answer.data
    if isinstance(answer, NotYet):
        news["progress"] = record.progress if answer.progress is None else answer.progress
        news["reason"] = run.scrub(answer.reason, record.values) or record.reason
    elif answer.attributes:
        fresh, declared = marked(type_of(record), record, answer.attributes), type_of(record).attributes
        told = {n: run.scrub.marked(value) for n, value in fresh.items() if n in declared and declared[n].from_guest}
        news["attributes"] = {**record.attributes, **fresh, **told}
        run.scrub.keep_up(news["attributes"])
    if any(getattr(record, name) != value for name, value in news.items()):
        return run.ledger.change(record_id, **news)
    return record


def marked(kind: ResourceType, record: Record, attributes: Values) -> Values:
    """Marks the attributes that are declared secret, or that echo a secret property."""
    if not kind.pure:
        secrets = secrets_in((record.values, record.attempted))
        attributes = {name: marked_like(value, secrets) for name, value in attributes.items()}
    declared = kind.attributes
    return {n: secret(value) if n in declared and declared[n].secret else value for n, value in attributes.items()}
