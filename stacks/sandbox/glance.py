"""Glance: images. Of an upload, only the size and the checksums are kept."""

import hashlib
import time
from http import HTTPStatus
from typing import Any

from stacks.sandbox.core import paging
from stacks.sandbox.core.calls import Call, Refusal, new_id, public, timestamp
from stacks.sandbox.core.checks import (
    anything,
    boolean,
    checked,
    identifier,
    integer,
    listed,
    mapping,
    one_of,
    optional,
    read,
    record,
    section,
    text,
)
from stacks.sandbox.core.service import Service
from stacks.sandbox.core.store import Doc
from stacks.sandbox.core.transitions import later, step

FIELDS = {
    "name": optional(text()),
    "disk_format": one_of(None, "ami", "ari", "aki", "vhd", "vhdx", "vmdk", "raw", "qcow2", "vdi", "iso", "ploop"),
    "container_format": one_of(None, "ami", "ari", "aki", "bare", "ovf", "ova", "docker", "compressed"),
    "visibility": one_of("public", "private", "shared", "community"),
    "protected": boolean,
    "os_hidden": boolean,
    "min_ram": integer(),
    "min_disk": integer(),
    "tags": listed(text()),
}
UNKNOWN_YET = ("size", "virtual_size", "checksum", "os_hash_algo", "os_hash_value")
READ_ONLY = {*UNKNOWN_YET, "id", "status", "created_at", "updated_at", "self", "file", "schema", "project_id"}
NOT_FILTERS = {"limit", "marker", "sort", "sort_key", "sort_dir", "member_status", "tag"}
PATCH = listed(record({"op": one_of("add", "replace", "remove"), "path": text(), "value": anything}, ["op", "path"]))


def word_error(refusal: Refusal) -> Any:
    title = HTTPStatus(refusal.status).phrase
    return {"message": refusal.message, "code": f"{refusal.status} {title}", "title": title}


api = Service("image", "v2", ("image",), "/image", "glance", word_error)
api.documents[""] = api.documents["/versions"] = lambda root: {"versions": [api.describe("v2.9", root)]}


def visible(call: Call, id: str) -> Doc | None:
    image = call.store.get("image", id)
    return image if image and (call.owns(image) or image["visibility"] in ("public", "community")) else None


def is_property(name: str) -> bool:
    """Whether the name is free for a user's own use."""
    return name not in FIELDS and name not in READ_ONLY and not name.startswith("_")


def register(call: Call, **fields: Any) -> Doc:
    image = {
        **dict.fromkeys(("name", "disk_format", "container_format", *UNKNOWN_YET)),
        **{"id": new_id(), "project_id": call.tenant, "status": "queued", "visibility": "shared", "tags": []},
        **{"protected": False, "os_hidden": False, "min_ram": 0, "min_disk": 0},
        **{"created_at": timestamp(), "updated_at": timestamp(), "_born": time.time()},
    }
    return call.store.put("image", image | fields)


def fill(call: Call, image: Doc, content: bytes) -> None:
    image |= {"status": "active", "size": len(content), "virtual_size": len(content), "updated_at": timestamp()}
    image["checksum"] = hashlib.md5(content, usedforsecurity=False).hexdigest()
    image |= {"os_hash_algo": "sha512", "os_hash_value": hashlib.sha512(content).hexdigest()}
    call.store.put("image", image)


@api.seed
def cirros(call: Call) -> None:
    image = register(call, name="cirros", disk_format="raw", container_format="bare", visibility="public")
    fill(call, image, bytes(4096))


def _view(image: Doc) -> Doc:
    shown, path = public(image), f"/v2/images/{image['id']}"
    shown["owner"] = shown.pop("project_id")
    return shown | {"self": path, "file": f"{path}/file", "schema": "/v2/schemas/image"}


def _get(call: Call, id: str, *, to_change: bool = False) -> Doc:
    if not (image := visible(call, id)):
        raise Refusal(404, f"No image found with ID {id}")
    if to_change and not call.owns(image):
        raise Refusal(403, "You are not permitted to modify this image.")
    return image


def _clean(call: Call, name: str, value: Any) -> Any:
    if name in READ_ONLY or name.startswith("_"):
        raise Refusal(403, f"Attribute '{name}' is read-only.")
    if (name, value) == ("visibility", "public"):
        call.require_admin("publicize_image")
    return checked(name, value, FIELDS.get(name, text(65535)))


@api.route("POST", "/images", 201)
def create(call: Call) -> Doc:
    given = checked("image", call.body, mapping())
    id = checked("id", given.pop("id", new_id()), identifier)
    if call.store.get("image", id):
        raise Refusal(409, f"Image with identifier {id} already exists!")
    image = register(call, id=id) | {name: _clean(call, name, value) for name, value in given.items()}
    return _save(call, image)


def _save(call: Call, image: Doc) -> Doc:
    if (owner := image.pop("owner", image["project_id"])) != image["project_id"]:
        call.require_admin("modify_image:owner")
    return _view(call.store.put("image", image | {"project_id": owner}))


@api.route("GET", "/images")
def index(call: Call) -> Doc:
    store = call.store
    ids = {*store.ids("image", project_id=call.tenant), *store.ids("image", visibility="public")}
    images = store.load("image", store.ids("image") if call.caller.admin else ids)
    images = [image for image in paging.newest_first(images) if _matches(call, _view(image))]
    limit = paging.limit_of(call, paging.LONGEST) if "limit" in call.query else 25
    images = paging.after_marker(call, images)[:limit]
    body = {"images": [_view(image) for image in images], "schema": "/v2/schemas/images"}
    links = {"first": paging.link(call)}
    if len(images) == limit:
        links["next"] = paging.link(call, marker=images[-1]["id"])
    return body | {name: link.removeprefix("/image") for name, link in links.items()}


def _matches(call: Call, image: Doc) -> bool:
    wanted = {"os_hidden": "false"} | {name: call.param(name) for name in call.query.keys() - NOT_FILTERS}
    if wanted.get("visibility") == "all":
        del wanted["visibility"]
    for name, value in wanted.items():
        choices = value.removeprefix("in:").split(",") if value.startswith("in:") else [value]
        if isinstance(image.get(name), bool):
            choices = [choice.title() for choice in choices]
        if str(image.get(name)) not in choices:
            return False
    return set(call.query.get("tag", ())) <= set(image["tags"])


@api.route("GET", "/images/{id}")
def show(call: Call, id: str) -> Doc:
    return _view(_get(call, id))


@api.route("PATCH", "/images/{id}")
def patch(call: Call, id: str) -> Doc:
    image = _get(call, id, to_change=True)
    for change in checked("patch", call.body, PATCH):
        name = checked("path", change["path"].removeprefix("/"), text(255, 1)).replace("~1", "/").replace("~0", "~")
        if change["op"] != "remove":
            image[name] = _clean(call, name, change.get("value"))
        elif not is_property(name):
            raise Refusal(403, f"Property {name} may not be removed.")
        elif image.pop(name, None) is None:
            raise Refusal(409, f"Property {name} does not exist.")
    return _save(call, image | {"updated_at": timestamp()})


@api.route("PUT", "/images/{id}/file", 204)
def upload(call: Call, id: str) -> None:
    image = _get(call, id, to_change=True)
    if not isinstance(call.body, bytes):
        raise Refusal(415, "An image is uploaded as application/octet-stream.")
    if image["status"] != "queued":
        raise Refusal(409, f"Image status transition from {image['status']} to saving is not allowed")
    if not (image["disk_format"] and image["container_format"]):
        raise Refusal(400, "Properties disk_format, container_format must be set prior to saving data.")
    fill(call, image, call.body)


@api.route("DELETE", "/images/{id}", 204)
def delete(call: Call, id: str) -> None:
    if _get(call, id, to_change=True)["protected"]:
        raise Refusal(403, f"Image {id} is protected and cannot be deleted.")
    call.store.delete("image", id)


@api.route("POST", "/images/{id}/import", 202)
def begin_import(call: Call, id: str) -> None:
    """Nothing is fetched. The image's content is its URL."""
    image = _get(call, id, to_change=True)
    method = read(call, "method", {"name": one_of("web-download"), "uri": text(4096)}, ["name", "uri"])
    if image["status"] != "queued" or "os_glance_import_task" in image:
        raise Refusal(409, "Image needs to be in 'queued' state to use 'web-download' method")
    if not method["uri"].startswith(("http://", "https://")):
        raise Refusal(400, f"URI for web-download does not pass filtering: {method['uri']}")
    later(call, "image", image | {"os_glance_import_task": new_id(), "_imported": True}, imported, method["uri"])


@step("image")
def imported(call: Call, image: Doc, uri: str) -> None:
    image.pop("os_glance_import_task", None)
    if call.doom:
        call.store.put("image", image | {"_failure": call.doom})
    else:
        fill(call, image, uri.encode())


@api.route("GET", "/images/{id}/tasks")
def list_tasks(call: Call, id: str) -> Doc:
    image = _get(call, id)
    failure = {"status": "failure", "message": image.get("_failure"), "created_at": image["updated_at"]}
    return {"tasks": [failure] * ("_failure" in image)}


@api.route("POST", "/images/{id}/actions/{action}", 204)
def switch(call: Call, id: str, action: str) -> None:
    image = _get(call, id, to_change=True)
    status = {"deactivate": "deactivated", "reactivate": "active"}.get(action)
    if not status or image["status"] not in ("active", "deactivated"):
        raise Refusal(403, f"Not allowed to {action} image in status '{image['status']}'")
    call.store.put("image", image | {"status": status})


def _shared(call: Call, id: str) -> Doc:
    if (image := _get(call, id, to_change=True))["visibility"] != "shared":
        raise Refusal(403, "Only shared images have members.")
    return {"_members": []} | image


@api.route("GET", "/images/{id}/members")
def list_members(call: Call, id: str) -> Doc:
    return {"members": [{"image_id": id, "member_id": m, "status": "pending"} for m in _shared(call, id)["_members"]]}


@api.route("POST", "/images/{id}/members")
def add_member(call: Call, id: str) -> Doc:
    image, member = _shared(call, id), section(call, "member", text(255, 1))
    if member in image["_members"]:
        raise Refusal(409, f"The target member {member} is already associated with image {id}.")
    call.store.put("image", image | {"_members": [*image["_members"], member]})
    return {"image_id": id, "member_id": member, "status": "pending"}


@api.route("DELETE", "/images/{id}/members/{member}", 204)
def remove_member(call: Call, id: str, member: str) -> None:
    if member not in (image := _shared(call, id))["_members"]:
        raise Refusal(404, f"{member} not found in the member list of the image {id}.")
    call.store.put("image", image | {"_members": [other for other in image["_members"] if other != member]})
