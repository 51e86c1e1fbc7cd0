from collections.abc import Iterable
from typing import Any

from resources.neutron.networks.network import Network
from resources.neutron.properties import known
from resources.schema import Boolean, Flaw, Formatted, Text
from resources.values import Values

_NEVER_FOR = {"segmentation_id": ("local", "flat"), "physical_network": ("local", "vxlan", "gre", "geneve")}


class ProviderNet(Network):
    """A network that is mapped onto a physical one. For admins."""

    type_name = "OS::Neutron::ProviderNet"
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

    def check(self, written: Values) -> Iterable[Flaw]:
        for name, network_types in _NEVER_FOR.items():
            if known(written.get(name)) and written.get("network_type") in network_types:
                yield Flaw((name,), f"cannot be given for a {written['network_type']} network")

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        values = super().seen(row, recorded)
        if values.get("segmentation_id") is not None:
            values["segmentation_id"] = str(values["segmentation_id"])
        return values
