"""Applies the scaling requests that have waited in the inbox to their groups' state."""

import time

from resources.contract import ContainerType, Failure, ResourceType
from stacks.engine.apply.resource import converge
from stacks.engine.evaluate.groups import group_of
from stacks.engine.evaluate.place import Place
from stacks.engine.lifecycle.inbox import scaling_box
from stacks.engine.state.declarations import declaration_of
from stacks.engine.state.run import Run
from stacks.models import EventData, Message
from stacks.plan.paths import within


def take_requests(run: Run) -> bool:
    """False if there is nothing to do, not even an earlier scaling to finish.

    The requests leave the inbox in the commit that records their effect.
    """
    if run.checkpoint.scaled is None:
        messages = list(Message.objects.filter(box=scaling_box(run.job.stack)).order_by("id"))
        run.ledger.on_commit(Message.objects.filter(id__in=[message.id for message in messages]).delete)
        paths = (_adjust(run, message.body["group"], message.body["request"]) for message in messages)
        run.checkpoint.scaled = list(filter(None, paths))
    return bool(run.checkpoint.scaled or run.job.stack.failure_id)


async def scale_resource(run: Run, place: Place, resource_type: ResourceType) -> None:
    """Converge a resource only if it is in a scaled group or its inputs have changed: scaling mends nothing else."""
    current = run.ledger.current(place.path)
    untouched = current and current.written == place.evaluated.written and current.operation != run.job.number
    scaled = any(within(place.path, group) for group in run.checkpoint.scaled or ())
    if current and untouched and not (scaled or current.released):
        run.this_pass.dispositions.staying[place.path] = current.id
    else:
        await converge(run, place, resource_type)


def _adjust(run: Run, group_id: str, request: dict[str, object]) -> str | None:
    record = run.ledger.owner(group_id)
    if not record or not isinstance(kind := declaration_of(record), ContainerType):
        return None
    try:
        state = kind.adjust(group_of(run, kind, record, record.values), request)
    except Failure as refusal:
        reason = f"Not scaled: {run.scrub(str(refusal))}"
        run.ledger.log(EventData(time.time(), record.path, "SIGNAL", "COMPLETE", reason, record.type_name, group_id))
        return None
    run.ledger.change(record.id, data=state)
    return record.path
