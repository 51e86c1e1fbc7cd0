"""Deletes a thing that no stack owns any longer, through the same gate and steps as any other delete."""

import time

from django.utils import timezone

from resources.contract import Failure
from stacks.engine.apply import steps
from stacks.engine.executors.cloud import CloudExecutor
from stacks.engine.gate.permits import permit_for
from stacks.engine.runtime.scheduler import InRequest
from stacks.engine.state.job import Job
from stacks.engine.state.ledger import Ledger, list_leftover
from stacks.engine.state.run import Run
from stacks.engine.state.store import ProjectStore
from stacks.models import Operation, OperationKind, Stack
from stacks.plan.gate import Call
from stacks.plan.record import Record
from stacks.worker.carrier import Seat, Work

PATIENCE = 120.0  # seconds for the cloud to finish the delete


def delete_thing(stack: Stack, record: Record, seat: Seat) -> Work:
    """Delete the thing, or raise `Failure`. Parts that outlive it become leftovers in its place.

    `stack` is an unsaved stand-in for the one that it left.
    """
    operation = Operation(kind=OperationKind.DELETE, created_at=timezone.now())
    job = Job(stack, operation, ProjectStore(stack.project_id), time.time() + PATIENCE)
    record = record.but(deletion_policy="Delete", operation=0)
    run = Run(job, Ledger([record]), CloudExecutor())

    async def deleting() -> None:
        await steps.delete(run, await permit_for(run, Call.DELETE, record))

    yield from run.scheduler.carry(deleting(), InRequest(), seat)
    for left, why in run.ledger.leftovers:
        if left.id == record.id:
            raise Failure(why)
        list_leftover(stack, left, why)
