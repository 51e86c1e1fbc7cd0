"""Reads volatile attributes from the cloud for a request that will not wait long. Nothing is stored."""

import logging
import threading
from collections import Counter
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait

from django.db import connections

from resources.contract import Context, Failure
from resources.values import Values
from stacks.engine.runtime.calls import marked
from stacks.engine.runtime.contexts import context_for
from stacks.engine.runtime.scheduler import CALL_THREAD
from stacks.engine.state.declarations import type_of
from stacks.engine.state.job import Job
from stacks.engine.state.store import ProjectStore
from stacks.models import Operation, Stack
from stacks.plan.paths import parent_of
from stacks.plan.record import Record
from stacks.plan.record_set import RecordSet

PATIENCE = 2.0  # seconds, for all of one request's reads together
THREADS = 8  # of one request
MOST_READS = 64  # in flight in a process, so that a cloud that hangs for every project holds no more threads
logger = logging.getLogger(__name__)

# The calls that have outlived their requests, by project and service. While there is one, that service is not asked.
_overdue: Counter[tuple[str, str]] = Counter()
_counting = threading.Lock()
_room = threading.Semaphore(MOST_READS)


def read_quickly(stack: Stack, records: RecordSet, reads: Mapping[str, Iterable[str]]) -> dict[str, Values]:
    """Return the named attributes, by record id, of the things that the cloud answers for in time."""
    job, pool = Job(stack, Operation(), ProjectStore(stack.project_id)), ThreadPoolExecutor(THREADS, CALL_THREAD)
    calls: dict[Future[Values], Record] = {}
    try:
        for record_id, names in reads.items():
            record = records[record_id]
            if names and record.tenant == job.tenant and not _overdue[_service(stack, record)]:
                ctx = context_for(job, record, records.current(parent_of(record.path)))
                calls[pool.submit(_read, ctx, record, frozenset(names))] = record
    except Failure:  # there is no credential to call with
        pass
    answered, late = wait(calls, PATIENCE)
    pool.shutdown(wait=False, cancel_futures=True)
    for call in late:
        _count_until_done(call, _service(stack, calls[call]))
    return {calls[call].id: values for call in answered if (values := call.result())}


def _read(ctx: Context, record: Record, names: frozenset[str]) -> Values:
    kind, room = type_of(record), _room
    if not room.acquire(blocking=False):
        return {}
    try:
        values = kind.read(ctx, record.thing, names)
    except Failure:
        return {}
    except Exception as error:  # its text may hold a secret
        logger.warning("%s raised %s when its attributes were read.", kind.type_name, type(error).__name__)
        return {}
    finally:
        room.release()
        connections.close_all()
    return marked(kind, record, {name: values[name] for name in names if name in values})


def _service(stack: Stack, record: Record) -> tuple[str, str]:
    return stack.project_id, type_of(record).service


def _count_until_done(call: Future[Values], service: tuple[str, str]) -> None:
    def count(step: int) -> None:
        with _counting:
            _overdue[service] += step

    count(1)
    call.add_done_callback(lambda _: count(-1))
