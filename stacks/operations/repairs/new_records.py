"""Ids for the records that a repair adds."""

import uuid

from stacks.models import Stack


def id_for_new_record(stack: Stack, path: str) -> str:
    """Return an id that stays the same until the stack's next operation or repair.

    A repair is worked out once to be shown and again to be made. With random ids the two checksums would never match.
    """
    latest = stack.operations.order_by("-id").values_list("id", flat=True).first()
    return str(uuid.uuid5(uuid.UUID(stack.id), f"{latest}/{path}"))
