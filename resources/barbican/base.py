"""What Barbican's objects share. The id of each is a whole URL, of which only the last part is ever called."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar

from resources.cloud.refusals import NO_SUCH_ROUTE
from resources.contract import CloudError, Context, Done, Effect, Failure, Health, Impact, NotYet, Observation, Thing
from resources.nova import api
from resources.nova.unmarked import Unmarked
from resources.schema import Attribute, Formatted, Integer, Text
from resources.values import Values

SERVICE = "key-manager"
TEXT, BYTES = "text/plain", "application/octet-stream"
STATUS = Attribute("Its status.")


@dataclass(frozen=True, kw_only=True)
class Time(Formatted):
    what = "a time such as 2030-12-31T23:59:00Z"

    def parse(self, text: str) -> str:
        datetime.fromisoformat(text)
        return text


NAME = Text(doc="Its name. By default one is made up.", max_length=255)
ABOUT_A_KEY = {
    "name": NAME,
    "expiration": Time(doc="When Barbican stops giving the secret out, in ISO 8601."),
    "algorithm": Text(doc="The algorithm that it is for, such as aes."),
    "bit_length": Integer(doc="Its length, in bits.", minimum=0),
    "mode": Text(doc="The algorithm's mode, such as cbc."),
}


def uuid_of(ref: str) -> str:
    return ref.rpartition("/")[2]


def call(ctx: Context, method: str, kind: str, ref: str = "", body: Values | None = None) -> Any:
    """Call the collection of a kind, or one thing in it."""
    return ctx.cloud.call(SERVICE, method, _path(ctx, kind, *filter(None, [uuid_of(ref) or ref])), body)


def rows(ctx: Context, kind: str, **filters: str) -> list[dict[str, Any]]:
    return ctx.cloud.rows(SERVICE, _path(ctx, kind), f"{kind}s", {"limit": 100, **filters})


def payload_of(ctx: Context, secret: Values) -> bytes | None:
    if not (media := secret.get("content_types", {}).get("default")):
        return None
    path = _path(ctx, "secret", uuid_of(secret["secret_ref"]), "payload")
    return ctx.cloud.download(SERVICE, path, TEXT if media.startswith(TEXT) else BYTES)


def as_text(payload: bytes | None) -> str | None:
    """Return a payload as an attribute has it: as it is if it is UTF-8, and else in base64."""
    try:
        return None if payload is None else payload.decode()
    except UnicodeDecodeError:
        return base64.b64encode(payload or b"").decode()


def containers_with(ctx: Context, secret: str) -> list[Values]:
    return [row for row in rows(ctx, "container") if uuid_of(secret) in map(uuid_of, secrets_in(row).values())]


def secrets_in(container: Values) -> dict[str, str]:
    return {entry["name"]: entry["secret_ref"] for entry in container["secret_refs"]}


def consumers_of(ctx: Context, kind: str, ref: str) -> list[Values]:
    """Return those who have registered as users of a secret or a container, as Glance and Octavia do."""
    if kind == "container":
        return list(call(ctx, "GET", kind, ref)["consumers"])
    try:
        return list(ctx.cloud.rows(SERVICE, _path(ctx, kind, uuid_of(ref), "consumers"), "consumers"))
    except CloudError as error:
        if error.kind != NO_SUCH_ROUTE and error.status not in (403, 405):  # an older Barbican keeps none for secrets
            raise
        return []


def on_consumers(ctx: Context, kind: str, ref: str) -> Iterator[Effect]:
    for user in consumers_of(ctx, kind, ref):
        who = user.get("URL") or f"{user.get('resource_type')} {user.get('resource_id')}"
        yield Effect(Impact.INTERRUPTS, f"it is used by {who}")


def _path(ctx: Context, kind: str, *segments: str) -> str:
    """Catalogs give Barbican's address with or without its version."""
    return ("" if ctx.cloud.endpoint(SERVICE).endswith("/v1") else "/v1") + api.path(f"{kind}s", *segments)


class BarbicanObject(Unmarked):
    """Nothing about one can be changed, so every change replaces it."""

    service = SERVICE
    collection: ClassVar[str]  # "secret", "container" or "order"

    def body(self, ctx: Context, values: Values) -> Values:
        raise NotImplementedError

    def exposed(self, row: Values) -> Values:
        return {name: row.get(name) for name, declared in self.attributes.items() if not declared.secret} | {
            "show": row
        }

    def get(self, ctx: Context, thing: Thing) -> Values:
        row: Values = call(ctx, "GET", self.collection, thing.physical_id)
        return row

    def namesakes(self, ctx: Context, values: Values) -> list[str]:
        name = values.get("name") or ctx.name
        found = rows(ctx, self.collection, name=name.replace("\\", "_"))  # the filter is a pattern of SQL's
        return [row[f"{self.collection}_ref"] for row in found if row["name"] == name]

    def make(self, ctx: Context, values: Values) -> str:
        return str(call(ctx, "POST", self.collection, body=self.body(ctx, values))[f"{self.collection}_ref"])

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        seen = self.observe(ctx, thing)
        if seen.problem:
            raise Failure(seen.problem)
        return NotYet("Barbican is working on it") if seen.building else Done(attributes=seen.attributes)

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        row = self.get(ctx, thing)
        problem = self.problem(ctx, row, thing.values)
        health, building = Health.BROKEN if problem else Health.HEALTHY, row["status"] == "PENDING"
        return Observation(health, problem, {}, self.exposed(row), complete=not problem, building=building)

    def problem(self, ctx: Context, row: Values, recorded: Values) -> str:
        """Return why it is broken, or nothing."""
        return f"Barbican has it in ERROR. {row.get('error_reason', '')}".strip() if row["status"] == "ERROR" else ""

    def remove(self, ctx: Context, thing: Thing) -> None:
        call(ctx, "DELETE", self.collection, thing.physical_id)

    def reference(self, thing: Thing) -> Any:
        """One that was named by its UUID alone is referred to by its URL all the same."""
        return thing.attributes.get("show", {}).get(f"{self.collection}_ref", thing.physical_id)
