"""What a load balancer and its parts have in common: Octavia changes one of them at a time."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, ClassVar

from resources.asynchronous import AsynchronousObject
from resources.contract import (
    Blocker,
    Change,
    CloudError,
    Context,
    Done,
    Effect,
    Failure,
    InUse,
    NotFound,
    NotYet,
    Thing,
)
from resources.rest import going_along
from resources.schema import Boolean, Integer, Reference, Text
from resources.values import Values

SERVICE = "load-balancer"
NAME = Text(doc="Its name.", max_length=255, updatable=True)
DESCRIPTION = Text(doc="What it is for.", max_length=255, updatable=True)
ADMIN_STATE_UP = Boolean(doc="Whether it is switched on.", default=True, updatable=True)
PROTOCOLS = ("TCP", "HTTP", "HTTPS", "TERMINATED_HTTPS", "PROXY", "UDP")
PROJECT = Reference("project", doc="The project that owns it, which must be that of its load balancer.")

# Octavia has no error types, and answers 409 for duplicates too.
_LOCKED = re.compile(
    r"(?:(?P<part>Pool|L7Policy) )?(?P<id>[0-9a-f-]{36}) is immutable"
    r"|Invalid state \w+ of loadbalancer resource (?P<balancer>[0-9a-f-]{36})"
)
_TAG = "anneal:"
_PARTS = {  # kind: the key in its row, and the kind, of each list of its parts
    "loadbalancer": {"listeners": "listener", "pools": "pool"},
    "listener": {"l7policies": "l7policy"},
    "l7policy": {"rules": "l7rule"},
    "pool": {"members": "member"},
}


def port_number(doc: str, **options: Any) -> Integer:
    return Integer(doc=doc, minimum=1, maximum=65535, **options)


def fetch(ctx: Context, singular: str, physical_id: str) -> Values:
    plural = "l7policies" if singular == "l7policy" else f"{singular}s"
    row: Values = ctx.cloud.call(SERVICE, "GET", f"/lbaas/{plural}/{physical_id}")[singular]
    return row


def parts(kind: str, rows: Iterable[Values], relation: str) -> list[Blocker]:
    return [Blocker(kind, row["id"], row.get("name", ""), relation=relation) for row in rows]


def cascade(ctx: Context, kind: str, row: Values) -> list[Effect]:
    """Return the effects on all that Octavia deletes with a thing, at any depth, whoever made it."""
    monitors = [{"id": row["healthmonitor_id"]}] if row.get("healthmonitor_id") else []
    effects = going_along("healthmonitor", monitors, "health monitor")
    for key, part in _PARTS.get(kind, {}).items():
        effects += going_along(part, row[key])
        for each in row[key] if part in _PARTS else ():
            with suppress(NotFound):
                effects += cascade(ctx, part, fetch(ctx, part, each["id"]))
    return effects


def is_duplicate(error: Failure) -> bool:
    return isinstance(error, CloudError) and error.status == 409


def in_turn(ctx: Context, action: Callable[[], Done | NotYet]) -> Done | NotYet:
    """Run the action, or wait if the load balancer is busy. Fails if what refuses is in ERROR, which lasts."""
    try:
        return action()
    except CloudError as error:
        if error.status != 409 or not (locked := _LOCKED.search(str(error))):
            raise
    part, whose = (locked["part"] or "").lower(), locked["id"] or locked["balancer"]
    with suppress(NotFound):  # only the next attempt can tell what became of the thing itself
        if fetch(ctx, part or "loadbalancer", whose)["provisioning_status"] == "ERROR":
            advice = "Mark it unhealthy to have it replaced" + ("." if part else ", or ask an admin to fail it over.")
            noun = part or "load balancer"
            raise InUse(f"The {noun} {whose} is in ERROR, so Octavia changes no part of it. {advice}")
    return NotYet("the load balancer is busy with another change")


class OctaviaObject(AsynchronousObject):
    """Where there is no description, the token travels in a tag."""

    service = SERVICE
    status_field = "provisioning_status"
    part_of: ClassVar[str] = ""  # the property that names what it belongs to, and takes its project from
    interrupting: ClassVar[Mapping[str, str]] = {"admin_state_up": "it is switched off"}

    def building(self, row: Values) -> bool:
        return bool(row[self.status_field] == "PENDING_CREATE")

    def deleting(self, row: Values) -> bool:
        return bool(row[self.status_field] == "PENDING_DELETE")

    def satisfies(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        if name == "tenant_id" and name not in values:
            return bool(self.part_of or row["project_id"] == ctx.cloud.tenant)
        parents = {f"{kind}_id": each["id"] for kind in ("loadbalancer", "pool") for each in row.get(f"{kind}s", ())}
        return super().satisfies(ctx, {**parents, **_untagged(row)}, name, values)

    def unmarked_twin(self, ctx: Context, rows: Iterable[Values], values: Values) -> Values | None:
        """Return the first of the rows that is sound, carries no token, and has every value that is given."""
        names = values.keys() - self.unsent
        free = [row for row in rows if _untagged(row)["tags"] == row["tags"] and not self.problem(row)]
        return next((row for row in free if all(self.satisfies(ctx, row, name, values) for name in names)), None)

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        if self.part_of and "tenant_id" in values:
            owner = fetch(ctx, self.part_of, values[self.part_of])["project_id"]
            if owner != values["tenant_id"]:
                raise Failure(f"tenant_id must be {owner}, the project of its load balancer")
        create = super().create
        return in_turn(ctx, lambda: create(ctx, values))

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        settle = super().settle
        return in_turn(ctx, lambda: settle(ctx, thing))

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        update = super().update
        return in_turn(ctx, lambda: update(ctx, thing, change))

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        delete = super().delete
        return in_turn(ctx, lambda: delete(ctx, thing))

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        return cascade(ctx, self.kind, self.get(ctx, thing)) if self.kind in _PARTS else []

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        """Return its users; or its load balancer, pool or policy if that is in ERROR, as it then goes only so."""
        try:
            parent = fetch(ctx, self.part_of, thing.values[self.part_of]) if self.part_of else self.get(ctx, thing)
            row = parent
            if "listener_id" in row:
                row = fetch(ctx, "listener", row["listener_id"])
            if "loadbalancers" in row:
                row = fetch(ctx, "loadbalancer", row["loadbalancers"][0]["id"])
            if self.problem(row):
                return parts("loadbalancer", [row], "is in ERROR")
            if self.part_of and self.problem(parent):
                return parts(self.part_of, [parent], "is in ERROR")
            return self.users(ctx, thing)
        except NotFound:
            return []  # the whole has gone meanwhile

    def users(self, ctx: Context, thing: Thing) -> list[Blocker]:
        """Return what must go before it, on a sound load balancer."""
        return []

    def create_body(self, ctx: Context, values: Values) -> dict[str, Any]:
        body = super().create_body(ctx, values)
        return body if self.described else body | {"tags": [*body.get("tags", ()), _TAG + ctx.token]}

    def update_body(self, ctx: Context, thing: Thing, change: Change) -> dict[str, Any]:
        """Keep the token among new tags. Without it, another resource could take the thing over as nobody's."""
        body = super().update_body(ctx, thing, change)
        return body if self.described or "tags" not in body else body | {"tags": [*body["tags"], _TAG + ctx.token]}

    def find(self, ctx: Context, values: Values) -> list[str]:
        if self.described:
            return super().find(ctx, values)
        tag = _TAG + ctx.token
        return [row["id"] for row in self.listed(ctx, values, tags=tag) if tag in row["tags"]]

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        return super().seen(_untagged(row), recorded)

    def exposed(self, ctx: Context, row: Values) -> dict[str, Any]:
        return super().exposed(ctx, _untagged(row))


def _untagged(row: Values) -> Values:
    return {**row, "tags": [tag for tag in row.get("tags", ()) if not tag.startswith(_TAG)]}
