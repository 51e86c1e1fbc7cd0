"""The one task: takes a stack's lease, and carries its operation on for a slice."""

import logging
import time
import traceback
from contextvars import ContextVar
from functools import partial

from django.utils import timezone

from stacks.engine.actions import snapshot
from stacks.engine.actions.adopt import adopt
from stacks.engine.actions.check import check, recover
from stacks.engine.actions.heal import heal_resource
from stacks.engine.actions.scale import scale_resource, take_requests
from stacks.engine.actions.suspend import suspend_or_resume
from stacks.engine.apply.causes import record_failure
from stacks.engine.apply.cleanup import may_delete_all
from stacks.engine.apply.resource import converge
from stacks.engine.apply.walk import BuildResource, walk
from stacks.engine.executors.cloud import CloudExecutor
from stacks.engine.lifecycle.finish import Result, finish_operation
from stacks.engine.lifecycle.start import prepare_target, target_of
from stacks.engine.runtime.errors import LeaseLost
from stacks.engine.runtime.lease import Lease, take_lease
from stacks.engine.state.events import close_unfinished
from stacks.engine.state.job import ASKING_STACK, Job, parents_of
from stacks.engine.state.ledger import Ledger, list_leftover
from stacks.engine.state.run import Run
from stacks.engine.state.store import ProjectStore
from stacks.hot.evaluate.asker import set_asker
from stacks.models import Operation, OperationKind, Snapshot, Stack, StoredRecord, records_of
from stacks.plan.cause import CauseKind, Stopped
from stacks.plan.record import Verb
from stacks.worker.carrier import Seat, SeatedAsker, Work, carry

DEFAULT_TIMEOUT_MINUTES = 60
GRACE_SECONDS = 120  # past the deadline, for the steps to say themselves which of them ran out of time
HEAD_START = 15.0  # seconds by which a stack times out before the one that waits for it, so that it can say where
_BUILDERS: dict[str, BuildResource] = {
    OperationKind.ADOPT: adopt,
    OperationKind.SCALE: scale_resource,
    OperationKind.HEAL: heal_resource,
}

logger = logging.getLogger(__name__)
operation_in_hand: ContextVar[int | None] = ContextVar("operation_in_hand", default=None)


def process_stack(stack_id: str) -> None:
    """Carry a slice of the stack's operation. If the stack needs no worker this does nothing, so it may be repeated."""
    carry(partial(run_slice, stack_id))


look_at = process_stack  # the name in messages that an earlier release queued


def run_slice(stack_id: str, seat: Seat) -> Work:
    stack = take_lease(stack_id)
    if stack is None or stack.operation is None:
        return
    operation_in_hand.set(stack.operation.id)
    set_asker(SeatedAsker(stack.project_id, seat))
    run = _load(stack, stack.operation)
    try:
        lease = Lease(run, seat)
        due = yield from run.scheduler.carry(_carry_out(run), lease, seat)
        if due is None and run.causes and run.job.operation.rollback_on_failure:
            prepare_target(stack, stack.good)
        with lease.releasing(due) as finished:
            if finished:
                skipped, outputs = list(run.this_pass.skipped), run.this_pass.outputs
                result = Result(
                    list(run.causes.values()), skipped, outputs, run.checkpoint.remarks, run.checkpoint.hooked
                )
                finish_operation(finished, run.job.operation, run.ledger, result)
    except LeaseLost:
        logger.warning("Stack %s was taken over while this worker held it.", run.job.stack.id)
        _list_possible_twins(run)
    except Exception as error:  # its text would be logged as it is; the lease's end brings another try
        text = run.scrub("".join(traceback.format_exception(error, limit=-8)))
        raise RuntimeError(f"A slice of operation {run.job.number} failed.\n{text}") from None
    else:
        if finished:
            logger.info(
                "The %s of stack %s has %s.", run.job.operation.kind, run.job.stack.id, run.job.operation.outcome
            )


def _load(stack: Stack, operation: Operation) -> Run:
    first_slice = operation.started_at is None
    operation.started_at = operation.started_at or timezone.now()
    job = Job(stack, operation, ProjectStore(stack.project_id, leased=stack), _deadline(stack, operation))
    run = Run(job, Ledger(records_of(stack)), CloudExecutor())
    if not first_slice:
        run.cache.changes = 1  # an earlier slice may have changed anything
    return run


def _deadline(stack: Stack, operation: Operation) -> float:
    began = operation.started_at or operation.created_at
    own = began.timestamp() + 60 * (stack.timeout_minutes or DEFAULT_TIMEOUT_MINUTES)
    for parent in parents_of(stack)[:1] if operation.actor.startswith(ASKING_STACK) else ():
        if parent.stack.busy and (asking := parent.stack.operation) and asking.id < operation.id:
            return min(own, _deadline(parent.stack, asking) - HEAD_START)
    return own


async def _carry_out(run: Run) -> None:
    try:
        if time.time() > run.job.deadline + GRACE_SECONDS:
            raise Stopped("The operation timed out.", CauseKind.TIMEOUT)
        await _work(run)
    except Exception as error:
        await record_failure(run, "", error)
    stopped = "The operation failed before this was done." if run.causes else "It was stopped before it was done."
    close_unfinished(run, stopped)


async def _work(run: Run) -> None:
    operation = run.job.operation
    match operation.kind:
        case OperationKind.CHECK:
            await check(run)
        case OperationKind.RECOVER:
            await recover(run)
        case OperationKind.SUSPEND | OperationKind.RESUME:
            await suspend_or_resume(run, Verb(operation.kind.upper()))
        case OperationKind.SNAPSHOT:
            await snapshot.take(run)
        case OperationKind.DROP_SNAPSHOT:
            await snapshot.drop(run, list(Snapshot.objects.filter(id=operation.snapshot_id)))
        case OperationKind.CANCEL:
            pass
        case _:
            await _change(run)


async def _change(run: Run) -> None:
    stack, operation = run.job.stack, run.job.operation
    if operation.kind == OperationKind.SCALE and not take_requests(run):
        return
    if operation.kind == OperationKind.DELETE and (snapshots := list(stack.snapshots.all())):
        if not await may_delete_all(run):
            return
        await snapshot.drop(run, snapshots)
    target = target_of(stack, operation.revision) if operation.revision else None
    await walk(run, target, _BUILDERS.get(operation.kind, converge))


def _list_possible_twins(run: Run) -> None:
    """What this worker made and could not record. If its successor finds it by token, it comes off the list."""
    for record_id, physical_id in run.ledger.uncommitted.items():
        if physical_id and not StoredRecord.objects.filter(physical_id=physical_id).exists():
            record = run.ledger[record_id].but(physical_id=physical_id)
            list_leftover(run.job.stack, record, "A twin, made by a worker that had lost its lease.")
