"""Volume types, with their extra specs, access lists and encryption."""

from stacks.sandbox.cinder.base import LABELS, api, now
from stacks.sandbox.core.calls import Call, Refusal, new_id, public
from stacks.sandbox.core.checks import STRINGS, boolean, integer, one_of, optional, read, section, text
from stacks.sandbox.core.store import Doc

DEFAULT = "__DEFAULT__"
PUBLIC = "os-volume-type-access:is_public"
ENCRYPTION = {
    "provider": text(),
    "control_location": one_of("front-end", "back-end"),
    "cipher": optional(text()),
    "key_size": optional(integer()),
}


def _sees(call: Call, doc: Doc) -> bool:
    return call.caller.admin or doc["is_public"] or call.tenant in doc["_access"]


def find(call: Call, name_or_id: str) -> Doc:
    doc = call.store.get("volume_type", name_or_id) or call.store.first("volume_type", name=name_or_id)
    if doc is None or not _sees(call, doc):
        raise Refusal(404, f"Volume type with name {name_or_id} could not be found.")
    return doc


def _get(call: Call, id: str, rule: str = "") -> Doc:
    if rule:
        call.require_admin(f"volume_extension:{rule}")
    doc = call.store.get("volume_type", id)
    if doc is None or not _sees(call, doc):
        raise Refusal(404, f"Volume type {id} could not be found.")
    return doc


def _view(call: Call, doc: Doc) -> Doc:
    shown = public(doc) | {PUBLIC: doc["is_public"]}
    del shown["project_id"]
    return shown if call.caller.admin else shown | {"extra_specs": {}}


def _save(call: Call, doc: Doc) -> Doc:
    if call.store.others("volume_type", doc, "name"):
        raise Refusal(409, f"Volume Type {doc['name']} already exists.")
    return {"volume_type": _view(call, call.store.put("volume_type", doc))}


def _new(call: Call, name: str) -> Doc:
    doc = {"id": new_id(), "project_id": call.tenant, "name": name, "description": None, "is_public": True}
    return doc | {"extra_specs": {}, "qos_specs_id": None, "_access": [], "_encryption": {}}


def _check_unused(call: Call, doc: Doc) -> None:
    if call.store.ids("volume", _type=doc["id"]):
        raise Refusal(400, "Target volume type is still in use.")


@api.seed
def default_type(call: Call) -> None:
    _save(call, _new(call, DEFAULT) | {"description": "Default Volume Type"})


@api.route("GET", "/types")
def index(call: Call) -> Doc:
    wanted = call.param("is_public", "true").lower() if call.caller.admin else "none"
    docs = [doc for doc in call.store.find("volume_type") if wanted in ("none", str(doc["is_public"]).lower())]
    return {"volume_types": [_view(call, doc) for doc in docs if _sees(call, doc)]}


@api.route("POST", "/types")
def create(call: Call) -> Doc:
    call.require_admin("volume_extension:type_create")
    fields = LABELS | {"name": text(255, 1), "extra_specs": optional(STRINGS), PUBLIC: boolean}
    given = read(call, "volume_type", fields, ["name"], strict=False)
    given |= {"is_public": given.pop(PUBLIC, True), "extra_specs": given.get("extra_specs") or {}}
    return _save(call, _new(call, given["name"]) | given)


@api.route("GET", "/types/{id}")
def show(call: Call, id: str) -> Doc:
    return {"volume_type": _view(call, find(call, DEFAULT) if id == "default" else _get(call, id))}


@api.route("PUT", "/types/{id}")
def update(call: Call, id: str) -> Doc:
    given = read(call, "volume_type", LABELS | {"is_public": optional(boolean)})
    return _save(call, _get(call, id, "type_update") | {name: v for name, v in given.items() if v is not None})


@api.route("DELETE", "/types/{id}", 202)
def delete(call: Call, id: str) -> None:
    doc = _get(call, id, "type_delete")
    if doc["name"] == DEFAULT:
        raise Refusal(400, f"The volume type {id} is a default volume type and cannot be deleted.")
    _check_unused(call, doc)
    call.store.delete("volume_type", id)


@api.route("GET", "/types/{id}/extra_specs")
def show_specs(call: Call, id: str) -> Doc:
    return {"extra_specs": _view(call, _get(call, id))["extra_specs"]}


def _require_unused(call: Call, doc: Doc) -> None:
    if call.store.ids("volume", _type=doc["id"]):
        raise Refusal(400, "Volume Type is currently in use.")


@api.route("POST", "/types/{id}/extra_specs")
def add_specs(call: Call, id: str) -> Doc:
    doc, given = _get(call, id, "types_extra_specs:create"), section(call, "extra_specs", STRINGS)
    _require_unused(call, doc)
    _save(call, doc | {"extra_specs": doc["extra_specs"] | given})
    return {"extra_specs": given}


@api.route("DELETE", "/types/{id}/extra_specs/{key}", 202)
def remove_spec(call: Call, id: str, key: str) -> None:
    doc = _get(call, id, "types_extra_specs:delete")
    _require_unused(call, doc)
    if doc["extra_specs"].pop(key, None) is None:
        raise Refusal(404, f"Volume Type {id} has no extra specs with key {key}.")
    _save(call, doc)


@api.route("GET", "/types/{id}/os-volume-type-access")
def show_access(call: Call, id: str) -> Doc:
    doc = _get(call, id, "volume_type_access:get_all_for_type")
    if doc["is_public"]:
        raise Refusal(404, "Access list not available for public volume types.")
    return {"volume_type_access": [{"volume_type_id": id, "project_id": tenant} for tenant in doc["_access"]]}


@api.route("POST", "/types/{id}/action", 202)
def change_access(call: Call, id: str) -> None:
    doc = _get(call, id, "volume_type_access")
    adding = isinstance(call.body, dict) and "addProjectAccess" in call.body
    tenant = read(call, "addProjectAccess" if adding else "removeProjectAccess", {"project": text()}, ["project"])[
        "project"
    ]
    if doc["is_public"]:
        raise Refusal(400, "Invalid volume type: Type access modification is not applicable to public volume type.")
    if adding and tenant in doc["_access"]:
        raise Refusal(409, f"Volume type access for {id} / {tenant} combination already exists.")
    if not adding and tenant not in doc["_access"]:
        raise Refusal(404, f"Volume type access not found for {id} / {tenant} combination.")
    _save(call, doc | {"_access": sorted({*doc["_access"]} ^ {tenant})})


@api.route("GET", "/types/{id}/encryption")
def show_encryption(call: Call, id: str) -> Doc:
    return dict(_get(call, id, "volume_type_encryption:get")["_encryption"])


@api.route("POST", "/types/{id}/encryption")
def add_encryption(call: Call, id: str) -> Doc:
    doc = _get(call, id, "volume_type_encryption:create")
    given = read(call, "encryption", ENCRYPTION, ["provider", "control_location"], strict=False)
    _check_unused(call, doc)
    if doc["_encryption"]:
        raise Refusal(400, f"Volume type encryption for type {id} already exists.")
    encryption = {
        "cipher": None,
        "key_size": None,
        "volume_type_id": id,
        "encryption_id": new_id(),
        "created_at": now(),
    }
    _save(call, doc | {"_encryption": encryption | given})
    return {"encryption": encryption | given}


def _encrypted(call: Call, id: str) -> Doc:
    doc = _get(call, id, "volume_type_encryption:update")
    _check_unused(call, doc)
    if not doc["_encryption"]:
        raise Refusal(404, f"Volume type encryption for type {id} does not exist.")
    return doc


@api.route("PUT", "/types/{id}/encryption/{encryption}")
def change_encryption(call: Call, id: str, encryption: str) -> Doc:
    doc, given = _encrypted(call, id), read(call, "encryption", ENCRYPTION, strict=False)
    _save(call, doc | {"_encryption": doc["_encryption"] | given})
    return {"encryption": given}


@api.route("DELETE", "/types/{id}/encryption/{encryption}", 202)
def remove_encryption(call: Call, id: str, encryption: str) -> None:
    _save(call, _encrypted(call, id) | {"_encryption": {}})
