"""Swift: accounts, containers, objects, versions and temporary URLs. Only small objects keep their content."""

import hashlib
import hmac
import re
import time
from http import HTTPStatus
from typing import Any

from stacks.sandbox.core import paging
from stacks.sandbox.core.calls import Call, Caller, Refusal, Reply, timestamp
from stacks.sandbox.core.service import Service
from stacks.sandbox.core.store import Doc, Store

LONGEST_NAME, LONGEST_KEY, LONGEST_VALUE, LONGEST_LIST = 256, 128, 256, 10_000
LARGEST_KEPT = 65_536
VERSIONS = "x-versions-location"
ACCESS = ("x-container-read", "x-container-write", VERSIONS)


def word_error(refusal: Refusal) -> Any:
    page = f"<html><h1>{HTTPStatus(refusal.status).phrase}</h1><p>{refusal.message}</p></html>"
    return (refusal.message if refusal.status == 400 else page).encode()


api = Service("object-store", "v1", ("object-store",), "/object-store/v1/AUTH_{tenant}", "swift", word_error, raw=True)


def _account(call: Call, name: str) -> Doc:
    if name != f"AUTH_{call.tenant}":
        raise Refusal(403, "Access was denied to this resource.")
    new = {"id": call.tenant, "project_id": call.tenant, "headers": {}, "_given": True}
    return call.store.get("account", call.tenant) or new


def _found(call: Call, kind: str, account: str, *names: str) -> Doc:
    if (doc := call.store.get(kind, "/".join([_account(call, account)["id"], *names]))) is None:
        raise Refusal(404, "The resource could not be found.")
    return doc


def _with_headers(call: Call, doc: Doc, prefix: str, access: tuple[str, ...] = ()) -> Doc:
    """An empty value, or X-Remove-..., removes a header. Those that are not mentioned stay."""
    for variable, value in call.environ.items():
        sent = variable.removeprefix("HTTP_").lower().replace("_", "-")
        name = sent.replace("x-remove-", "x-", 1) if sent.startswith("x-remove-") else sent
        if name.startswith(prefix) and (len(name) - len(prefix) > LONGEST_KEY or len(value) > LONGEST_VALUE):
            raise Refusal(400, f"Metadata name or value too long: {name}")
        if name.startswith(prefix) or name in access:
            doc["headers"][name] = "" if name != sent else _cleaned(name, value) if name in access else value
    doc["headers"] = {name: value for name, value in doc["headers"].items() if value}
    return doc


def _cleaned(name: str, acl: str) -> str:
    grants = [re.sub(r"^\.(ref|referr?er):", ".r:", grant.strip()) for grant in acl.split(",") if grant.strip()]
    if name == "x-container-write" and any(grant.startswith(".r:") for grant in grants):
        raise Refusal(400, "Referrers not allowed in write ACL")
    return ",".join(grants)


def _listing(call: Call, docs: list[Doc], headers: Doc) -> Reply:
    """Always as JSON, where Swift's default is plain text."""
    if call.environ["REQUEST_METHOD"] == "HEAD":
        return Reply(204, None, headers)
    rows = [{name: doc[name] for name in ("name", "bytes", "hash", "last_modified") if name in doc} for doc in docs]
    rows = [row for row in rows if row["name"] > call.param("marker") and row["name"].startswith(call.param("prefix"))]
    return Reply(200, sorted(rows, key=lambda row: row["name"])[: paging.limit_of(call, LONGEST_LIST)], headers)


@api.route("HEAD", "/{account}")
@api.route("GET", "/{account}")
def show_account(call: Call, account: str) -> Reply:
    headers, containers = _account(call, account)["headers"], call.store.find("container", project_id=call.tenant)
    return _listing(call, containers, headers | {"x-account-container-count": str(len(containers))})


@api.route("POST", "/{account}", 204)
def update_account(call: Call, account: str) -> None:
    call.store.put("account", _with_headers(call, _account(call, account), "x-account-meta-"))


@api.route("PUT", "/{account}/{container}")
def put_container(call: Call, account: str, name: str) -> Reply:
    if len(name.encode()) > LONGEST_NAME:
        raise Refusal(400, f"Container name longer than {LONGEST_NAME}")
    id = f"{_account(call, account)['id']}/{name}"
    known = call.store.get("container", id)
    container = known or {"id": id, "project_id": call.tenant, "name": name, "headers": {}}
    call.store.put("container", _with_headers(call, container, "x-container-meta-", ACCESS))
    return Reply(202 if known else 201)


@api.route("POST", "/{account}/{container}", 204)
def update_container(call: Call, account: str, name: str) -> None:
    _found(call, "container", account, name)
    put_container(call, account, name)


@api.route("HEAD", "/{account}/{container}")
@api.route("GET", "/{account}/{container}")
def show_container(call: Call, account: str, name: str) -> Reply:
    container = _found(call, "container", account, name)
    objects = call.store.find("object", container=container["id"])
    totals = {"object-count": len(objects), "bytes-used": sum(each["bytes"] for each in objects)}
    return _listing(
        call, objects, container["headers"] | {f"x-container-{n}": str(total) for n, total in totals.items()}
    )


@api.route("DELETE", "/{account}/{container}", 204)
def delete_container(call: Call, account: str, name: str) -> None:
    container = _found(call, "container", account, name)
    if call.store.ids("object", container=container["id"]):
        raise Refusal(409, "There was a conflict when trying to complete your request.")
    call.store.delete("container", container["id"])


@api.route("PUT", "/{account}/{container}/{name...}")
def put_object(call: Call, account: str, container: str, name: str) -> Reply:
    holder, digest = _found(call, "container", account, container), hashlib.md5(call.body, usedforsecurity=False)
    doc = {"id": f"{holder['id']}/{name}", "project_id": call.tenant, "container": holder["id"], "name": name}
    doc |= {"bytes": len(call.body), "hash": digest.hexdigest()}
    doc["_text"] = call.body.decode("latin-1") if len(call.body) <= LARGEST_KEPT else None
    earlier, archive = call.store.get("object", doc["id"]), holder["headers"].get(VERSIONS)
    if earlier and archive:
        where, kept = _found(call, "container", account, archive)["id"], _version_prefix(name) + earlier["_moment"]
        _put(call, earlier | {"id": f"{where}/{kept}", "container": where, "name": kept})
    return Reply(201, None, {"Etag": _put(call, doc)["hash"]})


def _put(call: Call, doc: Doc) -> Doc:
    moment = f"{time.time():016.5f}"
    seconds, _, fraction = moment.partition(".")
    return call.store.put(
        "object", doc | {"_moment": moment, "last_modified": timestamp(int(seconds), f".{fraction}0")}
    )


def _version_prefix(name: str) -> str:
    return f"{len(name):03x}{name}/"


def temporary_caller(store: Store, method: str, path: str, query: dict[str, list[str]]) -> Caller:
    """Return the owner of the object that a temporary URL is for. `path` begins with the version."""
    _, _, account, container, *_ = [*path.split("/"), "", "", ""]
    tenant, expires = account.removeprefix("AUTH_"), query.get("temp_url_expires", [""])[0]
    for kind, id in (("account", tenant), ("container", f"{tenant}/{container}")):
        key = (store.get(kind, id) or {}).get("headers", {}).get(f"x-{kind}-meta-temp-url-key", "")
        signature = hmac.new(key.encode(), f"{method}\n{expires}\n{path}".encode(), hashlib.sha256).hexdigest()
        in_time = re.fullmatch(r"[0-9]{1,12}", expires) and int(expires) > time.time()
        if key and in_time and hmac.compare_digest(signature.encode(), query["temp_url_sig"][0].encode()):
            return Caller(tenant, tenant)
    raise Refusal(401, "Temp URL invalid", "TempUrl")


@api.route("GET", "/{account}/{container}/{name...}")
def get_object(call: Call, account: str, container: str, name: str) -> Reply:
    doc = _found(call, "object", account, container, name)
    if call.header("If-Match") not in ("", doc["hash"]):
        raise Refusal(412, "A precondition for this request was not met.")
    if doc.get("_text") is None:
        raise Refusal(501, f"The sandbox keeps the content of objects up to {LARGEST_KEPT} bytes.")
    return Reply(200, doc["_text"].encode("latin-1"), {"Etag": doc["hash"]})


@api.route("HEAD", "/{account}/{container}/{name...}")
def show_object(call: Call, account: str, container: str, name: str) -> Reply:
    doc = _found(call, "object", account, container, name)
    return Reply(200, None, {"Etag": doc["hash"], "Content-Length": str(doc["bytes"])})


@api.route("DELETE", "/{account}/{container}/{name...}", 204)
def delete_object(call: Call, account: str, container: str, name: str) -> None:
    """Where versions are kept, the newest of them takes the object's place."""
    doc, archive = _found(call, "object", account, container, name), _found(call, "container", account, container)
    call.store.delete("object", doc["id"])
    where = f"{call.tenant}/{archive['headers'].get(VERSIONS)}"
    kept = [
        each for each in call.store.find("object", container=where) if each["name"].startswith(_version_prefix(name))
    ]
    if kept:
        newest = max(kept, key=lambda each: each["name"])
        call.store.delete("object", newest["id"])
        _put(call, newest | {key: doc[key] for key in ("id", "container", "name")})
