"""Wait conditions whose guests signal to Swift, and so need not reach Anneal."""

import hashlib
import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any
from urllib.parse import unquote

from resources.contract import (
    Change,
    CloudError,
    Context,
    Done,
    Effect,
    Failure,
    Health,
    Impact,
    InUse,
    LeftBehind,
    NotFound,
    NotYet,
    Observation,
    ResourceType,
    Thing,
)
from resources.heat.waiting import condition
from resources.heat.waiting.handles import ENDPOINT, Handle
from resources.heat.waiting.signals import FAILURE, SUCCESS, Signals
from resources.schema import Attribute, Integer, Text, quoted
from resources.swift.container import SERVICE, TOKEN, Container
from resources.swift.temporary_urls import path_of, temporary_url
from resources.values import Values, secret

KEY, VERSIONS = "x-container-meta-temp-url-key", "x-versions-location"
OBJECT = "signal"
LARGEST = 2**20  # bytes in one signal
AT_ONCE, POLL_SECONDS = 100, 5.0
_TIME = re.compile(r"[0-9]+\.[0-9]+(_[0-9a-f]+)?")
_HEATS_PLACEHOLDER = hashlib.md5(b"in progress", usedforsecurity=False).hexdigest()


class SwiftSignalHandle(Handle):
    """A temporary URL in a Swift container of its own, to which guests PUT signals. Its reference is that URL."""

    type_name = "OS::Heat::SwiftSignalHandle"
    kind, service = "container", SERVICE
    tidies_without_id = True  # its inbox outlives a container that is missing
    attributes = {
        "endpoint": ENDPOINT,
        "curl_cli": Attribute("A command that signals success. Add --data-binary to say more.", secret=True),
        "token": Attribute("Empty. The URL is all that a guest needs."),
    }

    def reference(self, thing: Thing) -> Any:
        return thing.attributes.get("endpoint")

    def create(self, ctx: Context, values: Values) -> Done:
        """Make the container. It keeps each earlier signal as a version of one object, where Swift allows that."""
        name = f"anneal-signals-{ctx.token}"
        headers = {TOKEN: ctx.token, KEY: secrets.token_hex(32)}
        try:
            ctx.cloud.call(SERVICE, "PUT", path_of(name), headers=headers | {VERSIONS: name})
        except CloudError as error:
            if error.status != 412:
                raise
            ctx.cloud.call(SERVICE, "PUT", path_of(name), headers=headers)
        return self.settle(ctx, Thing(name, values))

    def settle(self, ctx: Context, thing: Thing) -> Done:
        return Done(thing.physical_id, self._addressed(ctx, thing).attributes)

    def find(self, ctx: Context, values: Values) -> list[str]:
        return Container().find(ctx, {"name": f"anneal-signals-{ctx.token}"})

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        container, _ = _place(ctx, thing)
        held, attributes = ctx.cloud.head(SERVICE, path_of(container)), self._addressed(ctx, thing).attributes
        if container == thing.physical_id and _url(ctx, container, held.get(KEY, "")) != attributes["endpoint"]:
            return Observation(Health.BROKEN, "its container's key has changed, so Swift refuses its URL")
        return Observation(Health.HEALTHY, attributes=attributes, complete=True)

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        return [Effect(Impact.LOSES_DATA, "any signals that Swift keeps for it are deleted")]

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        """Delete its signals, and then the container. One that Heat made is shared, and goes with its last handle."""
        if url := self.reference(thing):
            Signals(ctx.store, url).close()
        if not thing.physical_id:
            return Done()
        container, name = _place(ctx, thing)
        if kept := _versions(ctx, container, name)[:AT_ONCE]:
            for row in kept:
                with suppress(NotFound):
                    ctx.cloud.call(SERVICE, "DELETE", path_of(container, row["name"]))
            return NotYet("deleting its signals", seconds=0 if len(kept) == AT_ONCE else None)
        try:
            ctx.cloud.call(SERVICE, "DELETE", path_of(container))
        except InUse:
            if _versions(ctx, container, name):
                return NotYet("deleting its signals")
            if container == thing.physical_id:
                raise LeftBehind("Its container has objects that are not signals.") from None
        return Done()

    def _addressed(self, ctx: Context, thing: Thing) -> Thing:
        if thing.attributes.get("endpoint"):
            return thing
        url = _url(ctx, thing.physical_id, ctx.cloud.head(SERVICE, path_of(thing.physical_id)).get(KEY, ""))
        attributes = {"endpoint": secret(url), "curl_cli": secret(f"curl -i -X PUT '{url}'"), "token": ""}
        return replace(thing, attributes=attributes)


class SwiftSignal(condition.WaitCondition):
    """Waits until its SwiftSignalHandle has received enough signals of success. One signal of failure fails it."""

    type_name = "OS::Heat::SwiftSignal"
    service = SERVICE
    properties = {
        "handle": Text(doc="The handle's URL.", required=True),
        "timeout": replace(condition.TIMEOUT, updatable=True),
        "count": Integer(
            doc="How many signals of success to wait for.", default=1, minimum=1, maximum=1000, updatable=True
        ),
    }

    attributes = {
        "data": Attribute("JSON text with each signal's data, by its id, when the wait ended.", from_guest=True)
    }

    already_so = ResourceType.already_so  # its timeout is updatable, so only another handle replaces it

    def read(self, ctx: Context, thing: Thing, names: frozenset[str]) -> Values:
        return {}

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        return super().update(ctx, thing, change) if "count" in change.names else Done()

    def _wait(self, ctx: Context, values: Values) -> Done | NotYet:
        """Copy Swift's new signals to the handle's inbox, and judge them as any wait condition does."""
        container, name = _place_in(ctx, values["handle"])
        inbox = Signals(ctx.store, values["handle"])
        try:
            rows = {_moment(row, name): row for row in _versions(ctx, container, name)}
        except NotFound:
            raise Failure(f'The container "{container}" of its handle is gone.') from None
        if not inbox.is_open():
            inbox.open()
        copied = inbox.sources()
        new = [(moment, row) for moment, row in sorted(rows.items()) if moment not in copied]
        for moment, row in new[:AT_ONCE]:
            if row["hash"] != _HEATS_PLACEHOLDER and (signal := _read(ctx, container, row)) is not None:
                inbox.add({**signal, "source": moment})
        if len(new) > AT_ONCE:
            return NotYet("reading signals", seconds=0)
        try:
            answer = super()._wait(ctx, values)
        except Failure as error:
            if values["count"] == 1 or VERSIONS in ctx.cloud.head(SERVICE, path_of(container)):
                raise
            raise Failure(
                f"{error}. This Swift keeps no versions, so one signal may have overwritten another"
            ) from None
        if isinstance(answer, Done):
            return answer
        return replace(answer, seconds=min(answer.seconds or 0, POLL_SECONDS, (ctx.now - ctx.started) / 5 + 0.2))


def _url(ctx: Context, container: str, key: str) -> str:
    """Return the temporary URL that lets anybody PUT the container's one object."""
    return temporary_url(ctx.cloud, "PUT", path_of(container, OBJECT), key)


def _place(ctx: Context, thing: Thing) -> tuple[str, str]:
    """Return the container and the object of a handle. One that Heat made has its own place, which its URL tells."""
    url = thing.attributes.get("endpoint")
    return _place_in(ctx, url) if url else (thing.physical_id, OBJECT)


def _place_in(ctx: Context, url: str) -> tuple[str, str]:
    """Return the container and the object that a handle's URL names. The URL itself is never called."""
    found = re.fullmatch(r"https?://[^?]*/([^/?]+)/([^/?]+)/([^/?]+)\?.*temp_url_sig=.+", url)
    if not found or ctx.cloud.endpoint(SERVICE).rpartition("/")[2] not in (found[1], "v1"):
        raise Failure(f"{quoted(url)} is not the URL of a SwiftSignalHandle in this project")
    return unquote(found[2]), unquote(found[3])


def _versions(ctx: Context, container: str, name: str) -> list[Values]:
    """List an object's earlier versions, and then the object. Swift names those by its length, name and time."""
    prefix = f"{len(name):03x}{name}/"
    earlier = [row for row in _listed(ctx, container, prefix) if _TIME.fullmatch(row["name"].removeprefix(prefix))]
    return [*earlier, *(row for row in _listed(ctx, container, name) if row["name"] == name)]


def _listed(ctx: Context, container: str, prefix: str) -> list[Values]:
    return ctx.cloud.call(SERVICE, "GET", path_of(container), params={"format": "json", "prefix": prefix}) or []


def _moment(row: Values, name: str) -> int:
    """Return when a signal came, in tens of microseconds. That stays the same once it is an earlier version."""
    if row["name"] != name:
        return int(Decimal(row["name"].rpartition("/")[2].partition("_")[0]) * 100_000)
    when = datetime.fromisoformat(row["last_modified"]).replace(tzinfo=UTC)
    return int(when.replace(microsecond=0).timestamp()) * 100_000 + when.microsecond // 10


def _read(ctx: Context, container: str, row: Values) -> Values | None:
    """Return a listed signal, or None if it has just been overwritten. One that makes no sense is a failure."""
    if row["bytes"] > LARGEST:
        return {"status": FAILURE, "reason": f"a signal is larger than the limit of {LARGEST:,} bytes"}
    if not row["bytes"]:
        return {}
    try:
        sent = ctx.cloud.call(SERVICE, "GET", path_of(container, row["name"]), headers={"If-Match": row["hash"]})
    except CloudError as error:
        if error.status in (404, 412):
            return None
        raise
    if not isinstance(sent, dict):
        return {"status": FAILURE, "reason": "a signal is not a JSON object"}
    if sent.get("status", SUCCESS) not in (SUCCESS, FAILURE):
        return {"status": FAILURE, "reason": f"a signal has the unknown status {quoted(sent['status'])}"}
    return {name: sent[name] for name in Handle.fields if name in sent}
