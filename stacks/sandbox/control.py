"""What no real cloud offers: breaking things on purpose. Every route is about the caller's own tenant."""

from stacks.sandbox.cinder.base import QUOTAS as VOLUME_QUOTAS
from stacks.sandbox.core import contents, faults
from stacks.sandbox.core.calls import Call, Refusal, timestamp
from stacks.sandbox.core.checks import boolean, mapping, one_of, read, section, text
from stacks.sandbox.core.log import CallLog
from stacks.sandbox.core.service import Service
from stacks.sandbox.core.store import Doc, Store
from stacks.sandbox.keystone import word_error
from stacks.sandbox.neutron.base import QUOTAS as NETWORK_QUOTAS
from stacks.sandbox.neutron.collection import COLLECTIONS
from stacks.sandbox.nova.base import QUOTAS as COMPUTE_QUOTAS
from stacks.sandbox.nova.views import status_of
from stacks.sandbox.octavia.parts import PARTS

LOG = "sandbox.log"
QUOTAS = {quotas.service: quotas for quotas in (NETWORK_QUOTAS, COMPUTE_QUOTAS, VOLUME_QUOTAS)}
BOOKKEEPING = {"seed", "timer", "stalled", "fault", "quota", "cursor"}
DETAILS = ("network_id", "cidr", "fixed_ips", "device_id", "device_owner", "floating_ip_address", "port_id", "size")
DEPENDENTS = {  # what other tenants, or none, may own
    "network": [("port", "network_id"), ("subnet", "network_id"), ("floatingip", "floating_network_id")],
    "project": [("quota", "project_id")],
    "router": [("port", "device_id")],
    "floatingip": [("port", "device_id")],
    "port": [("trunk", "port_id"), ("trunk", "sub_ports__port_id")],
}
SERVER_STATES = {"ERROR": "error", "ACTIVE": "active", "SHUTOFF": "stopped"}

api = Service("control", "", ("sandbox",), "/control", "sandbox", word_error)


@api.route("GET", "/things")
def list_things(call: Call) -> Doc:
    """Leaves out what is given to every tenant: the default security group and its first rules."""
    kinds = [kind for kind in call.store.kinds() if kind not in BOOKKEEPING]
    found = {kind: call.store.find(kind, project_id=call.tenant) for kind in sorted(kinds)}
    things = {kind: [_summary(kind, doc) for doc in docs if not doc.get("_given")] for kind, docs in found.items()}
    return {"things": {kind: rows for kind, rows in things.items() if rows}}


def _summary(kind: str, doc: Doc) -> Doc:
    return {
        "id": doc["name"] if kind == "keypair" else doc["id"],
        "name": doc.get("name") or "",
        "status": status_of(doc) if kind == "server" else doc.get("status", ""),
        "undeletable": bool(doc.get("_undeletable")),
        **{name: doc[name] for name in DETAILS if name in doc},
    }


@api.route("DELETE", "/things", 204)
def wipe(call: Call) -> None:
    """Forgets the tenant's things, rules, quotas and calls, and whatever cannot exist without them."""
    for kind in call.store.kinds():
        _forget(call.store, kind, project_id=call.tenant)
    _log(call).clear(call.tenant)


def _forget(store: Store, kind: str, **equal: str) -> None:
    for id in list(store.ids(kind, **equal)):
        store.delete(kind, id)
        for dependent, field in DEPENDENTS.get(kind, ()):
            _forget(store, dependent, **{field: id})


def _own(call: Call, kind: str, id: str) -> Doc:
    doc = call.store.get(kind, id)
    if doc is None or doc["project_id"] != call.tenant:
        raise Refusal(404, f"This tenant has no {kind} {id}.")
    return doc


@api.route("PUT", "/things/{kind}/{id}")
def tamper(call: Call, kind: str, id: str) -> Doc:
    fields = {"status": text(40, 1), "message": text(1000)}
    if kind == "server":
        fields["status"] = one_of(*SERVER_STATES)
    elif kind == "volume":
        fields["undeletable"] = boolean
    elif kind not in ("snapshot", "backup", "image", "share", "zone", "recordset", *COLLECTIONS, *PARTS):
        raise Refusal(404, f"The state of a {kind} cannot be set.")
    doc, given = _own(call, kind, id), read(call, kind, fields)
    if "undeletable" in given:
        doc["_undeletable"] = given["undeletable"]
    if "status" in given and kind == "server":
        fault = {"code": 500, "created": timestamp(), "message": given.get("message", "The hypervisor failed.")}
        doc |= {"vm_state": SERVER_STATES[given["status"]], "task_state": None, "fault": fault}
    elif "status" in given:
        doc["status"] = given["status"]
    return {kind: _summary(kind, call.store.put(kind, doc))}


@api.route("POST", "/contents")
def write_contents(call: Call) -> Doc:
    contents.write_all(call.store, call.tenant)
    return list_contents(call)


@api.route("GET", "/contents")
def list_contents(call: Call) -> Doc:
    return {"contents": contents.held(call.store, call.tenant), "copies": contents.copies(call.store, call.tenant)}


@api.route("GET", "/quotas")
def show_quotas(call: Call) -> Doc:
    return {"quotas": {name: quotas.details(call.store, call.tenant) for name, quotas in QUOTAS.items()}}


@api.route("PUT", "/quotas")
def set_quotas(call: Call) -> Doc:
    """No two services have a quota of the same name, so the name is enough."""
    for name, limit in section(call, "quotas", mapping()).items():
        owners = [quotas for quotas in QUOTAS.values() if name in quotas.usages]
        if not owners:
            known = ", ".join(known for quotas in QUOTAS.values() for known in quotas.usages)
            raise Refusal(400, f'There is no quota "{name}". There are: {known}.')
        owners[0].change(call.store, call.tenant, {name: limit})
    return show_quotas(call)


@api.route("DELETE", "/quotas", 204)
def lift_quotas(call: Call) -> None:
    call.store.delete_where("quota", project_id=call.tenant)


@api.route("POST", "/faults", 201)
def add_fault(call: Call) -> Doc:
    return {"fault": faults.add(call)}


@api.route("GET", "/faults")
def list_faults(call: Call) -> Doc:
    return {"faults": call.store.find("fault", project_id=call.tenant)}


@api.route("DELETE", "/faults", 204)
def clear_faults(call: Call) -> None:
    for rule in list(call.store.ids("fault", project_id=call.tenant)):
        faults.clear(call.store, rule)


@api.route("DELETE", "/faults/{id}", 204)
def clear_fault(call: Call, id: str) -> None:
    faults.clear(call.store, _own(call, "fault", id)["id"])


def _log(call: Call) -> CallLog:
    log: CallLog = call.environ[LOG]
    return log


@api.route("GET", "/calls")
def list_calls(call: Call) -> Doc:
    return _log(call).show(call.tenant)


@api.route("DELETE", "/calls", 204)
def clear_calls(call: Call) -> None:
    _log(call).clear(call.tenant)
