"""A server's metadata and tags."""

from typing import Any

from stacks.sandbox.core.calls import Call, Refusal, Reply
from stacks.sandbox.core.checks import STRINGS, checked, listed, section, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.nova.base import api, get, require, save

MOST_METADATA = 128
SETTLED = ("active", "paused", "suspended", "stopped")


def _tag(value: Any) -> str:
    if set(text(60, 1)(value)) & {",", "/"}:
        raise ValueError(f"'{value}' does not match '^[^,/]*$'")
    return str(value)


def tags(value: Any) -> list[str]:
    return sorted(set(listed(_tag, 50)(value)))


def metadata(value: Any) -> Any:
    if len(STRINGS(value)) > MOST_METADATA:
        raise Refusal(403, f"Maximum number of metadata items exceeds {MOST_METADATA}")
    return value


def _relabel(call: Call, id: str, field: str, value: Any) -> Doc:
    server = get(call, id)
    require(call, server, f"update {field}", *SETTLED, idle=field == "metadata")
    return {field: save(call, server, **{field: value})[field]}


@api.route("GET", "/servers/{id}/metadata")
def show_metadata(call: Call, id: str) -> Doc:
    return {"metadata": get(call, id)["metadata"]}


@api.route("PUT", "/servers/{id}/metadata")
def replace_metadata(call: Call, id: str) -> Doc:
    return _relabel(call, id, "metadata", section(call, "metadata", metadata))


@api.route("POST", "/servers/{id}/metadata")
def merge_metadata(call: Call, id: str) -> Doc:
    return _relabel(call, id, "metadata", metadata(get(call, id)["metadata"] | section(call, "metadata", STRINGS)))


@api.route("GET", "/servers/{id}/metadata/{key}")
def show_item(call: Call, id: str, key: str) -> Doc:
    if key not in (items := get(call, id)["metadata"]):
        raise Refusal(404, "Metadata item was not found")
    return {"meta": {key: items[key]}}


@api.route("PUT", "/servers/{id}/metadata/{key}")
def set_item(call: Call, id: str, key: str) -> Doc:
    if list(item := section(call, "meta", STRINGS)) != [key]:
        raise Refusal(400, "Request body and URI mismatch")
    _relabel(call, id, "metadata", metadata(get(call, id)["metadata"] | item))
    return {"meta": item}


@api.route("DELETE", "/servers/{id}/metadata/{key}", 204)
def remove_item(call: Call, id: str, key: str) -> None:
    show_item(call, id, key)
    _relabel(call, id, "metadata", {name: value for name, value in get(call, id)["metadata"].items() if name != key})


@api.route("GET", "/servers/{id}/tags", since=26)
def show_tags(call: Call, id: str) -> Doc:
    return {"tags": get(call, id)["tags"]}


@api.route("PUT", "/servers/{id}/tags", since=26)
def replace_tags(call: Call, id: str) -> Doc:
    return _relabel(call, id, "tags", section(call, "tags", tags))


@api.route("DELETE", "/servers/{id}/tags", 204, since=26)
def remove_tags(call: Call, id: str) -> None:
    _relabel(call, id, "tags", [])


@api.route("GET", "/servers/{id}/tags/{tag}", 204, since=26)
def show_tag(call: Call, id: str, tag: str) -> None:
    if tag not in get(call, id)["tags"]:
        raise Refusal(404, f"Server {id} has no tag '{tag}'")


@api.route("PUT", "/servers/{id}/tags/{tag}", since=26)
def add_tag(call: Call, id: str, tag: str) -> Reply:
    had = get(call, id)["tags"]
    _relabel(call, id, "tags", checked("tags", [*{*had, tag}], tags))
    return Reply(204 if tag in had else 201)


@api.route("DELETE", "/servers/{id}/tags/{tag}", 204, since=26)
def remove_tag(call: Call, id: str, tag: str) -> None:
    show_tag(call, id, tag)
    _relabel(call, id, "tags", [kept for kept in get(call, id)["tags"] if kept != tag])
