"""The service, and what shares are made from: share types, share networks and security services."""

from stacks.sandbox.core.calls import Call, Refusal, new_id, public
from stacks.sandbox.core.checks import boolean, mapping, one_of, optional, read, section, text
from stacks.sandbox.core.plain import Access, Plain, Refers, serve
from stacks.sandbox.core.service import Service
from stacks.sandbox.core.store import Doc

api = Service("share", "v2", ("shared-file-system", "sharev2"), "/share/v2", "manila", microversions=((2, 0), (2, 45)))
api.documents[""] = api.documents["/v2"] = lambda root: {"versions": [api.describe("v2.0", root)]}

WORD = optional(text())
LABELS = {"name": WORD, "description": WORD}
PUBLIC, HANDLES = "share_type_access:is_public", "driver_handles_share_servers"
SPECS = mapping(lambda value: text()(str(value)))


def _saving_type(call: Call, doc: Doc) -> None:
    if HANDLES not in doc["extra_specs"]:
        raise Refusal(400, f"Invalid extra_spec: Required extra specs '{HANDLES}' not specified.")


def _saving_network(call: Call, doc: Doc) -> None:
    if bool(doc["neutron_net_id"]) != bool(doc["neutron_subnet_id"]):
        raise Refusal(400, "Both neutron_net_id and neutron_subnet_id should be specified, or none of them.")


TYPES = Plain(
    "share_type",
    "/types",
    {**LABELS, "name": text(255, 1), PUBLIC: boolean, "extra_specs": SPECS},
    access=Access.ADMIN_WRITES,
    required=("name", "extra_specs"),
    defaults={PUBLIC: True},
    unique=("name",),
    update_method="",
    statuses=(200, 202),
    saving=_saving_type,
)
SERVICES = Plain(
    "security_service",
    "/security-services",
    {
        **LABELS,
        **dict.fromkeys(("server", "dns_ip", "domain", "user", "password"), WORD),
        "type": one_of("ldap", "kerberos", "active_directory"),
    },
    required=("type",),
    defaults={"status": "new"},
    statuses=(200, 202),
)
NETWORKS = Plain(
    "share_network",
    "/share-networks",
    {**LABELS, "neutron_net_id": WORD, "neutron_subnet_id": WORD},
    defaults={"_services": [], **dict.fromkeys(("cidr", "ip_version", "network_type", "segmentation_id"))},
    refers={"_services": Refers("security_service", in_use=403)},
    statuses=(200, 202),
    saving=_saving_network,
)
serve(api, TYPES, SERVICES, NETWORKS)


@api.seed
def default_type(call: Call) -> None:
    specs = {HANDLES: "False", "snapshot_support": "True"}
    doc = {"id": new_id(), "project_id": call.tenant, "name": "default", "description": None, "extra_specs": specs}
    call.store.put("share_type", doc | {PUBLIC: True})


@api.route("GET", "/types")
def list_types(call: Call) -> Doc:
    every = call.caller.admin and call.param("is_public") == "all"
    return {"share_types": [public(doc) for doc in TYPES.matching(call) if every or doc[PUBLIC]]}


@api.route("POST", "/types/{id}/extra_specs")
def add_specs(call: Call, id: str) -> Doc:
    doc, given = TYPES.get(call, id, to_change=True), section(call, "extra_specs", SPECS)
    TYPES.save(call, doc | {"extra_specs": doc["extra_specs"] | given})
    return {"extra_specs": given}


@api.route("DELETE", "/types/{id}/extra_specs/{key}", 202)
def remove_spec(call: Call, id: str, key: str) -> None:
    doc = TYPES.get(call, id, to_change=True)
    if doc["extra_specs"].pop(key, None) is None:
        raise Refusal(404, f"Share type {id} has no extra specs with key {key}.")
    TYPES.save(call, doc)


@api.route("GET", "/security-services")
@api.route("GET", "/security-services/detail")
def list_services(call: Call) -> Doc:
    if network := call.param("share_network_id"):
        docs = call.store.load("security_service", NETWORKS.get(call, network)["_services"])
        return {"security_services": [public(doc) for doc in docs]}
    return SERVICES.index(call)


@api.route("GET", "/share-networks/detail")
def list_networks(call: Call) -> Doc:
    service = call.param("security_service_id")
    docs = [doc for doc in NETWORKS.matching(call) if not service or service in doc["_services"]]
    return {"share_networks": [public(doc) for doc in docs]}


@api.route("POST", "/share-networks/{id}/action")
def change_services(call: Call, id: str) -> Doc:
    network, adding = NETWORKS.get(call, id), isinstance(call.body, dict) and "add_security_service" in call.body
    action, field = f"{'add' if adding else 'remove'}_security_service", "security_service_id"
    service = SERVICES.get(call, read(call, action, {field: text()}, [field])[field])
    held = call.store.load("security_service", network["_services"])
    if adding and any(other["type"] == service["type"] for other in held):
        raise Refusal(409, f"Security service with '{service['type']}' type already added to '{id}' share network")
    if not adding and service not in held:
        raise Refusal(400, f"Failed to dissociate share network {id} and security service {service['id']}.")
    services = sorted({*network["_services"]} ^ {service["id"]})
    return NETWORKS.answer(call, NETWORKS.save(call, network | {"_services": services}))
