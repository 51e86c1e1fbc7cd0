"""Forwarding single TCP or UDP ports of a floating IP."""

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import address, identifier, integer, one_of, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import bad_request
from stacks.sandbox.neutron.bodies import NAME, REQUIRED, Field
from stacks.sandbox.neutron.collection import Collection
from stacks.sandbox.neutron.ports.ports import PORTS
from stacks.sandbox.neutron.routers.floating import FLOATING_IPS, address_on, router_between
from stacks.sandbox.neutron.serving import serve

PORT_NUMBER = Field(integer(1, 65535), REQUIRED)
PROTOCOL = one_of("tcp", "udp", "icmp", "icmp6", "sctp", "dccp")
UNIQUE = [
    ("_floating", "protocol", "external_port"),
    ("internal_port_id", "internal_ip_address", "protocol", "internal_port"),
]


class Forwardings(Collection):
    kind = "port_forwarding"
    path = "/floatingips/{floating}/port_forwardings"
    parent = (FLOATING_IPS, "_floating")
    standard = False
    missing = "PortForwardingNotFound: Port Forwarding {} could not be found."
    fields = {
        "external_port": PORT_NUMBER,
        "internal_port": PORT_NUMBER,
        "internal_ip_address": Field(address, REQUIRED),
        "internal_port_id": Field(identifier, REQUIRED),
        "protocol": Field(lambda name: PROTOCOL(text()(name).lower()), "tcp"),
        "description": NAME,
    }

    def creating(self, call: Call, doc: Doc) -> None:
        self.updating(call, doc, doc, doc)

    def updating(self, call: Call, old: Doc, doc: Doc, given: Doc) -> None:
        floating, port = FLOATING_IPS.get(call, doc["_floating"]), PORTS.get(call, doc["internal_port_id"])
        if floating["port_id"]:
            message = (
                f"Floating IP {floating['floating_ip_address']} is already associated with port {floating['port_id']}."
            )
            raise Refusal(409, message, "FloatingIPPortAlreadyAssociated")
        if call.store.ids("floatingip", port_id=port["id"]):
            message = f"Cannot create port forwarding to port {port['id']}, as it already has a floating IP."
            raise Refusal(409, message, "PortHasBindingFloatingIP")
        fixed = address_on(port, doc["internal_ip_address"])
        router = router_between(call, floating["floating_network_id"], port, fixed)
        for names in UNIQUE:
            if call.store.others(self.kind, doc, *names):
                raise bad_request(self.kind, "A duplicate port forwarding entry with same attributes already exists")
        doc["_behind"] = f"{router}/{fixed['subnet_id']}"
        FLOATING_IPS.save(call, floating | {"router_id": router})

    def deleting(self, call: Call, doc: Doc) -> None:
        if len(call.store.ids(self.kind, _floating=doc["_floating"])) == 1:
            floating = call.store.need("floatingip", doc["_floating"])
            FLOATING_IPS.save(call, floating | {"router_id": None})


serve(Forwardings())
