"""QoS specs, and the volume types that have them. They slow nothing down."""

from stacks.sandbox.cinder import types
from stacks.sandbox.cinder.base import api
from stacks.sandbox.core.calls import Call, Refusal, new_id
from stacks.sandbox.core.checks import STRINGS, checked, listed, one_of, section, text
from stacks.sandbox.core.plain import Access, Plain, serve
from stacks.sandbox.core.store import Doc


def _deleting(call: Call, doc: Doc) -> None:
    for volume_type in call.store.find("volume_type", qos_specs_id=doc["id"]):
        if not call.flag("force"):
            raise Refusal(400, "Qos specs still in use.")
        call.store.put("volume_type", volume_type | {"qos_specs_id": None})


SPECS = Plain(
    "qos_specs",
    "/qos-specs",
    {},
    plural="qos_specs",
    access=Access.ADMIN,
    unique=("name",),
    statuses=(200, 202),
    deleting=_deleting,
)
serve(api, SPECS)


def _set(call: Call, doc: Doc, given: Doc) -> Doc:
    """Any key that is not the name or the consumer is one of the specs."""
    consumer = checked("consumer", given.pop("consumer", doc["consumer"]), one_of("front-end", "back-end", "both"))
    return SPECS.answer(call, SPECS.save(call, doc | {"consumer": consumer, "specs": doc["specs"] | given}))


@api.route("POST", "/qos-specs")
def create(call: Call) -> Doc:
    call.require_admin("volume_extension:qos_specs_manage:create")
    given = section(call, "qos_specs", STRINGS)
    name = checked("name", given.pop("name", None), text(255, 1))
    return _set(
        call, {"id": new_id(), "project_id": call.tenant, "name": name, "consumer": "back-end", "specs": {}}, given
    )


@api.route("PUT", "/qos-specs/{id}")
def update(call: Call, id: str) -> Doc:
    return _set(call, SPECS.get(call, id, to_change=True), section(call, "qos_specs", STRINGS))


@api.route("PUT", "/qos-specs/{id}/delete_keys", 202)
def remove_keys(call: Call, id: str) -> None:
    doc = SPECS.get(call, id, to_change=True)
    for key in section(call, "keys", listed(text())):
        if doc["specs"].pop(key, None) is None:
            raise Refusal(400, f"QoS spec {id} has no spec with key {key}.")
    SPECS.save(call, doc)


@api.route("GET", "/qos-specs/{id}/associations")
def list_associations(call: Call, id: str) -> Doc:
    docs = call.store.find("volume_type", qos_specs_id=SPECS.get(call, id)["id"])
    return {"qos_associations": [{"association_type": "volume_type", "id": d["id"], "name": d["name"]} for d in docs]}


@api.route("GET", "/qos-specs/{id}/associate", 202)
def associate(call: Call, id: str) -> None:
    SPECS.get(call, id, to_change=True)
    volume_type = types.find(call, call.param("vol_type_id"))
    if volume_type["qos_specs_id"] not in (None, id):
        raise Refusal(400, f"Type {volume_type['id']} is already associated with another qos specs.")
    call.store.put("volume_type", volume_type | {"qos_specs_id": id})


@api.route("GET", "/qos-specs/{id}/disassociate", 202)
def disassociate(call: Call, id: str) -> None:
    SPECS.get(call, id, to_change=True)
    if (volume_type := types.find(call, call.param("vol_type_id")))["qos_specs_id"] == id:
        call.store.put("volume_type", volume_type | {"qos_specs_id": None})
