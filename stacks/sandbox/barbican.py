"""Barbican: secrets, containers and orders. Payloads are kept as they came, with no encryption."""

import base64
import secrets
from datetime import UTC, datetime
from functools import partial
from http import HTTPStatus
from typing import Any

from stacks.sandbox.core import paging
from stacks.sandbox.core.calls import Call, Refusal, Reply, new_id, public, timestamp
from stacks.sandbox.core.checks import anything, checked, integer, listed, mapping, one_of, optional, record, text
from stacks.sandbox.core.service import Service
from stacks.sandbox.core.store import Doc

TEXT, BYTES = "text/plain", "application/octet-stream"
KINDS = ("secret", "container", "order")
STORED = {"secret": "secret", "container": "secret_container", "order": "order"}  # Swift has containers too
ENTRIES = {  # the names that a container of each type must have, and those that it may
    "rsa": ({"public_key", "private_key"}, {"private_key_passphrase"}),
    "certificate": ({"certificate"}, {"private_key", "private_key_passphrase", "intermediates"}),
}


def word_error(refusal: Refusal) -> Any:
    return {"code": refusal.status, "title": HTTPStatus(refusal.status).phrase, "description": refusal.message}


api = Service("key-manager", "v1", ("key-manager",), "/key-manager", "barbican", word_error)
api.documents[""] = lambda root: {"versions": {"values": [api.describe("v1", root)]}}


def _future(value: Any) -> str:
    when = datetime.fromisoformat(text()(value))
    when = when.astimezone(UTC) if when.tzinfo else when.replace(tzinfo=UTC)
    if when <= datetime.now(UTC):
        raise ValueError("'expiration' is before current time")
    return when.replace(tzinfo=None).isoformat()


WORD = optional(text())
SHORTEST_PAIR = 1024  # bits
KEY = {
    "name": WORD,
    "algorithm": WORD,
    "mode": WORD,
    "bit_length": optional(integer(1)),
    "expiration": optional(_future),
}
SECRET = KEY | {
    "secret_type": one_of("symmetric", "public", "private", "certificate", "passphrase", "opaque"),
    "payload": text(20000, 1),
    "payload_content_type": one_of(TEXT, BYTES),
    "payload_content_encoding": one_of("base64"),
}
CONTAINER = {
    "name": WORD,
    "type": one_of("generic", *ENTRIES),
    "secret_refs": listed(record({"name": text(), "secret_ref": text(1024, 1)}, ["secret_ref"])),
}


def _add(call: Call, kind: str, **fields: Any) -> Doc:
    id, now = new_id(), timestamp(suffix="")
    doc = {"id": id, "project_id": call.tenant, "status": "ACTIVE", "created": now, "updated": now, **fields}
    return call.store.put(STORED[kind], doc | {f"{kind}_ref": f"{call.root}/key-manager/v1/{kind}s/{id}"})


def _add_secret(call: Call, given: Doc, payload: bytes, media: str) -> Doc:
    stored = {"_payload": base64.b64encode(payload).decode(), "content_types": {"default": media}} if payload else {}
    about = {name: given.get(name) for name in KEY}
    return _add(call, "secret", **about, secret_type=given.get("secret_type", "opaque"), **stored)


def _is_live(doc: Doc) -> bool:
    return (doc.get("expiration") or "9") > timestamp(suffix="")


def _get(call: Call, kind: str, id: str) -> Doc:
    doc = call.store.get(STORED[kind], id)
    if doc is None or not _is_live(doc):
        raise Refusal(404, f"{kind.title()} not found.")
    if doc["project_id"] != call.tenant:
        raise Refusal(403, f"{kind.title()} retrieval attempt not allowed - please review your user/project privileges")
    return doc


def _view(doc: Doc) -> Doc:
    return {name: value for name, value in public(doc).items() if name not in ("id", "project_id")}


def _index(kind: str, call: Call) -> Doc:
    named = {"name": call.param("name")} if "name" in call.query else {}
    docs = [doc for doc in call.store.find(STORED[kind], project_id=call.tenant, **named) if _is_live(doc)]
    start = checked("offset", call.param("offset", "0"), integer())
    end = start + (paging.limit_of(call, 100) if "limit" in call.query else 10)
    following = {"next": call.root + paging.link(call, offset=str(end))} if end < len(docs) else {}
    return {f"{kind}s": [_view(doc) for doc in docs[start:end]], "total": len(docs), **following}


def _show(kind: str, call: Call, id: str) -> Doc:
    return _view(_get(call, kind, id))


def _delete(kind: str, call: Call, id: str) -> None:
    """A secret silently leaves its containers, and an order's secret stays."""
    doc = _get(call, kind, id)
    call.store.delete(STORED[kind], id)
    holders = call.store.find("secret_container", secret_refs__secret_ref=doc["secret_ref"]) if kind == "secret" else ()
    for container in holders:
        kept = [entry for entry in container["secret_refs"] if entry["secret_ref"] != doc["secret_ref"]]
        call.store.put("secret_container", container | {"secret_refs": kept})


for _kind in KINDS:
    api.route("GET", f"/{_kind}s")(partial(_index, _kind))
    api.route("GET", f"/{_kind}s/{{id}}")(partial(_show, _kind))
    api.route("DELETE", f"/{_kind}s/{{id}}", 204)(partial(_delete, _kind))


@api.route("POST", "/secrets", 201)
def create_secret(call: Call) -> Doc:
    given = checked("Secret", call.body, record(SECRET, strict=False))
    media, payload = given.get("payload_content_type"), given.get("payload", "").strip().encode()
    if bool(payload) != bool(media) or (media == BYTES) != ("payload_content_encoding" in given):
        raise Refusal(400, "Provided object does not match schema 'Secret': the payload and its content type disagree.")
    payload = checked("payload", payload, base64.b64decode) if media == BYTES else payload
    return {"secret_ref": _add_secret(call, given, payload, media)["secret_ref"]}


@api.route("GET", "/secrets/{id}/payload")
def show_payload(call: Call, id: str) -> Reply:
    if "_payload" not in (secret := _get(call, "secret", id)):
        raise Refusal(404, "Secret not found.")
    media = BYTES if call.header("Accept") == BYTES else secret["content_types"]["default"]
    return Reply(200, base64.b64decode(secret["_payload"]), {"Content-Type": media})


@api.route("GET", "/secrets/{id}/consumers")
def list_consumers(call: Call, id: str) -> Doc:
    consumers = _get(call, "secret", id).get("_consumers", [])
    return {"consumers": consumers, "total": len(consumers)}


@api.route("POST", "/secrets/{id}/consumers")
def add_consumer(call: Call, id: str) -> Doc:
    names = ("service", "resource_type", "resource_id")
    secret, given = (
        _get(call, "secret", id),
        checked("Consumer", call.body, record(dict.fromkeys(names, text()), names)),
    )
    return _view(call.store.put("secret", secret | {"_consumers": [*secret.get("_consumers", []), given]}))


@api.route("POST", "/containers", 201)
def create_container(call: Call) -> Doc:
    given = {"name": None, "secret_refs": []} | checked("Container", call.body, record(CONTAINER, ["type"]))
    names = [entry.setdefault("name", "") for entry in given["secret_refs"]]
    needed, allowed = ENTRIES.get(given["type"], (set(), set(names)))
    if names and (len(set(names)) < len(names) or not needed <= set(names) <= needed | allowed):
        raise Refusal(400, f"Provided object does not match schema 'Container': it takes {sorted(needed | allowed)}.")
    for entry in given["secret_refs"]:
        secret = call.store.get("secret", entry["secret_ref"].rpartition("/")[2])
        if secret is None or secret["project_id"] != call.tenant:
            raise Refusal(404, f"Secret provided for '{entry['name']}' doesn't exist.")
        entry["secret_ref"] = secret["secret_ref"]
    return {"container_ref": _add(call, "container", **given, consumers=[])["container_ref"]}


@api.route("POST", "/orders", 202)
def create_order(call: Call) -> Doc:
    fields = {"type": one_of("key", "asymmetric"), "meta": mapping(anything)}
    given = checked("Order", call.body, record(fields, fields))
    about = checked(
        "meta", given["meta"], record(KEY | {"passphrase": WORD}, ["algorithm", "bit_length"], strict=False)
    )
    algorithms = ("aes", "des", "3des", "hmacsha1", "hmacsha256") if given["type"] == "key" else ("rsa", "dsa")
    if call.doom or str(about["algorithm"]).lower() not in algorithms:
        made = {"status": "ERROR", "error_reason": call.doom or "Secret generate supported plugin not found."}
    elif given["type"] == "asymmetric" and about["bit_length"] < SHORTEST_PAIR:
        made = {"status": "ERROR", "error_reason": "Process TypeOrder failure seen."}
    elif given["type"] == "key":
        made = {"secret_ref": _add_key(call, about)}
    else:
        names = ["public_key", "private_key", *["private_key_passphrase"] * bool(about.get("passphrase"))]
        refs = [{"name": name, "secret_ref": _add_key(call, about)} for name in names]
        pair = _add(call, "container", name=about.get("name"), type="rsa", secret_refs=refs, consumers=[])
        made = {"container_ref": pair["container_ref"]}
    return {"order_ref": _add(call, "order", **given, **made)["order_ref"]}


def _add_key(call: Call, about: Doc) -> str:
    """Return the URL of a new secret. It is random digits, and no key of any algorithm."""
    return str(_add_secret(call, about, secrets.token_hex(16).encode(), BYTES)["secret_ref"])
