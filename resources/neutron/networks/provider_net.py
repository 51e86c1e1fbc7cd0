from collections.abc import Iterable, Mapping
from typing import Any

from resources.contract import Change, Claim, Context, Thing
from resources.neutron.networks.network import Network
from resources.neutron.properties import known
from resources.schema import Boolean, Flaw, Formatted, Text
from resources.values import Values

_NEVER_FOR = {"segmentation_id": ("local", "flat"), "physical_network": ("local", "vxlan", "gre", "geneve")}


class ProviderNet(Network):
    """A network that is mapped onto a physical one. For admins."""

    type_name = "OS::Neutron::ProviderNet"
    admin_only = True
    extension = "provider"
    properties = {
        **Network.properties,
        "network_type": Text(
            doc="How it is carried.",
            required=True,
            updatable=True,
            allowed=("local", "vlan", "vxlan", "gre", "geneve", "flat"),
        ),
        "physical_network": Formatted(doc="The physical network that carries it.", updatable=True),
        "segmentation_id": Formatted(doc="Its VLAN or tunnel number.", updatable=True, pattern=r"\d*"),
        "shared": Boolean(doc="Whether every project may use it.", updatable=True, default=True),
        "router_external": Boolean(doc="Whether routers may use it as a gateway.", updatable=True, default=False),
    }
    renamed = {
        "network_type": "provider:network_type",
        "physical_network": "provider:physical_network",
        "segmentation_id": "provider:segmentation_id",
        "router_external": "router:external",
    }
    sticky = frozenset({"physical_network", "segmentation_id"})
    chosen = Network.chosen | sticky
    interrupting = {**Network.interrupting, "segmentation_id": "its traffic stops while it moves to another VLAN"}

    def check(self, written: Values) -> Iterable[Flaw]:
        for name, network_types in _NEVER_FOR.items():
            if known(written.get(name)) and written.get("network_type") in network_types:
                yield Flaw((name,), f"cannot be given for a {written['network_type']} network")

    def claims(self, values: Values) -> Iterable[Claim]:
        """Claim the VLAN or tunnel number or, for a flat network, the whole physical network."""
        name = "physical_network" if values.get("network_type") == "flat" else "segmentation_id"
        parts = [values[each] for each in ("network_type", "physical_network", "segmentation_id") if each in values]
        if name in values and known(*parts):
            yield Claim("segment", " ".join(parts), name)

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        values = super().seen(row, recorded)
        if values.get("segmentation_id") is not None:
            values["segmentation_id"] = str(values["segmentation_id"])
        return values

    def satisfies(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        if name == "segmentation_id" and name in values:
            return bool(str(row.get(self.renamed[name])) == values[name])
        return super().satisfies(ctx, row, name, values)

    def impossible(self, thing: Thing, change: Change) -> Mapping[str, str]:
        """Refuse any change to how the network is carried, except to a VLAN's number."""
        fixed = {"network_type", "physical_network"}
        fixed |= set() if thing.values.get("network_type") == "vlan" else {"segmentation_id"}
        return {
            name: f"Neutron cannot change this network's {name}. Mark the network unhealthy to have it replaced."
            for name in sorted(fixed & change.names)
            if known(thing.values.get(name), change.values.get(name)) and thing.values[name] != change.values[name]
        }
