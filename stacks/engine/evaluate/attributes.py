"""Evaluates with attributes that are fresh enough."""

from collections.abc import Callable
from typing import TypeVar

from stacks.engine.runtime.refresh import read_again
from stacks.engine.state.run import Run
from stacks.plan.attributes import RecordReader
from stacks.plan.record import Record

T = TypeVar("T")


async def evaluate_fresh(
    run: Run, path: str, evaluate: Callable[[RecordReader], T], matters: Callable[[T], bool] = lambda _: False
) -> T:
    """Evaluates in a container, reading again the volatile attributes that were used and may have moved.

    While nothing has changed and the result does not `matter`, the stored values do: no cloud call is made.
    """
    reader = RecordReader(run.ledger, path)
    result = evaluate(reader)
    if not reader.reads:
        return result
    eager = run.cache.changes > 0 or run.job.operation.converge or matters(result)

    def stale(record: Record, name: str) -> bool:
        return name not in record.attributes or (
            eager and run.cache.read_at.get((record.id, name)) != run.cache.changes
        )

    used = [(run.ledger[record_id], names) for record_id, names in reader.reads.items()]
    reading = [read_again(run, r, names) for r, names in used if any(stale(r, name) for name in names)]
    if not reading:
        return result
    await run.scheduler.each(reading)
    return evaluate(RecordReader(run.ledger, path))
