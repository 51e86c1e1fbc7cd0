"""Load balancers, each with a port for its address."""

from stacks.sandbox.core.calls import Call, Refusal, new_id
from stacks.sandbox.core.checks import address, identifier, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.networks.subnets import SUBNETS
from stacks.sandbox.neutron.ports.ports import PORTS
from stacks.sandbox.octavia import amphorae
from stacks.sandbox.octavia.offerings import PROVIDERS
from stacks.sandbox.octavia.parts import DESCRIBED, PARTS, Part, invalid, links, serve


class Balancers(Part):
    kind = key = "loadbalancer"
    title, plural = "Load Balancer", "loadbalancers"
    fixed = {
        "vip_subnet_id": identifier,
        "vip_address": address,
        "provider": text(64),
        "flavor_id": identifier,
        "availability_zone": text(),
    }
    changeable = DESCRIBED
    required = ("vip_subnet_id",)
    defaults = {"provider": "amphora"}

    def owner(self, call: Call, doc: Doc) -> Doc:
        owner = {"project_id": doc["project_id"] or call.tenant, "_balancer": doc["id"]}
        if not call.owns(owner):
            raise Refusal(403, "Policy does not allow this request to be performed.")
        return owner

    def checking(self, call: Call, doc: Doc, given: Doc) -> None:
        if "vip_subnet_id" not in given:
            return
        if doc["provider"] not in PROVIDERS:
            raise Refusal(400, f"Provider '{doc['provider']}' is not enabled.")
        for field, kind, key in (("flavor_id", "flavor", "id"), ("availability_zone", "zone", "name")):
            offered = doc[field] and call.store.first(f"loadbalancer_{kind}", **{key: doc[field]})
            if doc[field] and not offered:
                raise invalid("Invalid flavor_id." if kind == "flavor" else "Invalid availability zone.")
            if offered and not offered["enabled"]:
                raise Refusal(400, f"The selected {field} is not allowed in this deployment: {doc[field]}")
        port = _make_port(call, doc)
        doc |= {"vip_port_id": port["id"], "vip_network_id": port["network_id"]}
        doc["vip_address"] = port["fixed_ips"][0]["ip_address"]
        if doc["provider"] != "ovn":
            doc["_amphora"] = new_id()

    def created(self, call: Call, doc: Doc) -> None:
        amphorae.plug_in(call, doc)

    def deleting(self, call: Call, doc: Doc) -> None:
        if any(self.derive(call, doc).values()) and not call.flag("cascade"):
            raise invalid(f"Cannot delete Load Balancer {doc['id']} - it has children")
        doc["_cascade"] = call.flag("cascade")

    def removed(self, call: Call, doc: Doc) -> None:
        PARTS["listener"].remove(call, _balancer=doc["id"])
        PARTS["pool"].remove(call, _balancer=doc["id"])
        amphorae.unplug(call, doc)
        if port := call.store.get("port", doc["vip_port_id"]):
            PORTS.delete(call, port)

    def derive(self, call: Call, doc: Doc) -> Doc:
        return {f"{kind}s": links(call, kind, _balancer=doc["id"]) for kind in ("listener", "pool")}


def _make_port(call: Call, doc: Doc) -> Doc:
    subnet = call.store.get("subnet", doc["vip_subnet_id"])
    if subnet is None or not SUBNETS.sees(call, subnet):
        raise Refusal(400, f"Subnet {doc['vip_subnet_id']} not found.")
    if doc["provider"] != "ovn" and not call.store.need("network", subnet["network_id"])["port_security_enabled"]:
        raise Refusal(500, "Provider 'amphora' reports error: Port security must be enabled on the VIP network.")
    fixed = {"subnet_id": subnet["id"]} | ({"ip_address": doc["vip_address"]} if doc["vip_address"] else {})
    port: Doc = {"name": f"octavia-lb-{doc['id']}", "device_id": f"lb-{doc['id']}", "device_owner": "Octavia"}
    port |= {"network_id": subnet["network_id"], "fixed_ips": [fixed], "admin_state_up": False, "security_groups": []}
    return PORTS.create(call.elevated(doc["project_id"]), port)


BALANCERS = serve(Balancers(), "/lbaas/loadbalancers")
