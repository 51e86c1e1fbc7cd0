"""The Swift object that `deployment_swift_data` names: a copy of what a server's agent would poll Anneal for.

Two notes are kept in the store. One, under the object's name, has its URL, which is needed before the server
exists, and then the server that holds it. The other, under the server's id, tells its deployments where to write
and what goes around them.
"""

import hashlib
import json
import secrets
from collections.abc import Iterator
from contextlib import suppress

from resources.contract import Blocker, Claim, Cloud, Context, Effect, Failure, Impact, InUse, NotFound, Store
from resources.heat.software.polling import deployments_for
from resources.schema import Flaw, quoted
from resources.swift.container import SERVICE
from resources.swift.temporary_urls import path_of, temporary_url
from resources.values import Values, has_unknown, secret

PROPERTY, CLAIM = "deployment_swift_data", "Swift object"
KEYS = ("x-account-meta-temp-url-key", "x-account-meta-temp-url-key-2")
OURS = "x-container-meta-anneal-deployments"  # marks a container that was made for such objects
NEW_KEY = "swift-copy-key"  # a box in which servers that are made together agree on the account's first key
LARGEST_READ = 2**24


def check(written: Values) -> Iterator[Flaw]:
    place, transport = written.get(PROPERTY), written.get("software_config_transport")
    if not place or has_unknown([place, transport]):
        return
    if transport != "POLL_TEMP_URL":
        yield Flaw((PROPERTY,), "needs software_config_transport: POLL_TEMP_URL")
    if "/" in place.get("container", ""):
        yield Flaw((PROPERTY, "container"), "cannot have a slash in it")
    for part, name in place.items():
        if {".", ".."} & set(name.split("/")):
            yield Flaw((PROPERTY, part), 'cannot be "." or "..", nor have either between slashes')


def claims(values: Values) -> Iterator[Claim]:
    """A replacement takes the object from its original, whose delete then leaves it alone."""
    if (place := values.get(PROPERTY)) and not has_unknown(place) and place.keys() >= {"container", "object"}:
        yield Claim(CLAIM, f"{place['container']}/{place['object']}", PROPERTY, releasable=True, enforced=False)


def hold_on(values: Values, blocker: Blocker) -> Claim | None:
    """Return the claim on the object, if that is what keeps its container from being deleted."""
    return next((claim for claim in claims(values) if claim.key == blocker.id), None)


def update_effects(old: Values, new: Values) -> Iterator[Effect]:
    if old.get(PROPERTY) and old[PROPERTY] != new.get(PROPERTY):
        detail = "the Swift object that its agent polls is deleted, so give the agent the new os_collect_config"
        yield Effect(Impact.INTERRUPTS, detail)


def url(ctx: Context, values: Values) -> str:
    """Return the URL of the object, or "" if the server has none. Uses only the store."""
    return _note(ctx.store, _url_box(_place(ctx, values))).get("url", "") if values.get(PROPERTY) else ""


def prepare(ctx: Context, values: Values) -> None:
    """Give the server its `url`, if it wants one. Refuses an object that holds anything but deployments."""
    if not values.get(PROPERTY):
        return
    path, known = path_of(*_place(ctx, values)), url(ctx, values)
    _require_free(ctx.cloud, *_place(ctx, values))
    valid = [temporary_url(ctx.cloud, "GET", path, key) for key in _keys(ctx.cloud) or _first_key(ctx)]
    if known not in valid:
        box = _url_box(_place(ctx, values))
        _keep(ctx.store, box, {**_note(ctx.store, box), "url": secret(valid[0])})


def write(ctx: Context, server_id: str, values: Values, around: Values) -> None:
    """Write the object where the values say, and delete one that is elsewhere. `around` is all but the deployments."""
    place = _place(ctx, values) if values.get(PROPERTY) else None
    if (note := _note(ctx.store, _box(server_id))) and note["place"] != place:
        remove(ctx, server_id)
    if place:
        _keep(ctx.store, _url_box(place), {"url": url(ctx, values), "server": server_id})
        _keep(ctx.store, _box(server_id), {"place": place, "around": around})
        publish(ctx.cloud, ctx.store, server_id)


def is_copied(store: Store, server_id: str) -> bool:
    return bool(_held(store, server_id))


def publish(cloud: Cloud, store: Store, server_id: str) -> None:
    """Bring a server's object up to date, if it has one.

    Several deployments may write at once. Each looks again after its write, so the last one leaves the newest text.
    """
    written = None
    while (note := _held(store, server_id)) and (wanted := _document(store, server_id, note)) != written:
        if written or not _holds(cloud, note["place"], wanted):
            _put(cloud, note["place"], wanted)
        written = wanted


def seen(ctx: Context, server_id: str, values: Values, around: Values) -> Values:
    """Return the property as observed. It is empty if the object is missing or stale, or its URL no longer works."""
    place, note = _place(ctx, values), _held(ctx.store, server_id)
    valid = (temporary_url(ctx.cloud, "GET", path_of(*place), key) for key in _keys(ctx.cloud))
    sound = note == {"place": place, "around": around} and url(ctx, values) in valid
    return {
        PROPERTY: values[PROPERTY] if sound and _holds(ctx.cloud, place, _document(ctx.store, server_id, note)) else {}
    }


def remove(ctx: Context, server_id: str) -> None:
    """Delete the object, and a container that was made for such objects once it is empty."""
    if not (note := _note(ctx.store, _box(server_id))):
        return
    if _held(ctx.store, server_id):
        with suppress(NotFound):
            ctx.cloud.call(SERVICE, "DELETE", path_of(*note["place"]))
        with suppress(NotFound, InUse):
            if OURS in ctx.cloud.head(SERVICE, container := path_of(note["place"][0])):
                ctx.cloud.call(SERVICE, "DELETE", container)
        ctx.store.empty(_url_box(note["place"]))
    ctx.store.empty(_box(server_id))


def _held(store: Store, server_id: str) -> Values:
    """Return a server's note, unless its object has passed to another server, as when the first had gone missing."""
    note = _note(store, _box(server_id))
    return note if note and _note(store, _url_box(note["place"])).get("server") == server_id else {}


def _place(ctx: Context, values: Values) -> list[str]:
    return [values[PROPERTY].get(part) or ctx.name for part in ("container", "object")]


def _document(store: Store, server_id: str, note: Values) -> Values:
    return {**note["around"], "deployments": deployments_for(store, server_id)}


def _holds(cloud: Cloud, place: list[str], document: Values) -> bool:
    digest = hashlib.md5(json.dumps(document).encode(), usedforsecurity=False).hexdigest()  # Swift's ETag
    try:
        return bool(cloud.head(SERVICE, path_of(*place))["etag"].strip('"') == digest)
    except NotFound:
        return False


def _put(cloud: Cloud, place: list[str], document: Values) -> None:
    try:
        cloud.call(SERVICE, "PUT", path_of(*place), document)
    except NotFound:
        cloud.call(SERVICE, "PUT", path_of(place[0]), headers={OURS: "true"})
        cloud.call(SERVICE, "PUT", path_of(*place), document)


def _require_free(cloud: Cloud, container: str, name: str) -> None:
    with suppress(NotFound):
        size = int(cloud.head(SERVICE, path := path_of(container, name))["content-length"])
        held = cloud.call(SERVICE, "GET", path) if 0 < size <= LARGEST_READ else None
        if size and not (isinstance(held, dict) and (not held or held.keys() >= {"deployments", "os-collect-config"})):
            where = f"The object {quoted(name)} in the container {quoted(container)}"
            raise Failure(f"{where} holds something other than deployments, so it is not overwritten.")


def _keys(cloud: Cloud) -> list[str]:
    held = cloud.head(SERVICE, "")
    return [held[name] for name in KEYS if held.get(name)]


def _first_key(ctx: Context) -> list[str]:
    """Give the account a key. The box is emptied only once one is set, so no server overwrites another's."""
    ctx.store.post(NEW_KEY, {"key": secrets.token_hex(32)})
    proposed = ctx.store.messages(NEW_KEY)
    if not (keys := _keys(ctx.cloud)):
        keys = [proposed[0]["key"]]
        ctx.cloud.call(SERVICE, "POST", "", headers={KEYS[0]: keys[0]})
    ctx.store.empty(NEW_KEY)
    return keys


def _box(server_id: str) -> str:
    return f"swift-copy:{server_id}"


def _url_box(place: list[str]) -> str:
    return f"swift-copy-url:{hashlib.sha256(path_of(*place).encode()).hexdigest()[:32]}"


def _note(store: Store, box: str) -> Values:
    return next(reversed(store.messages(box)), {})


def _keep(store: Store, box: str, note: Values) -> None:
    if _note(store, box) != note:
        store.post(box, note)
