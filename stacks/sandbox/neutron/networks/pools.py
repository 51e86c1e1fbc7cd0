"""Address scopes, subnet pools, and cutting a subnet's range from a pool."""

from collections.abc import Iterable
from ipaddress import IPv4Network, IPv6Network, collapse_addresses, ip_network
from typing import Any

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import boolean, cidr, identifier, integer, listed, one_of, optional
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import invalid
from stacks.sandbox.neutron.bodies import NAME, REQUIRED, Field
from stacks.sandbox.neutron.collection import Collection
from stacks.sandbox.neutron.networks.rbac import SHARED, is_shared, lend_to_all
from stacks.sandbox.neutron.serving import serve

Range = IPv4Network | IPv6Network
PREFIX_LENGTH = Field(integer(0, 128))


def ip_version(value: Any) -> Any:
    return one_of(4, 6)(integer()(value))


def span(network: Range) -> tuple[int, int]:
    return int(network.network_address), int(network.broadcast_address)


def within(inner: Range, outers: Iterable[str]) -> bool:
    return any(inner.overlaps(outer) and inner.prefixlen >= outer.prefixlen for outer in map(ip_network, outers))


class Scopes(Collection):
    kind = "address_scope"
    path = "/address-scopes"
    standard = False
    missing = "AddressScopeNotFound: Address scope {} could not be found."
    fields = {
        "name": NAME,
        "shared": Field(boolean, False, admin=True),
        "ip_version": Field(ip_version, REQUIRED, put=False),
    }

    def derive(self, call: Call, doc: Doc) -> Doc:
        return {"shared": is_shared(call, doc["id"])}

    def creating(self, call: Call, doc: Doc) -> None:
        lend_to_all(call, self.kind, doc, SHARED, doc["shared"])

    def updating(self, call: Call, old: Doc, doc: Doc, given: Doc) -> None:
        if old["shared"] and not doc["shared"]:
            message = "Unable to update address scope : Shared address scope can't be unshared."
            raise Refusal(400, message, "AddressScopeUpdateError")
        if "shared" in given:
            lend_to_all(call, self.kind, doc, SHARED, given["shared"])

    def deleting(self, call: Call, doc: Doc) -> None:
        if call.store.ids("subnetpool", address_scope_id=doc["id"]):
            message = f"Unable to complete operation on address scope {doc['id']}. There are one or more subnet pools"
            raise Refusal(409, f"{message} in use on the address scope.", "AddressScopeInUse")


class Pools(Collection):
    kind = "subnetpool"
    path = "/subnetpools"
    missing = "SubnetPoolNotFound: Subnet pool {} could not be found."
    fields = {
        "name": Field(NAME.check, REQUIRED),
        "prefixes": Field(listed(cidr), REQUIRED),
        "default_prefixlen": PREFIX_LENGTH,
        "min_prefixlen": PREFIX_LENGTH,
        "max_prefixlen": PREFIX_LENGTH,
        "default_quota": Field(optional(integer()), None),
        "address_scope_id": Field(optional(identifier), None),
        "shared": Field(boolean, False, put=False, admin=True),
        "is_default": Field(boolean, False, admin=True),
    }
    derived = ("ip_version",)

    def derive(self, call: Call, doc: Doc) -> Doc:
        lengths = {name: str(doc[name]) for name in ("default_prefixlen", "min_prefixlen", "max_prefixlen")}
        return lengths | {"shared": is_shared(call, doc["id"])}

    def creating(self, call: Call, doc: Doc) -> None:
        self._settle(call, doc)
        lend_to_all(call, self.kind, doc, SHARED, doc["shared"])

    def updating(self, call: Call, old: Doc, doc: Doc, given: Doc) -> None:
        self._settle(call, doc)
        if not all(within(ip_network(prefix), doc["prefixes"]) for prefix in old["prefixes"]):
            message = "Illegal update to prefixes: Existing prefixes must be a subset of the new prefixes."
            raise Refusal(400, message, "IllegalSubnetPoolPrefixUpdate")

    def _settle(self, call: Call, doc: Doc) -> None:
        prefixes: list[Any] = [ip_network(prefix) for prefix in doc["prefixes"]]
        if not prefixes:
            raise Refusal(400, "Unspecified minimum subnet pool prefix.", "EmptySubnetPoolPrefixList")
        if len({prefix.version for prefix in prefixes}) > 1:
            raise Refusal(400, "Cannot mix IPv4 and IPv6 prefixes in a subnet pool.", "PrefixVersionMismatch")
        doc |= {"prefixes": [str(prefix) for prefix in collapse_addresses(prefixes)], "ip_version": prefixes[0].version}
        doc.setdefault("min_prefixlen", 8 if doc["ip_version"] == 4 else 64)
        doc.setdefault("max_prefixlen", prefixes[0].max_prefixlen)
        doc.setdefault("default_prefixlen", doc["min_prefixlen"])
        lengths = [doc["min_prefixlen"], doc["default_prefixlen"], doc["max_prefixlen"], prefixes[0].max_prefixlen]
        if lengths != sorted(lengths):
            message = "Illegal prefix bounds: min_prefixlen={}, default_prefixlen={}, max_prefixlen={}."
            raise Refusal(400, message.format(*lengths), "IllegalSubnetPoolPrefixBounds")
        if doc["is_default"] and call.store.others(self.kind, doc, "is_default", "ip_version"):
            raise invalid("A default subnetpool for this IP family has already been set")
        if doc["address_scope_id"]:
            self._check_scope(call, doc, SCOPES.get(call, doc["address_scope_id"]))

    def _check_scope(self, call: Call, doc: Doc, scope: Doc) -> None:
        if scope["ip_version"] != doc["ip_version"]:
            message = f"Illegal subnetpool association: address scope {scope['id']} is for IPv{scope['ip_version']}."
            raise Refusal(400, message, "IllegalSubnetPoolIpVersionAssociationToAddressScope")
        others = [pool for pool in call.store.find(self.kind, address_scope_id=scope["id"]) if pool["id"] != doc["id"]]
        taken = [ip_network(prefix) for pool in others for prefix in pool["prefixes"]]
        if any(ip_network(prefix).overlaps(other) for prefix in doc["prefixes"] for other in taken):
            message = (
                "Failed to associate address scope: subnetpools within an address scope must have unique prefixes."
            )
            raise Refusal(409, message, "AddressScopePrefixConflict")

    def deleting(self, call: Call, doc: Doc) -> None:
        if call.store.ids("subnet", subnetpool_id=doc["id"]):
            message = "Unable to delete subnet pool: Subnet pool has existing allocations."
            raise Refusal(400, message, "SubnetPoolDeleteError")


SCOPES = serve(Scopes())
POOLS = serve(Pools(), quota=True)


def cut(call: Call, pool: Doc, subnet: Doc, length: int | None) -> str:
    """The range that the subnet asks for, or else the first free one of this length."""
    if subnet["ip_version"] != pool["ip_version"]:
        raise invalid(f"Cannot allocate IPv{subnet['ip_version']} subnet from IPv{pool['ip_version']} subnet pool")
    asked = ip_network(subnet["cidr"]) if "cidr" in subnet else None
    length = asked.prefixlen if asked else length or pool["default_prefixlen"]
    for bound, wrong in (("min", length < pool["min_prefixlen"]), ("max", length > pool["max_prefixlen"])):
        if wrong:
            message = f"Unable to allocate subnet with prefix length {length}, {bound}imum allowed prefix is"
            raise Refusal(
                400, f"{message} {pool[f'{bound}_prefixlen']}.", f"{bound.title()}PrefixSubnetAllocationError"
            )
    siblings = call.store.find("subnet", subnetpool_id=pool["id"])
    _check_quota(
        pool, [ip_network(s["cidr"]).prefixlen for s in siblings if s["project_id"] == subnet["project_id"]], length
    )
    taken = sorted(sibling["_span"] for sibling in siblings)
    for prefix in ([asked] if within(asked, pool["prefixes"]) else []) if asked else map(ip_network, pool["prefixes"]):
        size, (start, end) = 1 << (prefix.max_prefixlen - length), span(prefix)
        for low, high in taken:
            if low < start + size and high >= start:
                start = (high // size + 1) * size
        if start + size - 1 <= end:
            return str(type(prefix)((start, length)))
    message = f"Failed to allocate subnet: Insufficient prefix space to allocate subnet size /{length}."
    raise Refusal(500, message, "SubnetAllocationError")


def _check_quota(pool: Doc, lengths: list[int], length: int) -> None:
    unit = 32 if pool["ip_version"] == 4 else 64
    if pool["default_quota"] and sum(2 ** (unit - each) for each in (*lengths, length)) > pool["default_quota"]:
        raise Refusal(409, "Per-tenant subnet pool prefix quota exceeded.", "SubnetPoolQuotaExceeded")
