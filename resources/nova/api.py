"""The calls and states that every type with a server shares."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, TypeVar

from resources.contract import CloudError, Context, Done, NotFound, NotYet
from resources.neutron.api import path as path
from resources.values import Values

SHOWS_TAGS = "2.26"  # and, unlike later microversions, the id of the flavor
STUCK_AFTER = 600.0  # seconds in a state that should pass quickly
RACES = 5  # how often a call is sent again after a volume changed its status between the look and the call

_Answer = TypeVar("_Answer")
_GONE = ("DELETED", "SOFT_DELETED")


def waiting(ctx: Context, reason: str, *, at_once: bool = False, data: Values | None = None, **noted: Any) -> NotYet:
    """A `NotYet` that adds `noted` to the progress so far."""
    return NotYet(reason, seconds=0 if at_once else None, data=data, progress={**ctx.progress, **noted})


def show(ctx: Context, service: str, kind: str, thing_id: str, microversion: str | None = None) -> Values:
    """Return a server, a flavor or a volume. To the id "detail" the services answer with a list, and not with 404."""
    if thing_id == "detail":
        raise NotFound(f"There is no {kind} with the id {thing_id}.")
    row: Values = ctx.cloud.call(service, "GET", path(f"{kind}s", thing_id), microversion=microversion)[kind]
    return row


def server_row(ctx: Context, server_id: str) -> Values:
    return show(ctx, "compute", "server", server_id, SHOWS_TAGS)


def get_server(ctx: Context, server_id: str) -> Values:
    return alive(server_row(ctx, server_id))


def alive(server: Values) -> Values:
    """A server that is being deleted counts as not found."""
    if server["status"] in _GONE or task(server) in ("deleting", "soft-deleting"):
        raise NotFound(f"Server {server['id']} is being deleted.", status=404)
    return server


def act(ctx: Context, server_id: str, action: str, body: Values | None = None, microversion: str | None = None) -> Any:
    url = path("servers", server_id, "action")
    return ctx.cloud.call("compute", "POST", url, {action: body}, microversion=microversion)


def task(server: Values) -> str:
    return server.get("OS-EXT-STS:task_state") or ""


def fault(server: Values) -> str:
    words = (server.get("fault") or {}).get("message")
    return f"Nova has the server in ERROR: {words}" if words else "Nova has the server in ERROR."


def with_begun(answer: Done | NotYet, key: str) -> Done | NotYet:
    """Gives the id of what is still being saved as data, so that it goes with a snapshot that never completes."""
    if isinstance(answer, NotYet) and (begun := (answer.progress or {}).get(key)):
        return replace(answer, data={key: begun})
    return answer


def busy(ctx: Context, server: Values) -> NotYet | None:
    if task(server) or server["status"] == "BUILD":
        return waiting(ctx, f"the server is busy ({task(server) or 'building'})")
    return None


@contextmanager
def refusing(*statuses: int) -> Iterator[None]:
    """Ignores the given refusals."""
    try:
        yield
    except CloudError as error:
        if error.status not in statuses:
            raise


def in_turn(ctx: Context, step: Callable[[], _Answer]) -> _Answer | NotYet:
    """Run a step, and wait instead if it is refused because other work on the server or a volume got there first."""
    try:
        return step()
    except CloudError as error:
        words, races = str(error), ctx.progress.get("races", 0)
        if error.status == 409 and ("task_state" in words or "vm_state building" in words):
            return waiting(ctx, "the server is busy")
        if error.status == 400 and "status must be" in words and races < RACES:
            return waiting(ctx, "a volume is busy", races=races + 1)
        raise


def age(ctx: Context, timestamp: str) -> float:
    """Return the seconds since a time that Nova, Cinder or Glance gave."""
    return ctx.now - datetime.fromisoformat(timestamp).replace(tzinfo=UTC).timestamp()


def made_since(ctx: Context, row: Values) -> bool:
    """Whether an image or a backup dates from this action. Clouds count whole seconds."""
    return age(ctx, row["created_at"]) <= ctx.now - ctx.started + 1
