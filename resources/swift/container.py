from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlsplit

from resources.contract import (
    Blocker,
    Change,
    Claim,
    Context,
    Done,
    Effect,
    Failure,
    Health,
    Impact,
    InUse,
    NotFound,
    NotYet,
    Observation,
    ResourceType,
    Thing,
    Unreachable,
)
from resources.neutron.properties import known
from resources.rest import SHOW
from resources.schema import Attribute, Boolean, Flaw, Formatted
from resources.swift import headers
from resources.values import Values

SERVICE = "object-store"
TOKEN, COUNT = "x-container-meta-anneal-token", "x-container-object-count"
ACCESS, OWN, ACCOUNT = ("X-Container-Read", "X-Container-Write"), "X-Container-Meta", "X-Account-Meta"
PURGED_AT_ONCE, BLOCKERS_NAMED = 100, 10


class Container(ResourceType):
    """A place for objects. One that is not empty is deleted only with PurgeOnDelete."""

    type_name = "OS::Swift::Container"
    kind, service = "container", SERVICE
    holds_data = True
    properties = {
        "name": Formatted(doc="Its name.", max_length=256),
        "X-Container-Read": headers.HeaderText(doc="Who may read its objects; .r:* is anybody.", updatable=True),
        "X-Container-Write": headers.HeaderText(doc="Who may write them.", updatable=True),
        OWN: headers.Metadata(doc="Its metadata.", updatable=True),
        ACCOUNT: headers.Metadata(doc="Metadata for the whole account. It outlives the container.", updatable=True),
        "PurgeOnDelete": Boolean(doc="Whether its objects are deleted with it.", default=False, updatable=True),
    }
    attributes = {
        "DomainName": Attribute("The host that serves it."),
        "RootURL": Attribute("The URL of its account."),
        "WebsiteURL": Attribute("Its own URL."),
        "ObjectCount": Attribute("How many objects it has.", heat_type="integer", volatile=True),
        "BytesUsed": Attribute("Their size in bytes.", heat_type="integer", volatile=True),
        "HeadContainer": Attribute("Its headers.", heat_type="map", volatile=True),
        "show": SHOW,
    }

    def check(self, written: Values) -> Iterable[Flaw]:
        if known(name := written.get("name")) and ("/" in str(name) or name in (".", "..")):
            yield Flaw(("name",), 'cannot have a slash in it, nor be "." or ".."')

    def claims(self, values: Values) -> Iterable[Claim]:
        if known(values.get("name")):
            yield Claim("container name", values["name"], "name", enforced=False)

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        return ["name"] if "name" in change.names and _name(ctx, change.values) == thing.physical_id else []

    def create_effects(self, ctx: Context, values: Values) -> Iterable[Effect]:
        return _account_effects(ctx, values, {})

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        effects = _account_effects(ctx, change.values, thing.values) if ACCOUNT in change.names else []
        for name in sorted(change.names.intersection(ACCESS)):
            held = headers.grants(_headers(ctx, thing).get(name.lower(), ""))
            if held - headers.grants(change.values.get(name, "")):
                effects.append(Effect(Impact.INTERRUPTS, f"some who have access through {name} lose it"))
        return effects

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        count = int(_headers(ctx, thing)[COUNT]) if thing.values.get("PurgeOnDelete") else 0
        return [Effect(Impact.LOSES_DATA, f"its objects, {count} now, are deleted with it")] if count else []

    def create(self, ctx: Context, values: Values) -> Done | NotYet:
        """Refuse a name that is taken. Swift would accept the PUT, and the stack would later delete that container."""
        name = _name(ctx, values)
        with suppress(NotFound):
            if ctx.cloud.head(SERVICE, _path(name)).get(TOKEN) != ctx.token:
                raise Failure(f'There is already a container "{name}". Choose another name, or give its external_id.')
        ctx.cloud.call(SERVICE, "PUT", _path(name), headers=headers.to_send(_own(values) | {TOKEN: ctx.token}, {}))
        return NotYet("finishing", seconds=0, physical_id=name, data={"token": ctx.token})

    def settle(self, ctx: Context, thing: Thing) -> Done:
        _post(ctx, "", _account(thing.values), {})
        return Done(attributes=self.read(ctx, thing, frozenset()), data={"token": ctx.token})

    def find(self, ctx: Context, values: Values) -> list[str]:
        name = _name(ctx, values)
        try:
            return [name] if ctx.cloud.head(SERVICE, _path(name)).get(TOKEN) == ctx.token else []
        except NotFound:
            return []

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        """Compare only the metadata that the template mentions. The rest belongs to the container's users."""
        recorded, attributes = thing.values, self.read(ctx, thing, frozenset())
        held = dict(attributes["HeadContainer"])
        if recorded.get(ACCOUNT):
            held |= headers.decoded(ctx.cloud.head(SERVICE, ""))
        seen: dict[str, Any] = {}
        for name in recorded.keys() & ACCESS:
            acl = held.get(name.lower(), "")
            seen[name] = recorded[name] if headers.grants(acl) == headers.grants(recorded[name]) else acl
        for name in recorded.keys() & {OWN, ACCOUNT}:
            seen[name] = {key: held.get(headers.name_of(name, key), "") for key in recorded[name]}
        return Observation(Health.HEALTHY, values=seen, attributes=attributes, complete=True)

    def read(self, ctx: Context, thing: Thing, names: frozenset[str]) -> Values:
        held = _headers(ctx, thing)
        shown = {name: text for name, text in held.items() if name.startswith("x-container-") and name != TOKEN}
        root = ctx.cloud.endpoint(SERVICE)
        return {
            "DomainName": urlsplit(root).hostname,
            "RootURL": root,
            "WebsiteURL": root + _path(thing.physical_id),
            "ObjectCount": int(held[COUNT]),
            "BytesUsed": int(held["x-container-bytes-used"]),
            "HeadContainer": shown,
            "show": shown,
        }

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        """Set the headers. New names are noted first, so that going back removes them even if this never ends."""
        _headers(ctx, thing)
        earlier = dict.fromkeys(thing.data.get("noted", ()), "") | _own(thing.values) | _account(thing.values)
        if new := (_own(change.values) | _account(change.values)).keys() - earlier.keys():
            return NotYet("setting headers", seconds=0, data={**thing.data, "noted": sorted({*earlier, *new})})
        of_account = {name: earlier.pop(name) for name in list(earlier) if name.startswith("x-account-")}
        if change.names & {OWN, *ACCESS}:
            _post(ctx, _path(thing.physical_id), _own(change.values), earlier)
        if ACCOUNT in change.names:
            _post(ctx, "", _account(change.values), of_account)
        data = {name: value for name, value in thing.data.items() if name != "noted"}
        return Done(attributes=self.read(ctx, thing, frozenset()), data=data)

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        _headers(ctx, thing)
        name, purge = thing.physical_id, thing.values.get("PurgeOnDelete")
        if purge and (objects := _objects(ctx, name, PURGED_AT_ONCE)):
            deleted = [_delete_object(ctx, name, each) for each in objects]
            return NotYet("deleting its objects", seconds=0 if any(deleted) else None)  # a listing may lag
        try:
            ctx.cloud.call(SERVICE, "DELETE", _path(name))
        except InUse:
            if purge:
                return NotYet("waiting for Swift to see that it is empty")
            raise InUse(f'The container "{name}" is not empty. Empty it, or set PurgeOnDelete.', status=409) from None
        return Done()

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        objects = [] if thing.values.get("PurgeOnDelete") else _objects(ctx, thing.physical_id, BLOCKERS_NAMED)
        return [Blocker("object", f"{thing.physical_id}/{n}", n, relation="is in this container") for n in objects]


def _name(ctx: Context, values: Values) -> str:
    return values.get("name") or ctx.name.replace("/", "-")


def _path(*names: str) -> str:
    if {".", ".."} & set(names):  # HTTP would read it as the container or the account itself
        raise Failure(f'"{"/".join(names)}" cannot be named in a URL. Delete it by other means.')
    return "".join(f"/{quote(name, safe='')}" for name in names)


def _headers(ctx: Context, thing: Thing) -> dict[str, str]:
    """Return the container's headers. One of the same name without our token is another's, so ours is missing."""
    held = headers.decoded(ctx.cloud.head(SERVICE, _path(thing.physical_id)))
    if COUNT not in held:
        raise Unreachable(f'The answer about the container "{thing.physical_id}" is not a container\'s.')
    if "token" in thing.data and held.get(TOKEN) != thing.data["token"]:
        raise NotFound(f'The container "{thing.physical_id}" is not the one that was made.', status=404)
    return held


def _own(values: Values) -> dict[str, str]:
    access = {name.lower(): values[name] for name in ACCESS if name in values}
    return access | headers.of_metadata(OWN, values.get(OWN, {}))


def _account(values: Values) -> dict[str, str]:
    return headers.of_metadata(ACCOUNT, values.get(ACCOUNT, {}))


def _account_effects(ctx: Context, values: Values, earlier: Values) -> list[Effect]:
    """Return the effects on account metadata that something else has set, such as a key for temporary URLs."""
    if not (isinstance(values.get(ACCOUNT), dict) and values[ACCOUNT]):
        return []
    held, own = headers.decoded(ctx.cloud.head(SERVICE, "")), _account(earlier)
    overwritten = [name for name, text in _account(values).items() if held.get(name) not in (None, text, own.get(name))]
    return [Effect(Impact.REACHES, f"it overwrites the account's {name}") for name in overwritten]


def _post(ctx: Context, path: str, wanted: Values, earlier: Values) -> None:
    if sent := headers.to_send(wanted, earlier):
        ctx.cloud.call(SERVICE, "POST", path, headers=sent)


def _objects(ctx: Context, container: str, most: int) -> list[str]:
    rows = ctx.cloud.call(SERVICE, "GET", _path(container), params={"format": "json", "limit": most})
    return [row["name"] for row in rows or ()]


def _delete_object(ctx: Context, container: str, name: str) -> bool:
    try:
        ctx.cloud.call(SERVICE, "DELETE", _path(container, name))
    except NotFound:
        return False
    return True
