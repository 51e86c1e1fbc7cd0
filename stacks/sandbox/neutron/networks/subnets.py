"""Subnets."""

from ipaddress import ip_address, ip_network
from itertools import pairwise

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import (
    address,
    boolean,
    cidr,
    identifier,
    integer,
    listed,
    one_of,
    optional,
    record,
    text,
)
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import api, bad_request, invalid
from stacks.sandbox.neutron.bodies import NAME, REQUIRED, Field
from stacks.sandbox.neutron.collection import Collection, grants, lent_ids
from stacks.sandbox.neutron.networks.networks import NETWORKS
from stacks.sandbox.neutron.networks.pools import POOLS, Range, cut, ip_version, span
from stacks.sandbox.neutron.networks.rbac import is_shared
from stacks.sandbox.neutron.networks.segments import segment_ids
from stacks.sandbox.neutron.ports import addresses
from stacks.sandbox.neutron.serving import serve

ROUTES = listed(record({"destination": cidr, "nexthop": address}, ["destination", "nexthop"]))
IPV6_MODE = Field(one_of("slaac", "dhcpv6-stateful", "dhcpv6-stateless"), None, put=False)


class Subnets(Collection):
    kind = "subnet"
    path = "/subnets"
    fields = {
        "name": NAME,
        "network_id": Field(identifier, REQUIRED, put=False),
        "ip_version": Field(ip_version, REQUIRED, put=False),
        "cidr": Field(cidr, put=False),
        "subnetpool_id": Field(optional(identifier), None, put=False),
        "prefixlen": Field(integer(0, 128), put=False),
        "use_default_subnetpool": Field(boolean, put=False),
        "gateway_ip": Field(optional(address)),
        "allocation_pools": Field(listed(record({"start": address, "end": address}, ["start", "end"]))),
        "enable_dhcp": Field(boolean, True),
        "dns_nameservers": Field(listed(address), []),
        "host_routes": Field(ROUTES, []),
        "ipv6_ra_mode": IPV6_MODE,
        "ipv6_address_mode": IPV6_MODE,
        "segment_id": Field(optional(identifier), None, admin=True),
        "service_types": Field(listed(text()), []),
    }
    derived = ("router:external", "shared")

    def sees(self, call: Call, doc: Doc) -> bool:
        return call.owns(doc) or bool(grants(call, doc["network_id"]))

    def lent(self, call: Call) -> list[str]:
        return [id for network in lent_ids(call, "network") for id in call.store.ids("subnet", network_id=network)]

    def derive(self, call: Call, doc: Doc) -> Doc:
        external = {"router:external": call.store.need("network", doc["network_id"])["router:external"]}
        return external | ({"shared": is_shared(call, doc["network_id"])} if "shared" in call.query else {})

    def creating(self, call: Call, doc: Doc) -> None:
        _check_segment(call, doc, None)
        network = NETWORKS.get_own(call, doc["network_id"], "create_subnet")
        block = ip_network(_choose_range(call, doc))
        if block.version != doc["ip_version"]:
            raise invalid(f"cidr '{block}' does not match the ip_version '{doc['ip_version']}'")
        doc |= {"cidr": str(block), "_span": span(block), "revision_number": 0}
        low, high = doc["_span"]
        _check_neighbours(call, doc)
        doc.setdefault("gateway_ip", str(block[min(1, high - low) if block.version == 4 else 0]))
        doc["allocation_pools"] = doc.get("allocation_pools") or _whole_range(block, doc["gateway_ip"])
        _check_modes(doc, block)
        _check_addresses(doc, block)
        if doc["subnetpool_id"]:
            network[f"ipv{block.version}_address_scope"] = POOLS.get(call, doc["subnetpool_id"])["address_scope_id"]
        NETWORKS.save(call, network)
        for port in call.store.find("port", network_id=network["id"]) if addresses.is_automatic(doc) else ():
            if not port["device_owner"].startswith("network:"):
                addresses.set_addresses(port, [*port["fixed_ips"], addresses.from_mac(doc, port)])
                call.store.put("port", port)

    def updating(self, call: Call, old: Doc, doc: Doc, given: Doc) -> None:
        _check_segment(call, doc, old.get("segment_id"))
        _check_modes(doc, ip_network(doc["cidr"]))
        _check_addresses(doc, ip_network(doc["cidr"]))
        port = call.store.get("port", addresses.holder(call, doc["id"], old["gateway_ip"]))
        if port and doc["gateway_ip"] != old["gateway_ip"] and port["device_owner"].startswith("network:router"):
            message = f"Current gateway ip {old['gateway_ip']} already in use by port {port['id']}. Unable to update."
            raise Refusal(409, message, "GatewayIpInUse")

    def deleting(self, call: Call, doc: Doc) -> None:
        for id in list(call.store.ids("port", fixed_ips__subnet_id=doc["id"])):
            port = call.store.need("port", id)
            if not addresses.is_automatic(doc) or port["device_owner"].startswith("network:router"):
                message = f"Unable to complete operation on subnet {doc['id']}: One or more ports have an IP allocation"
                raise Refusal(409, f"{message} from this subnet.", "SubnetInUse")
            addresses.set_addresses(port, [fixed for fixed in port["fixed_ips"] if fixed["subnet_id"] != doc["id"]])
            call.store.put("port", port)
        call.store.delete("cursor", doc["id"])


def _check_segment(call: Call, doc: Doc, before: str | None) -> None:
    if doc.get("segment_id") not in (before, *(() if before else segment_ids(call, doc["network_id"]))):
        raise invalid(f"A subnet can only be given a segment of its own network, {doc['network_id']}, and only once")


def _choose_range(call: Call, doc: Doc) -> str:
    length = doc.pop("prefixlen", None)
    if doc.pop("use_default_subnetpool", False):
        if not (default := call.store.first("subnetpool", is_default=True, ip_version=doc["ip_version"])):
            raise bad_request("subnets", f"No default subnetpool found for IPv{doc['ip_version']}")
        doc["subnetpool_id"] = default["id"]
    if length is not None and "cidr" in doc:
        raise bad_request("subnets", "cidr and prefixlen must not be supplied together")
    if doc["subnetpool_id"]:
        return cut(call, POOLS.get(call, doc["subnetpool_id"]), doc, length)
    if "cidr" not in doc:
        raise bad_request("subnets", "a subnetpool must be specified in the absence of a cidr")
    return str(doc["cidr"])


def _check_neighbours(call: Call, doc: Doc) -> None:
    low, high = doc["_span"]
    for other in call.store.find("subnet", network_id=doc["network_id"], ip_version=doc["ip_version"]):
        if low <= other["_span"][1] and other["_span"][0] <= high:
            asked = f"Requested subnet with cidr: {doc['cidr']} for network: {doc['network_id']}"
            raise invalid(f"{asked} overlaps with another subnet")
        if other["subnetpool_id"] != doc["subnetpool_id"]:
            message = "Subnets hosted on the same network must be allocated from the same subnet pool."
            raise Refusal(400, message, "NetworkSubnetPoolAffinityError")


def _usable(block: Range) -> tuple[int, int]:
    low, high = span(block)
    return (low, high) if high - low < 2 else (low + 1, high - (block.version == 4))


def _whole_range(block: Range, gateway: str | None) -> list[Doc]:
    (low, high), form = _usable(block), type(block.network_address)
    gap = int(ip_address(gateway)) if gateway else -1
    parts = [(low, gap - 1), (gap + 1, high)] if low <= gap <= high else [(low, high)]
    return [{"start": str(form(start)), "end": str(form(end))} for start, end in parts if start <= end]


def _check_modes(doc: Doc, block: Range) -> None:
    modes = {doc["ipv6_ra_mode"], doc["ipv6_address_mode"]} - {None}
    if modes and block.version == 4:
        raise invalid("ipv6_ra_mode and ipv6_address_mode are not valid when ip_version is 4")
    if modes and not doc["enable_dhcp"]:
        raise invalid("ipv6_ra_mode or ipv6_address_mode cannot be set when enable_dhcp is set to False")
    if len(modes) > 1:
        raise invalid("If both ipv6_ra_mode and ipv6_address_mode are set, they must be the same value")
    if addresses.is_automatic(doc) and block.prefixlen != 64:
        raise invalid(
            f"Invalid CIDR {block} for IPv6 address mode. The EUI-64 address format requires the prefix to be /64"
        )
    if doc["enable_dhcp"] and (block.is_multicast or block.is_loopback):
        kind = "Multicast" if block.is_multicast else "Loopback"
        raise invalid(f"{kind} IP subnet is not supported if enable_dhcp is True")
    if doc["enable_dhcp"] and block.max_prefixlen - block.prefixlen < 2:
        raise invalid("Subnet has a prefix length that is incompatible with DHCP service enabled")


def _check_addresses(doc: Doc, block: Range) -> None:
    (low, high), gateway = _usable(block), ip_address(doc["gateway_ip"]) if doc["gateway_ip"] else None
    if gateway and gateway.version != block.version:
        raise invalid(f"gateway_ip '{gateway}' does not match the ip_version '{block.version}'")
    if gateway and block.version == 4 and gateway in block and not low <= int(gateway) <= high:
        raise invalid("Gateway is not valid on subnet")
    if len(set(doc["dns_nameservers"])) < len(doc["dns_nameservers"]):
        raise Refusal(400, "Invalid input for dns_nameservers. Reason: Duplicate nameserver.")
    if len(doc["dns_nameservers"]) > 5:
        message = f"Unable to complete operation for {doc['id']}. The number of DNS nameservers exceeds the limit 5."
        raise Refusal(400, message, "DNSNameServersExhausted")
    doc["_pools"] = []
    for pool in doc["allocation_pools"]:
        start, end = ip_address(pool["start"]), ip_address(pool["end"])
        if {start.version, end.version} != {block.version} or int(start) > int(end):
            raise Refusal(400, f"The allocation pool {start}-{end} is not valid.", "InvalidAllocationPool")
        if int(start) < low or int(end) > high:
            message = f"The allocation pool {start}-{end} spans beyond the subnet cidr {block}."
            raise Refusal(400, message, "OutOfBoundsAllocationPool")
        if gateway and int(start) <= int(gateway) <= int(end):
            message = f"Gateway ip {gateway} conflicts with allocation pool {start}-{end}."
            raise Refusal(409, message, "GatewayConflictWithAllocationPools")
        doc["_pools"].append((int(start), int(end)))
    if any(first[1] >= second[0] for first, second in pairwise(sorted(doc["_pools"]))):
        raise Refusal(409, f"Found overlapping allocation pools for subnet {block}.", "OverlappingAllocationPools")


SUBNETS = serve(Subnets(), quota=True)


@api.seed
def public_network(call: Call) -> None:
    network = NETWORKS.create(call, {"name": "public", "router:external": True})
    block = {"cidr": "198.18.0.0/20", "ip_version": 4, "enable_dhcp": False}
    SUBNETS.create(call, {"name": "public-subnet", "network_id": network["id"], **block})
