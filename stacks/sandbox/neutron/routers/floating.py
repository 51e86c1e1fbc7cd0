"""Floating IPs."""

from stacks.sandbox.core.calls import Call, Refusal, public
from stacks.sandbox.core.checks import address, identifier, optional
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import bad_request, disallowed
from stacks.sandbox.neutron.bodies import NAME, REQUIRED, Field
from stacks.sandbox.neutron.collection import Collection
from stacks.sandbox.neutron.networks.networks import NETWORKS
from stacks.sandbox.neutron.ports.ports import FLOATING, INTERFACE, PORTS
from stacks.sandbox.neutron.qos import QOS_POLICY, check_policy
from stacks.sandbox.neutron.serving import serve

UNBOUND = {"port_id": None, "fixed_ip_address": None, "router_id": None, "_behind": None}
PORT_DETAILS = ("name", "network_id", "mac_address", "admin_state_up", "status", "device_id", "device_owner")


class FloatingIPs(Collection):
    kind = "floatingip"
    path = "/floatingips"
    missing = "FloatingIPNotFound: Floating IP {} could not be found"
    fields = {
        "floating_network_id": Field(identifier, REQUIRED, put=False),
        "floating_ip_address": Field(optional(address), None, put=False),
        "subnet_id": Field(optional(identifier), put=False),
        "port_id": Field(optional(identifier), None),
        "fixed_ip_address": Field(optional(address), None),
        "dns_name": Field(NAME.check, "", put=False),
        "dns_domain": Field(NAME.check, "", put=False),
        "qos_policy_id": QOS_POLICY,
    }
    derived = ("router_id", "status", "port_details", "port_forwardings")

    def derive(self, call: Call, doc: Doc) -> Doc:
        port = call.store.get("port", doc["port_id"])
        forwardings = call.store.find("port_forwarding", _floating=doc["id"])
        return {
            "port_details": {name: port[name] for name in PORT_DETAILS} if port else None,
            "port_forwardings": [public(rule) for rule in forwardings],
        }

    def creating(self, call: Call, doc: Doc) -> None:
        network = doc["floating_network_id"]
        if doc["floating_ip_address"] and not call.caller.admin:
            raise disallowed("create_floatingip", "floating_ip_address")
        if not NETWORKS.get(call, network)["router:external"]:
            raise bad_request("floatingip", f"Network {network} is not a valid external network")
        if not call.store.ids("subnet", network_id=network, ip_version=4):
            raise bad_request("floatingip", f"Network {network} does not contain any IPv4 subnet")
        wanted = {"subnet_id": doc.pop("subnet_id", None), "ip_address": doc["floating_ip_address"]}
        wanted = {name: value for name, value in wanted.items() if value}
        given = {"network_id": network, "device_id": doc["id"], "device_owner": FLOATING}
        port = PORTS.create(call.elevated(""), given | ({"fixed_ips": [wanted]} if wanted else {}))
        doc |= {"floating_ip_address": port["fixed_ips"][0]["ip_address"], "revision_number": 0}
        doc["status"] = "DOWN"  # as on any cloud with no agent to carry packets
        self.updating(call, doc, doc, dict(doc))

    def updating(self, call: Call, old: Doc, doc: Doc, given: Doc) -> None:
        check_policy(call, given)
        if given.get("fixed_ip_address") and not given.get("port_id"):
            raise bad_request("floatingip", "fixed_ip_address cannot be specified without a port_id")
        if given.get("port_id"):
            _associate(call, doc, PORTS.get(call, given["port_id"]), given.get("fixed_ip_address"))
        elif "port_id" in given or not given:
            doc |= UNBOUND

    def deleting(self, call: Call, doc: Doc) -> None:
        call.store.delete_where("port_forwarding", _floating=doc["id"])
        call.store.delete_where("port", device_id=doc["id"], device_owner=FLOATING)


def _associate(call: Call, doc: Doc, port: Doc, wanted: str | None) -> None:
    if call.store.ids("port_forwarding", _floating=doc["id"]):
        message = f"Floating IP {doc['id']} in use by Port Forwarding resources."
        raise Refusal(409, message, "FipInUseByPortForwarding")
    fixed, network = address_on(port, wanted), doc["floating_network_id"]
    router = router_between(call, network, port, fixed)
    rivals = call.store.ids(
        "floatingip", port_id=port["id"], fixed_ip_address=fixed["ip_address"], floating_network_id=network
    )
    if {*rivals} - {doc["id"]}:
        message = (
            f"Cannot associate floating IP {doc['floating_ip_address']} ({doc['id']}) with port {port['id']} using"
        )
        message += f" fixed IP {fixed['ip_address']}, as that fixed IP already has a floating IP on external network"
        raise Refusal(409, f"{message} {network}.", "FloatingIPPortAlreadyAssociated")
    doc |= {"fixed_ip_address": fixed["ip_address"], "router_id": router}
    doc["_behind"] = f"{router}/{fixed['subnet_id']}"


def address_on(port: Doc, wanted: str | None) -> Doc:
    choices: list[Doc] = [
        f for f in port["fixed_ips"] if ":" not in f["ip_address"] and wanted in (None, f["ip_address"])
    ]
    if wanted and not choices:
        raise bad_request("floatingip", f"Port {port['id']} does not have fixed ip {wanted}")
    if not choices:
        raise bad_request("floatingip", f"Cannot add floating IP to port {port['id']} that has no fixed IPv4 addresses")
    if len(choices) > 1:
        reason = f"Port {port['id']} has multiple fixed IPv4 addresses.  Must provide a specific IPv4 address"
        raise bad_request("floatingip", f"{reason} when assigning a floating IP")
    return choices[0]


def router_between(call: Call, external: str, port: Doc, fixed: Doc) -> str:
    for interface in call.store.find("port", fixed_ips__subnet_id=fixed["subnet_id"], device_owner=INTERFACE):
        router = call.store.get("router", interface["device_id"])
        if router and (router["external_gateway_info"] or {}).get("network_id") == external:
            return str(router["id"])
    message = f"External network {external} is not reachable from subnet {fixed['subnet_id']}.  Therefore, cannot"
    raise Refusal(
        404, f"{message} associate Port {port['id']} with a Floating IP.", "ExternalGatewayForFloatingIPNotFound"
    )


FLOATING_IPS = serve(FloatingIPs(), quota=True)
