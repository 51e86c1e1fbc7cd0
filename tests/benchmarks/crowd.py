"""Fills the project around a stack that the engine has made. The rows are written directly, which takes seconds."""

import itertools

from django.db import transaction

from stacks.models import AuditEntry, Event, EventData, Operation, Stack, StoredRecord
from stacks.models.ids import new_id
from tests.web.leftovers import leave

STACKS, RESOURCES, EVENTS = 5_000, 1_000, 100_000
OPERATIONS_EACH, RECORDS_EACH = 4, 3
LEFTOVERS, AUDIT_ENTRIES = 200, 2_000
SOUND = {"status": "COMPLETE", "condition": "healthy"}
FAILED = {
    "status": "FAILED",
    "shown_status": "CREATE_FAILED",
    "condition": "failed",
    "trouble": "Resource CREATE failed: server: No valid host was found.",
}


@transaction.atomic
def surround(world):
    """Returns what there now is, in words."""
    project, large = world.project, world.stack.row
    _other_stacks(project, world.stack["volume"])
    _history(large)
    world.stack.mark("handle")  # only the latest operation can be undone
    world.repair = large.operations.latest("id").id
    for _ in range(LEFTOVERS):
        leave(project, world.stack["router"].but(physical_id=new_id()))
    entries = (AuditEntry(project=project, actor="admin", action="add member") for _ in range(AUDIT_ENTRIES))
    AuditEntry.objects.bulk_create(entries)
    return (
        f"{project.stacks.count():,} stacks and {Operation.objects.count():,} operations. "
        f"One stack has {large.stored_records.count():,} resources and {large.events.count():,} events."
    )


def _other_stacks(project, record):
    stacks = Stack.objects.bulk_create(
        Stack(project=project, name=f"stack-{n}", tags=[f"team:{n % 7}"], **(SOUND if n % 20 else FAILED))
        for n in range(STACKS - project.stacks.count())
    )
    done = {"kind": "update", "actor": "ci", "outcome": "succeeded", "summary": "Stack UPDATE completed successfully"}
    Operation.objects.bulk_create(Operation(stack=stack, **done) for stack in stacks * OPERATIONS_EACH)
    for stack in stacks:
        copies = [record.but(id=new_id(), physical_id=new_id(), path=f"disk{n}") for n in range(RECORDS_EACH)]
        StoredRecord.objects.all().store(stack.id, copies)


def _history(stack):
    """Gives the stack many events, as if its create had been run again and again."""
    first = list(stack.operations.earliest("id").events.values_list(*EventData._fields))
    repeated = itertools.islice(itertools.cycle(first), EVENTS - stack.events.count())
    while events := [EventData(*row) for row in itertools.islice(repeated, len(first))]:
        operation = Operation.objects.create(stack=stack, kind="update", actor="ci", outcome="succeeded")
        Event.objects.all().store(stack.id, operation.id, events)
