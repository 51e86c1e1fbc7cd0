"""The records that a repair adds."""

import time
import uuid

from stacks.engine.state.ledger import Ledger
from stacks.models import OperationKind, Stack
from stacks.operations.errors import BadRequest
from stacks.plan.paths import ancestors, name_of
from stacks.plan.record import TEMPLATE, Record, State, Status


def id_for_new_record(stack: Stack, path: str) -> str:
    """Return an id that stays the same until the stack's next repair, or operation other than a check.

    A repair is worked out once to be shown and again to be made. With random ids the two checksums would never match.
    """
    latest = stack.operations.exclude(kind=OperationKind.CHECK).order_by("-id").values_list("id", flat=True).first()
    return str(uuid.uuid5(uuid.UUID(stack.id), f"{latest}/{path}"))


def missing_containers(stack: Stack, ledger: Ledger, inner: str) -> list[Record]:
    """Return placeholder records for the missing containers around a path. The next update defines them."""
    made = []
    for path in ancestors(inner):
        if records := ledger.at(path):
            if not any(record.container for record in records):
                raise BadRequest(f"{path} is neither a nested stack nor a group, so nothing can be in it.")
            continue
        record_id, now = id_for_new_record(stack, path), time.time()
        container = Record(record_id, path, TEMPLATE, "OS::Heat::Stack", State.CURRENT, record_id, container=True)
        name = f"{stack.name}-{name_of(path)}-{record_id[-12:]}"
        made.append(container.but(name=name, made=True, status=Status.COMPLETE, created=now, updated=now))
    return made
