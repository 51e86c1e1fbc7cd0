"""Giving ports their IP addresses."""

from ipaddress import IPv4Address, IPv6Address, ip_address
from itertools import chain

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import invalid


def is_automatic(subnet: Doc) -> bool:
    """Whether a port's address here follows from its MAC address."""
    return bool({subnet["ipv6_address_mode"], subnet["ipv6_ra_mode"]} & {"slaac", "dhcpv6-stateless"})


def holds(subnet: Doc, address: str) -> bool:
    """Whether a port could have this address."""
    parsed, (low, high) = ip_address(address), subnet["_span"]
    edge = parsed.version == 4 and high - low > 1
    return bool(parsed.version == subnet["ip_version"] and low + edge <= int(parsed) <= high - edge)


def holder(call: Call, subnet_id: str, address: str) -> str | None:
    return next(iter(call.store.ids("port", _addresses=f"{subnet_id}/{address}")), None)


def set_addresses(port: Doc, fixed_ips: list[Doc]) -> None:
    port["fixed_ips"] = fixed_ips
    port["_addresses"] = [f"{fixed['subnet_id']}/{fixed['ip_address']}" for fixed in fixed_ips]


def from_mac(subnet: Doc, port: Doc) -> Doc:
    mac = int(port["mac_address"].replace(":", ""), 16)
    interface = ((mac >> 24) << 40 | 0xFFFE << 24 | mac & 0xFFFFFF) ^ 1 << 57
    return {"subnet_id": subnet["id"], "ip_address": str(IPv6Address(subnet["_span"][0] | interface))}


def assign(call: Call, port: Doc, wanted: list[Doc] | None, had: list[Doc] | None) -> None:
    """`wanted` is the request's `fixed_ips`. Without any, a new port gets one address of each IP version."""
    subnets = call.store.find("subnet", network_id=port["network_id"])
    set_addresses(port, [])
    if wanted is None:
        for version in (4, 6):
            if choices := [s for s in subnets if s["ip_version"] == version and not is_automatic(s)]:
                _add(port, _next_free(call, port, choices))
    for request in sorted(wanted or (), key=lambda request: "ip_address" not in request):
        subnet = _subnet_for(call, port, subnets, request)
        kept = [fixed for fixed in had or () if fixed["subnet_id"] == subnet["id"] and fixed not in port["fixed_ips"]]
        if "ip_address" in request:
            _add(port, _exactly(call, port, subnet, request["ip_address"]))
        elif kept:
            _add(port, kept[0])
        else:
            _add(port, from_mac(subnet, port) if is_automatic(subnet) else _next_free(call, port, [subnet]))
    for subnet in subnets if had is None and not port["device_owner"].startswith("network:") else ():
        if is_automatic(subnet) and from_mac(subnet, port) not in port["fixed_ips"]:
            _add(port, from_mac(subnet, port))


def _add(port: Doc, fixed: Doc) -> None:
    set_addresses(port, [*port["fixed_ips"], fixed])


def _subnet_for(call: Call, port: Doc, subnets: list[Doc], request: Doc) -> Doc:
    if id := request.get("subnet_id"):
        if subnet := next((subnet for subnet in subnets if subnet["id"] == id), None):
            return subnet
        if id not in call.store.ids("subnet"):
            raise Refusal(404, f"Subnet {id} could not be found.", "SubnetNotFound")
        raise invalid(
            f"Failed to create port on network {port['network_id']}, because fixed_ips included invalid subnet {id}"
        )
    if "ip_address" not in request:
        raise invalid("IP allocation requires subnet_id or ip_address")
    if subnet := next((subnet for subnet in subnets if holds(subnet, request["ip_address"])), None):
        return subnet
    message = f"IP address {request['ip_address']} is not a valid IP for any of the subnets on the specified network."
    raise Refusal(400, message, "InvalidIpForNetwork")


def _exactly(call: Call, port: Doc, subnet: Doc, address: str) -> Doc:
    fixed = {"subnet_id": subnet["id"], "ip_address": address}
    if fixed in port["fixed_ips"]:
        raise Refusal(400, f"Invalid input for fixed_ips. Reason: Duplicate IP address '{address}'.")
    if not holds(subnet, address):
        raise Refusal(400, f"IP address {address} is not a valid IP for the specified subnet.", "InvalidIpForSubnet")
    if holder(call, subnet["id"], address) not in (None, port["id"]):
        raise Refusal(
            409, f"IP address {address} already allocated in subnet {subnet['id']}", "IpAddressAlreadyAllocated"
        )
    if is_automatic(subnet) and not port["device_owner"].startswith("network:") and fixed != from_mac(subnet, port):
        message = f"IPv6 address {address} cannot be directly assigned to a port on subnet {subnet['id']}"
        raise Refusal(
            400, f"{message} as the subnet is configured for automatic addresses", "AllocationOnAutoAddressSubnet"
        )
    return fixed


def _next_free(call: Call, port: Doc, subnets: list[Doc]) -> Doc:
    """Goes round each subnet, so a freed address is not reused at once.

    Neutron picks at random. Starting two thirds of the way up keeps clear of the addresses that templates like to
    fix, and is the same on every run.
    """
    for subnet in subnets:
        pools, form = subnet["_pools"], IPv4Address if subnet["ip_version"] == 4 else IPv6Address
        cursor = call.store.get("cursor", subnet["id"])
        start = cursor["next"] if cursor else sum(low + min((high - low) * 2 // 3, 426) for low, high in pools[:1])
        above = (range(max(low, start), high + 1) for low, high in pools)
        below = (range(low, min(high + 1, start)) for low, high in pools)
        for number in chain(*above, *below):
            fixed = {"subnet_id": subnet["id"], "ip_address": str(form(number))}
            if not holder(call, subnet["id"], fixed["ip_address"]) and fixed not in port["fixed_ips"]:
                call.store.put("cursor", {"id": subnet["id"], "project_id": subnet["project_id"], "next": number + 1})
                return fixed
    raise Refusal(409, f"No more IP addresses available on network {port['network_id']}.", "IpAddressGenerationFailure")
