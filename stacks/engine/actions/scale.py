"""Applies the scaling requests that have waited in the inbox to their groups' state."""

import time

from resources.contract import ContainerType, Failure
from stacks.engine.evaluate.groups import group_of
from stacks.engine.lifecycle.inbox import scaling_box
from stacks.engine.state.declarations import declaration_of
from stacks.engine.state.run import Run
from stacks.models import EventData, Message


def take_requests(run: Run) -> bool:
    """False if there is nothing to do, not even an earlier scaling to finish.

    The requests leave the inbox in the commit that records their effect.
    """
    if "scaled" not in run.notes:
        messages = list(Message.objects.filter(box=scaling_box(run.stack)).order_by("id"))
        run.ledger.on_commit(Message.objects.filter(id__in=[message.id for message in messages]).delete)
        run.notes["scaled"] = [path for m in messages if (path := _adjust(run, m.body["group"], m.body["request"]))]
    return bool(run.notes["scaled"] or run.stack.failure_id)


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
