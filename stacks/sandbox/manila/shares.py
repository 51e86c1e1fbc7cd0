"""Shares, with their access rules and snapshots."""

from functools import partial
from typing import Any

from stacks.sandbox.core.calls import ZONE, Call, Refusal, Reply, new_id, public, timestamp
from stacks.sandbox.core.checks import STRINGS, boolean, checked, cidr, integer, mapping, one_of, read, section, text
from stacks.sandbox.core.contents import content_of
from stacks.sandbox.core.plain import Plain, Refers, serve
from stacks.sandbox.core.store import Doc
from stacks.sandbox.core.transitions import later, step
from stacks.sandbox.manila.settings import HANDLES, LABELS, WORD, api

RULE = {"access_type": one_of("ip", "user", "cert", "cephx"), "access_to": text(), "access_level": one_of("ro", "rw")}
CHANGES = {"display_name": WORD, "display_description": WORD, "is_public": boolean}


def _view(call: Call, share: Doc) -> Doc:
    """Before 2.6 a share shows its type's name, and from then on the id."""
    name = (call.store.get("share_type", share["share_type"]) or {}).get("name")
    shown = public(share) | {"share_type_name" if call.since(6) else "share_type": name}
    return shown | ({"host": "sandbox@pool", "share_server_id": None} if call.caller.admin else {})


def _check_public(call: Call, share: Doc) -> None:
    if share["is_public"]:
        call.require_admin("share:create_public_share")


SHARES = Plain(
    "share",
    "/shares",
    {
        **LABELS,
        **dict.fromkeys(("share_type", "share_network_id", "snapshot_id"), WORD),
        **{"share_proto": one_of("NFS", "CIFS"), "size": integer(1), "metadata": STRINGS, "is_public": boolean},
    },
    required=("share_proto", "size"),
    defaults={"status": "creating", "metadata": {}, "is_public": False, "availability_zone": ZONE},
    refers={"share_type": Refers("share_type", in_use=400), "share_network_id": Refers("share_network", in_use=409)},
    view=_view,
)
SNAPSHOTS = Plain(
    "share_snapshot",
    "/snapshots",
    {**LABELS, "share_id": text()},
    singular="snapshot",
    plural="snapshots",
    required=("share_id",),
    defaults={"status": "available"},
    refers={"share_id": Refers("share", in_use=403)},
    update_method="",
    statuses=(202, 202),
    saving=lambda call, snapshot: snapshot.update(content_of(SHARES.get(call, snapshot["share_id"]))),
)
serve(api, SHARES, SNAPSHOTS)
api.route("GET", "/snapshots/detail")(SNAPSHOTS.index)


def _require_idle(share: Doc, status: int = 400) -> None:
    if share["status"] != "available":
        raise Refusal(status, f"Invalid share: Share status must be available, but is {share['status']}.")


@api.route("GET", "/shares/detail")
def list_shares(call: Call) -> Doc:
    every = call.caller.admin and call.flag("all_tenants")
    fields = {"share_type_id": "share_type", **{name: name for name in ("name", "share_network_id", "project_id")}}
    equal = {field: call.param(name) for name, field in fields.items() if name in call.query}
    docs = call.store.find("share", **equal | ({} if every else {"project_id": call.tenant}))
    return {"shares": [_view(call, doc) for doc in docs]}


@api.route("POST", "/shares")
def create(call: Call) -> Doc:
    share = SHARES.get(call, SHARES.create(call)["share"]["id"])
    _check_public(call, share)
    share["share_type"] = share["share_type"] or next(iter(call.store.ids("share_type", name="default")))
    if share["snapshot_id"]:
        share |= content_of(SNAPSHOTS.get(call, share["snapshot_id"]))
    served = call.store.need("share_type", share["share_type"])["extra_specs"][HANDLES].lower() == "true"
    if served and not share["share_network_id"]:
        raise Refusal(400, f"Share network must be set when the {HANDLES} is true.")
    mistake = "" if served or not share["share_network_id"] else "Driver does not expect share-network to be provided."
    later(call, "share", share | {"created_at": timestamp(suffix=".000000")}, settled, {}, "error", mistake)
    return SHARES.show(call, share["id"])


@step("share")
def settled(call: Call, share: Doc, changes: Doc, failed: str, mistake: str = "") -> None:
    if message := call.doom or mistake:
        call.store.put("share", share | {"status": failed, "_message": message})
    else:
        call.store.put("share", share | changes | {"status": "available"})


@api.route("PUT", "/shares/{id}")
def update(call: Call, id: str) -> Doc:
    given = {name.removeprefix("display_"): value for name, value in read(call, "share", CHANGES).items()}
    _check_public(call, {"is_public": False} | given)
    return SHARES.answer(call, call.store.put("share", SHARES.get(call, id) | given))


@api.route("PUT", "/shares/{id}/metadata")
def set_metadata(call: Call, id: str) -> Doc:
    given = {"metadata": section(call, "metadata", STRINGS)}
    call.store.put("share", SHARES.get(call, id) | given)
    return given


@api.route("DELETE", "/shares/{id}", 202)
def delete(call: Call, id: str) -> None:
    share = SHARES.get(call, id)
    if "error" not in share["status"]:
        _require_idle(share, 403)
    if snapshots := call.store.ids("share_snapshot", share_id=id):
        raise Refusal(403, f"Invalid share: Share still has {len(snapshots)} dependent snapshots.")
    later(call, "share", share | {"status": "deleting"}, deleted)


@step("share")
def deleted(call: Call, share: Doc) -> None:
    if call.doom:
        settled(call, share, {}, "error_deleting")
    else:
        call.store.delete_where("share_rule", share_id=share["id"])
        call.store.delete("share", share["id"])


@api.route("GET", "/shares/{id}/export_locations")
def list_exports(call: Call, id: str) -> Doc:
    made = SHARES.get(call, id)["status"] not in ("creating", "error")
    return {"export_locations": [{"id": id, "path": f"192.0.2.10:/shares/{id}", "preferred": True}] * made}


@api.route("GET", "/messages")
def list_messages(call: Call) -> Doc:
    docs = call.store.find("share", project_id=call.tenant, id=call.param("resource_id"))
    return {
        "messages": [{"user_message": d["_message"], "created_at": d["created_at"]} for d in docs if "_message" in d]
    }


@api.route("GET", "/share-access-rules")
def list_rules(call: Call) -> Doc:
    share = SHARES.get(call, call.param("share_id"))
    return {"access_list": [public(rule) for rule in call.store.find("share_rule", share_id=share["id"])]}


def _resize(action: str, call: Call, share: Doc) -> Reply:
    size = read(call, action, {"new_size": integer(1)}, ["new_size"])["new_size"]
    if size == share["size"] or (size > share["size"]) != (action == "extend"):
        raise Refusal(400, f"Invalid input received: cannot {action} a share of {share['size']} GB to {size} GB.")
    later(call, "share", share | {"status": f"{action}ing"}, settled, {"size": size}, f"{action}ing_error")
    return Reply(202)


def _allow(call: Call, share: Doc) -> Doc:
    given = {"access_level": "rw"} | read(call, "allow_access", RULE, ["access_type", "access_to"])
    client = given["access_to"]
    if (
        given["access_type"] == "ip"
        and checked("access_to", client, cidr).partition("/")[0] != client.partition("/")[0]
    ):
        raise Refusal(400, f"{client} has host bits set")
    rule = {"id": new_id(), "project_id": share["project_id"], "share_id": share["id"], **given}
    if call.store.others("share_rule", rule, "share_id", "access_type", "access_to"):
        raise Refusal(400, f"Share access {given['access_type']}:{client} exists.")
    fits = (given["access_type"] == "ip") == (share["share_proto"] == "NFS")
    later(call, "share_rule", rule | {"state": "queued_to_apply"}, applied, fits)
    return {"access": rule | {"state": "queued_to_apply"}}


@step("share_rule")
def applied(call: Call, rule: Doc, fits: bool) -> None:
    call.store.put("share_rule", rule | {"state": "active" if fits and not call.doom else "error"})


def _deny(call: Call, share: Doc) -> Reply:
    rule = call.store.get("share_rule", read(call, "deny_access", {"access_id": text()}, ["access_id"])["access_id"])
    if rule is None or rule["share_id"] != share["id"]:
        raise Refusal(404, "Resource could not be found.")
    later(call, "share_rule", rule | {"state": "queued_to_deny"}, denied)
    return Reply(202)


@step("share_rule")
def denied(call: Call, rule: Doc) -> None:
    if call.doom:
        applied(call, rule, False)
    else:
        call.store.delete("share_rule", rule["id"])


ACTIONS: dict[str, Any] = {"allow_access": _allow, "deny_access": _deny}
ACTIONS |= {action: partial(_resize, action) for action in ("extend", "shrink")}


@api.route("POST", "/shares/{id}/action")
def act(call: Call, id: str) -> Any:
    share, action = SHARES.get(call, id), next(iter(checked("body", call.body, mapping())), "")
    if action not in ACTIONS:
        raise Refusal(400, f"There is no such action: {action}")
    _require_idle(share)
    return ACTIONS[action](call, share)
