"""Listing, showing, renaming and deleting servers."""

from stacks.sandbox.core import paging
from stacks.sandbox.core.calls import Call
from stacks.sandbox.core.checks import one_of, read, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.core.tags import TAG_FILTERS, passes
from stacks.sandbox.core.transitions import later, step
from stacks.sandbox.nova import disks, nics, views
from stacks.sandbox.nova.base import api, fail, get, require, require_unlocked, save
from stacks.sandbox.nova.boot import EDITABLE

CONSOLES = {"vnc": ["novnc"], "spice": ["spice-html5"], "serial": ["serial"], "rdp": ["rdp-html5"], "mks": ["webmks"]}


def _listed(call: Call) -> list[Doc]:
    """Like Nova, ignores a filter that it does not have at this microversion."""
    equal: Doc = {} if call.caller.admin and call.flag("all_tenants") else {"project_id": call.tenant}
    if call.param("tags") and call.since(26):
        equal["tags"] = call.param("tags").split(",")[0]
    if [status.upper() for status in call.query.get("status", ())] == ["BUILD"]:
        equal["vm_state"] = "building"
    if call.since(83) or call.caller.admin:
        equal |= {name: call.param(name) for name in ("task_state", "vm_state", "key_name") if name in call.query}
    return paging.newest_first([server for server in call.store.find("server", **equal) if _matches(call, server)])


def _matches(call: Call, server: Doc) -> bool:
    conditions = {
        "name": _is_named(server["name"], call.param("name")),
        "status": views.status_of(server) in [status.upper() for status in call.query.get("status", ())],
        "image": server["image"] == call.param("image"),
        "flavor": server["flavor"]["id"] == call.param("flavor"),
    }
    if call.since(26):
        conditions |= {name: passes(server["tags"], name, call.param(name)) for name in TAG_FILTERS}
    return all(met for key, met in conditions.items() if key in call.query)


def _is_named(name: str, pattern: str) -> bool:
    """Nova takes a regular expression. Only its anchors and escapes count here, so no pattern can stall the cloud."""
    literal = pattern.removeprefix("^").removesuffix("$").replace("\\", "")
    return "\0" * pattern.startswith("^") + literal + "\0" * pattern.endswith("$") in f"\0{name}\0"


@api.route("GET", "/servers")
def index(call: Call) -> Doc:
    return paging.page(call, "servers", _listed(call), views.brief)


@api.route("GET", "/servers/detail")
def index_in_detail(call: Call) -> Doc:
    return paging.page(call, "servers", _listed(call), views.view)


@api.route("GET", "/servers/{id}")
def show(call: Call, id: str) -> Doc:
    return {"server": views.view(call, get(call, id))}


@api.route("PUT", "/servers/{id}")
def update(call: Call, id: str) -> Doc:
    return {"server": views.view(call, save(call, get(call, id), **read(call, "server", EDITABLE)))}


@api.route("DELETE", "/servers/{id}", 204)
def delete(call: Call, id: str) -> None:
    server = get(call, id)
    require_unlocked(call, server)
    later(call, "server", server | {"task_state": "deleting"}, deleted)


@step("server")
def deleted(call: Call, server: Doc) -> None:
    if call.doom:
        fail(call, server, call.doom)
        return
    nics.unplug_all(call, server)
    for disk in server["disks"]:
        disks.disconnect(call, server, disk, terminating=True)
    call.store.delete("server", server["id"])


@api.route("GET", "/servers/{id}/ips")
def show_addresses(call: Call, id: str) -> Doc:
    return {"addresses": views.view(call, get(call, id))["addresses"]}


@api.route("POST", "/servers/{id}/remote-consoles", since=6)
def open_console(call: Call, id: str) -> Doc:
    given = read(call, "remote_console", {"protocol": one_of(*CONSOLES), "type": text()}, ["protocol", "type"])
    read(call, "remote_console", {"type": one_of(*CONSOLES[given["protocol"]])}, strict=False)
    return {"remote_console": given | {"url": console_url(call, get(call, id), given["type"])}}


def console_url(call: Call, server: Doc, kind: str) -> str:
    """Nothing answers there: no machine runs."""
    require(call, server, "get console", "active", "resized", "paused", idle=False)
    return f"http://console.sandbox.invalid/{kind}?token={server['id']}"
