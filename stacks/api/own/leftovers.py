"""Things that exist in the cloud and that no stack owns any longer."""

from typing import Any

from resources.schema import Integer, ListOf, Map, Text
from stacks.api.calls import Call, endpoint, number
from stacks.api.fields import Words
from stacks.api.own.answers import texts
from stacks.api.times import stamp
from stacks.models import Role
from stacks.operations.leftovers import delete_leftover, forget_leftover, leftover_of, preview_leftover

REASON = {"reason": Words(doc="Why, for the audit log.", required=True, max_length=4000)}
COLUMNS = {
    "id": Integer(),
    **texts(stack_id="The stack that let go of it.", stack_name="That stack's name.", path="Its path there."),
    **texts(implementation="Its type.", physical_id="Its id.", why="How it was left.", status="How its delete goes."),
}


@endpoint(Role.VIEWER, gives={"leftovers": ListOf(Map(COLUMNS | texts(creation_time="When it was left.")))})
def index(call: Call) -> Any:
    """Lists what stacks have let go of without deleting it."""
    rows = call.actor.project.leftovers.order_by("-id").values_list("created_at", *COLUMNS)
    return {"leftovers": [dict(zip(COLUMNS, row, strict=True)) | {"creation_time": stamp(at)} for at, *row in rows]}


@endpoint(Role.ADMIN, gives={"health": Text(doc="How it is now."), "blockers": ListOf(Text(), doc="In the way.")})
def preview(call: Call, leftover: str) -> Any:
    """Looks in the cloud whether a leftover still exists, and what would be in the way of deleting it."""
    health, blockers = preview_leftover(call.actor, leftover_of(call.actor, number(leftover)))
    return {"health": health, "blockers": [f"{b.kind} {b.name or b.id} {b.relation}" for b in blockers]}


@endpoint(Role.ADMIN, body=REASON, strict=True, status=202)
def delete(call: Call, leftover: str) -> None:
    """Deletes a leftover from the cloud. It leaves the list once it is gone."""
    delete_leftover(call.actor, leftover_of(call.actor, number(leftover)), call.body["reason"])


@endpoint(Role.ADMIN, body=REASON, strict=True, status=204)
def forget(call: Call, leftover: str) -> None:
    """Takes a leftover off the list. It stays in the cloud."""
    forget_leftover(call.actor, leftover_of(call.actor, number(leftover)), call.body["reason"])
