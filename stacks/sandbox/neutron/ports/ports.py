"""Ports."""

import random
import re
from ipaddress import ip_network
from typing import Any

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import (
    address,
    anything,
    boolean,
    cidr,
    identifier,
    listed,
    mapping,
    one_of,
    optional,
    record,
    text,
)
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import bad_request, disallowed
from stacks.sandbox.neutron.bodies import NAME, REQUIRED, Field
from stacks.sandbox.neutron.collection import COLLECTIONS, Collection
from stacks.sandbox.neutron.networks.networks import NETWORKS
from stacks.sandbox.neutron.networks.pools import ip_version
from stacks.sandbox.neutron.networks.rbac import is_shared
from stacks.sandbox.neutron.ports import addresses
from stacks.sandbox.neutron.qos import QOS_POLICY, check_policy
from stacks.sandbox.neutron.security import GROUPS, default_group
from stacks.sandbox.neutron.serving import serve

INTERFACE, GATEWAY, FLOATING = "network:router_interface", "network:router_gateway", "network:floatingip"
FIXED_IPS = listed(record({"subnet_id": identifier, "ip_address": address}))
VNIC_TYPES = (
    *("normal", "direct", "macvtap", "baremetal", "direct-physical", "virtio-forwarder", "smart-nic", "vdpa"),
    *("accelerator-direct", "accelerator-direct-physical", "remote-managed"),
)
DHCP_OPTION = record({"opt_name": text(64, 1), "opt_value": optional(text()), "ip_version": ip_version}, ["opt_name"])


def _mac(value: Any) -> str:
    if not re.fullmatch(r"([0-9a-fA-F]{2}[:-]){5}[0-9a-fA-F]{2}", str(value)):
        raise ValueError(f"'{value}' is not a valid MAC address")
    return str(value).lower().replace("-", ":")


def _address_or_range(value: Any) -> Any:
    if ip_network(cidr(value)).is_multicast:
        raise Refusal(400, f"IP {value} is a multicast address, which is not supported.")
    return value


class Ports(Collection):
    kind = "port"
    path = "/ports"
    fields = {
        "name": NAME,
        "network_id": Field(identifier, REQUIRED, put=False),
        "admin_state_up": Field(boolean, True),
        "mac_address": Field(optional(_mac)),
        "fixed_ips": Field(FIXED_IPS),
        "device_id": NAME,
        "device_owner": NAME,
        "security_groups": Field(listed(identifier)),
        "port_security_enabled": Field(boolean),
        "allowed_address_pairs": Field(
            listed(record({"ip_address": _address_or_range, "mac_address": _mac}, ["ip_address"]), 10), []
        ),
        "extra_dhcp_opts": Field(listed(DHCP_OPTION), []),
        "binding:vnic_type": Field(one_of(*VNIC_TYPES), "normal"),
        "binding:host_id": Field(optional(text()), "", admin=True),
        "binding:profile": Field(optional(mapping()), {}, admin=True),
        "dns_name": NAME,
        "qos_policy_id": QOS_POLICY,
        "propagate_uplink_status": Field(boolean, True),
        "tags": Field(anything, put=False),  # taken, and dropped
    }
    derived = ("status", "trunk_details", "dns_assignment", "ip_allocation")
    admin_sees = ("binding:host_id", "binding:profile")

    def sees(self, call: Call, doc: Doc) -> bool:
        return call.owns(doc) or doc["_network_owner"] == call.tenant

    def lent(self, call: Call) -> list[str]:
        return list(call.store.ids("port", _lent_by=call.tenant))

    def get_own(self, call: Call, id: str, action: str) -> Doc:
        return self.get(call, id) if action == "delete_port" else super().get_own(call, id, action)

    def derive(self, call: Call, doc: Doc) -> Doc:
        if not (trunk := call.store.first("trunk", port_id=doc["id"])):
            return {}
        subports = [
            s | {"mac_address": call.store.need("port", s["port_id"])["mac_address"]} for s in trunk["sub_ports"]
        ]
        return {"trunk_details": {"trunk_id": trunk["id"], "sub_ports": subports}}

    def creating(self, call: Call, doc: Doc) -> None:
        network = NETWORKS.get(call, doc["network_id"])
        if not call.owns(network):
            _check_guest(call, "create_port", network, doc)
        owner, trusted = network["project_id"], doc["device_owner"].startswith("network:")
        doc |= {"status": "DOWN", "_network_owner": owner, "_lent_by": owner if owner != doc["project_id"] else None}
        doc.setdefault("port_security_enabled", network["port_security_enabled"] and not trusted)
        if "security_groups" not in doc:
            doc["security_groups"] = [default_group(call, doc["project_id"])] if doc["port_security_enabled"] else []
        doc.setdefault("mac_address", None)
        doc["ip_allocation"] = "none" if doc.get("fixed_ips") == [] else "immediate"
        _settle(call, doc, doc)
        addresses.assign(call, doc, doc.get("fixed_ips"), None)

    def updating(self, call: Call, old: Doc, doc: Doc, given: Doc) -> None:
        if "mac_address" in given and not call.caller.admin:
            raise disallowed("update_port", "mac_address")
        if not call.caller.admin and doc["_network_owner"] != call.tenant:
            _check_guest(call, "update_port", call.store.need("network", doc["network_id"]), given)
        if "extra_dhcp_opts" in given:
            doc["extra_dhcp_opts"] = old["extra_dhcp_opts"] + given["extra_dhcp_opts"]
        _settle(call, doc, given)
        if "fixed_ips" in given:
            addresses.assign(call, doc, given["fixed_ips"], old["fixed_ips"])
            _check_moved(call, old, doc, given["fixed_ips"])

    def check_direct_delete(self, call: Call, doc: Doc) -> None:
        owner = doc["device_owner"]
        if owner.startswith("compute:") and not call.caller.admin:
            raise disallowed("delete_port")
        holder = "floatingip" if owner == FLOATING else "router"
        if owner in (INTERFACE, GATEWAY, FLOATING) and doc["device_id"] in call.store.ids(holder):
            message = f"Port {doc['id']} cannot be deleted directly via the port API: has device owner {owner}."
            raise Refusal(409, message, "ServicePortInUse")

    def deleting(self, call: Call, doc: Doc) -> None:
        store, id = call.store, doc["id"]
        if trunk := store.first("trunk", port_id=id):
            raise Refusal(
                409, f"Port {id} is currently a parent port for trunk {trunk['id']}.", "PortInUseAsTrunkParent"
            )
        if trunk := store.first("trunk", sub_ports__port_id=id):
            raise Refusal(409, f"Port {id} is currently a subport for trunk {trunk['id']}.", "PortInUseAsSubPort")
        for floating in store.find("floatingip", port_id=id):
            COLLECTIONS["floatingip"].update(call, floating, {"port_id": None})
        for forwarding in store.find("port_forwarding", internal_port_id=id):
            COLLECTIONS["port_forwarding"].delete(call, forwarding)


def _check_guest(call: Call, action: str, network: Doc, given: Doc) -> None:
    """What only a network's owner may choose."""
    if action == "create_port" and not is_shared(call, network["id"]):
        raise disallowed(action)
    if any("ip_address" in fixed for fixed in given.get("fixed_ips", ())):
        raise disallowed(action, "fixed_ips")
    if given.get("device_owner", "").startswith("network:"):
        raise disallowed(action, "device_owner")
    for name in ("mac_address", "port_security_enabled", "allowed_address_pairs"):
        if given.get(name) not in (None, []):
            raise disallowed(action, name)


def _check_moved(call: Call, old: Doc, doc: Doc, asked: list[Doc]) -> None:
    """An address under a floating IP must be asked for by its number, even where it would have been kept."""
    lost = [fixed for fixed in old["fixed_ips"] if fixed not in doc["fixed_ips"]]
    unnamed = {fixed["ip_address"] for fixed in old["fixed_ips"]} - {fixed.get("ip_address") for fixed in asked}
    if lost and doc["device_owner"] == INTERFACE and doc["device_id"] in call.store.ids("router"):
        raise bad_request("ports", f"IP updates for port {doc['id']} are not allowed")
    if any(call.store.ids("floatingip", port_id=doc["id"], fixed_ip_address=address) for address in unnamed):
        reason = f"Cannot update the fixed_ips of the port {doc['id']}, because its original fixed_ip has been"
        raise bad_request("port", f"{reason} associated to a floating ip")


def _settle(call: Call, doc: Doc, given: Doc) -> None:
    check_policy(call, given)
    if (router := call.store.get("router", given.get("device_id"))) and not call.owns(router):
        message = f"The device_id {router['id']} is not owned by your tenant or is another tenant's router."
        raise Refusal(409, message, "DeviceIDNotOwnedByTenant")
    for group in given.get("security_groups", ()):
        GROUPS.get(call, group)
    doc["security_groups"] = list(dict.fromkeys(doc["security_groups"]))
    _check_security(doc, given)
    if "mac_address" in given:
        _settle_mac(call, doc)
    pairs = [{"mac_address": doc["mac_address"]} | pair for pair in doc["allowed_address_pairs"]]
    doc["allowed_address_pairs"] = pairs
    for block in (ip_network(pair["ip_address"], strict=False) for pair in pairs):
        multicast = ip_network("224.0.0.0/4" if block.version == 4 else "ff00::/8")
        if str(block) != "0.0.0.0/0" and block.overlaps(multicast):
            raise Refusal(400, f"Subnet {block} overlaps with multicast range {multicast}, which is not supported.")
    if len({(pair["mac_address"], pair["ip_address"]) for pair in pairs}) < len(pairs):
        raise Refusal(400, "Request contains duplicate address pair.", "DuplicateAddressPairInRequest")
    options = {(option["opt_name"], option.get("ip_version", 4)): option for option in doc["extra_dhcp_opts"]}
    doc["extra_dhcp_opts"] = [
        {"ip_version": 4} | each for each in options.values() if each.get("opt_value") is not None
    ]


def _check_security(doc: Doc, given: Doc) -> None:
    if doc["port_security_enabled"]:
        return
    if given.get("security_groups"):
        message = "Port security must be enabled and port must have an IP address in order to use security groups."
        raise Refusal(400, message, "PortSecurityAndIPRequiredForSecurityGroups")
    if doc["security_groups"]:
        message = "Port has security group associated. Cannot disable port security or IP address until security group"
        raise Refusal(409, f"{message} is removed.", "PortSecurityPortHasSecurityGroup")
    if doc["allowed_address_pairs"]:
        message = "Port Security must be enabled in order to have allowed address pairs on a port."
        raise Refusal(409, message, "AddressPairAndPortSecurityRequired")


def _settle_mac(call: Call, doc: Doc) -> None:
    chosen = doc["mac_address"]
    while True:
        doc["mac_address"] = chosen or "fa:16:3e:" + random.randbytes(3).hex(":")
        if not call.store.others("port", doc, "mac_address", "network_id"):
            return
        if chosen:
            message = (
                f"Unable to complete operation for network {doc['network_id']}. The mac address {chosen} is in use."
            )
            raise Refusal(409, message, "MacAddressInUse")


PORTS = serve(Ports(), quota=True)
