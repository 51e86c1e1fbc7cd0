"""Networks: private, shared, external and provider ones."""

from stacks.sandbox.core.calls import ZONE, Call, Refusal
from stacks.sandbox.core.checks import boolean, integer, listed, one_of, optional, text
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import invalid
from stacks.sandbox.neutron.bodies import NAME, Field
from stacks.sandbox.neutron.collection import COLLECTIONS, Collection
from stacks.sandbox.neutron.networks.rbac import EXTERNAL, SHARED, is_shared, lend_to_all
from stacks.sandbox.neutron.qos import QOS_POLICY, check_policy
from stacks.sandbox.neutron.security import default_group
from stacks.sandbox.neutron.serving import serve

TYPE, PHYSICAL, SEGMENT = PROVIDER = ("provider:network_type", "provider:physical_network", "provider:segmentation_id")
TUNNELS = ("vxlan", "gre", "geneve")


class Networks(Collection):
    kind = "network"
    path = "/networks"
    fields = {
        "name": NAME,
        "admin_state_up": Field(boolean, True),
        "shared": Field(boolean, False, admin=True),
        "router:external": Field(boolean, False, admin=True),
        "is_default": Field(boolean, False, admin=True),
        "port_security_enabled": Field(boolean, True),
        "mtu": Field(integer()),
        "dns_domain": NAME,
        "qos_policy_id": QOS_POLICY,
        "availability_zone_hints": Field(listed(text()), [], put=False),
        "vlan_transparent": Field(boolean, False, put=False),
        TYPE: Field(one_of("flat", "vlan", "local", *TUNNELS), admin=True),
        PHYSICAL: Field(optional(text(64)), None, admin=True),
        SEGMENT: Field(optional(integer(1, 2**24 - 1)), None, admin=True),
    }
    derived = ("status", "subnets", "availability_zones", "ipv4_address_scope", "ipv6_address_scope")
    admin_sees = PROVIDER

    def derive(self, call: Call, doc: Doc) -> Doc:
        return {"subnets": list(call.store.ids("subnet", network_id=doc["id"])), "shared": is_shared(call, doc["id"])}

    def creating(self, call: Call, doc: Doc) -> None:
        doc |= {"status": "ACTIVE", "availability_zones": [], "ipv4_address_scope": None, "ipv6_address_scope": None}
        if unknown := [zone for zone in doc["availability_zone_hints"] if zone != ZONE]:
            raise Refusal(404, f"AvailabilityZone {unknown[0]} could not be found.", "AvailabilityZoneNotFound")
        if TYPE not in doc and (doc[PHYSICAL] or doc[SEGMENT]):
            raise invalid("network_type required if other provider attributes specified")
        doc.setdefault(TYPE, "vxlan")
        check_segment(call, doc)
        if not doc["router:external"]:
            default_group(call, doc["project_id"])
        self._settle(call, doc, doc)

    def updating(self, call: Call, old: Doc, doc: Doc, given: Doc) -> None:
        if changed := [name for name in PROVIDER if doc[name] != old[name]]:
            if changed != [SEGMENT] or doc[TYPE] != "vlan":
                raise invalid(
                    f"Plugin does not support updating the following provider network attributes: {changed[0]}"
                )
            check_segment(call, doc)
        self._settle(call, doc, given)

    def _settle(self, call: Call, doc: Doc, given: Doc) -> None:
        largest = 1450 if doc[TYPE] in TUNNELS else 1500
        doc["mtu"] = doc.get("mtu") or largest
        if doc["mtu"] > largest:
            raise invalid(f"Requested MTU is too big, maximum is {largest}")
        check_policy(call, given)
        for name, action in (("shared", SHARED), ("router:external", EXTERNAL)):
            if name in given:
                lend_to_all(call, self.kind, doc, action, given[name])

    def deleting(self, call: Call, doc: Doc) -> None:
        if ports := call.store.ids("port", network_id=doc["id"]):
            message = f"Unable to complete operation on network {doc['id']}. There are one or more ports still in use"
            raise Refusal(409, f"{message} on the network, id for these ports is: {','.join(ports)}.", "NetworkInUse")
        for subnet in call.store.find("subnet", network_id=doc["id"]):
            COLLECTIONS["subnet"].delete(call, subnet)
        call.store.delete_where("segment", network_id=doc["id"])


def check_segment(call: Call, doc: Doc) -> None:
    kind, physical, segment = (doc[name] for name in PROVIDER)
    if physical and kind not in ("flat", "vlan"):
        raise invalid(f"provider:physical_network specified for {kind} network")
    if not physical and (kind == "flat" or (kind == "vlan" and segment)):
        raise invalid(f"physical_network required for {kind} provider network")
    if segment and (kind in ("flat", "local") or (kind == "vlan" and segment > 4094)):
        raise invalid(f"segmentation_id {segment} is not possible for {kind} provider network")
    doc["_segment"] = f"{kind}/{physical}/{segment}" if segment or kind == "flat" else None
    if doc["_segment"] and any(call.store.ids(holder, _segment=doc["_segment"]) for holder in ("network", "segment")):
        if kind == "flat":
            message = f"Unable to create the flat network. Physical network {physical} is in use."
            raise Refusal(409, message, "FlatNetworkInUse")
        if kind == "vlan":
            message = f"Unable to create the network. The VLAN {segment} on physical network {physical} is in use."
            raise Refusal(409, message, "VlanIdInUse")
        raise Refusal(409, f"Unable to create the network. The tunnel ID {segment} is in use.", "TunnelIdInUse")


NETWORKS = serve(Networks(), quota=True)
