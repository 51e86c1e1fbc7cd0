"""Builds the context that a type is handed."""

import time

from django.utils.module_loading import import_string

from resources.contract import Context
from stacks.engine.runtime.clouds import caller_for
from stacks.engine.runtime.guests import GuestUrls
from stacks.engine.state.job import Job
from stacks.engine.state.store import ProjectStore
from stacks.models import Operation, Stack
from stacks.plan.paths import name_of, parent_of
from stacks.plan.record import Record

# Named, not imported: making a stack is an operation, and operations lie above the engine.
ORCHESTRATION = "stacks.operations.clouds.remote.orchestration"


def context_for(job: Job, record: Record, container: Record | None = None) -> Context:
    stack = job.stack
    caller = caller_for(stack)  # here, because a thread of the pool does not know who is calling
    return Context(
        job.cloud,
        job.store,
        GuestUrls(record.id),
        token=record.id,
        name=record.name,
        resource_name=name_of(record.path),
        stack_name=container.name if container else stack.name,
        stack_id=container.physical_id if container else stack.id,
        metadata=record.metadata,
        progress=record.progress,
        started=record.started,
        now=time.time(),
        snapshot_first=record.deletion_policy == "Snapshot",
        regions=lambda region, other=None: import_string(ORCHESTRATION)(stack, region, caller, job.previewed, other),
    )


def context_in_request(stack: Stack, record: Record) -> Context:
    parent = parent_of(record.path)
    containers = stack.stored_records.all().filter(parent=parent_of(parent), path=parent).records() if parent else []
    return context_for(
        Job(stack, Operation(), ProjectStore(stack.project_id)), record, containers[-1] if containers else None
    )
