"""Address groups. Security group rules cannot name them here."""

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.checks import cidr, listed, section
from stacks.sandbox.core.store import Doc
from stacks.sandbox.neutron.base import api
from stacks.sandbox.neutron.bodies import NAME, Field
from stacks.sandbox.neutron.collection import Collection
from stacks.sandbox.neutron.serving import serve

ADDRESSES = listed(cidr)


class AddressGroups(Collection):
    kind = "address_group"
    path = "/address-groups"
    fields = {"name": NAME, "addresses": Field(ADDRESSES, [], put=False)}


ADDRESS_GROUPS = serve(AddressGroups())


@api.route("PUT", "/address-groups/{id}/add_addresses")
def add_addresses(call: Call, id: str) -> Doc:
    group, given = ADDRESS_GROUPS.get_own(call, id, "add_addresses"), {*section(call, "addresses", ADDRESSES)}
    if there := sorted(given.intersection(group["addresses"])):
        raise Refusal(400, f"Addresses {there} already exist in the address group {id}.", "AddressesAlreadyExist")
    return _with(call, group, given.union(group["addresses"]))


@api.route("PUT", "/address-groups/{id}/remove_addresses")
def remove_addresses(call: Call, id: str) -> Doc:
    group, given = ADDRESS_GROUPS.get_own(call, id, "remove_addresses"), {*section(call, "addresses", ADDRESSES)}
    if absent := sorted(given.difference(group["addresses"])):
        raise Refusal(404, f"Addresses {absent} not found in the address group {id}.", "AddressesNotFound")
    return _with(call, group, {*group["addresses"]} - given)


def _with(call: Call, group: Doc, addresses: set[str]) -> Doc:
    saved = ADDRESS_GROUPS.save(call, group | {"addresses": sorted(addresses)})
    return {"address_group": ADDRESS_GROUPS.view(call, saved)}
