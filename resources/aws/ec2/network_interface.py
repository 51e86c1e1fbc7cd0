"""AWS::EC2::NetworkInterface."""

from collections.abc import Hashable, Iterable

from resources import marks
from resources.aws.ec2.translated import ANY_ADDRESS, NEUTRON_TAGS, Translated, as_labels
from resources.contract import Change, Claim, Context, Thing
from resources.neutron import api
from resources.neutron.ports.port import Port
from resources.neutron.properties import known
from resources.schema import Address, Attribute, Boolean, ListOf, Reference, Text
from resources.values import Values


class NetworkInterface(Translated):
    """A Neutron port on one subnet."""

    type_name = "AWS::EC2::NetworkInterface"
    inner = Port()
    properties = {
        "SubnetId": Reference("subnet", doc="The subnet that it is on.", required=True),
        "PrivateIpAddress": Address(doc="Its address. By default Neutron picks."),
        "GroupSet": ListOf(Reference("security_group"), doc="Its security groups.", updatable=True, ordered=False),
        "Description": Text(doc="What it is for.", max_length=200),
        "SourceDestCheck": Boolean(doc="If false, it may send from any IPv4 address.", default=True, updatable=True),
        "Tags": NEUTRON_TAGS,
    }
    attributes = {"PrivateIpAddress": Attribute("Its address.")}
    meanings = {"GroupSet": "security_groups", "SourceDestCheck": "allowed_address_pairs", "Tags": "tags"}

    def awaits(self, written: Values) -> Iterable[Hashable]:
        return ()

    def claims(self, values: Values) -> Iterable[Claim]:
        if known(values.get("PrivateIpAddress"), values.get("SubnetId")):
            yield Claim("address", f"{values['PrivateIpAddress']} on {values['SubnetId']}", "PrivateIpAddress")

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        port, values = api.get(ctx, "port", thing.physical_id), change.values
        addresses = [ip["ip_address"] for ip in port["fixed_ips"] if ip["subnet_id"] == values["SubnetId"]]
        holds = {
            "SubnetId": bool(addresses),
            "PrivateIpAddress": "PrivateIpAddress" not in values or values["PrivateIpAddress"] in addresses,
            "Description": values.get("Description", "") == marks.unmarked(port["description"]),
        }
        return [name for name in change.names if holds.get(name, values.get(name) == thing.values.get(name))]

    def reshaped(self, values: Values) -> Values:
        address = {"ip_address": values["PrivateIpAddress"]} if "PrivateIpAddress" in values else {}
        specs = {"description": values["Description"]} if values.get("Description") else None
        return {
            "fixed_ips": [{"subnet": values.get("SubnetId"), **address}],
            "value_specs": specs,
            "allowed_address_pairs": ANY_ADDRESS if values.get("SourceDestCheck") is False else None,
            "tags": as_labels(values["Tags"]) if "Tags" in values else None,
        }

    def completed(self, ctx: Context, inner: Values) -> Values:
        return {**inner, "network": api.get(ctx, "subnet", inner["fixed_ips"][0]["subnet"])["network_id"]}

    def own_attributes(self, inner: Values) -> Values:
        return {"PrivateIpAddress": next((fixed["ip_address"] for fixed in inner["fixed_ips"]), None)}
