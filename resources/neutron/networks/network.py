"""What Net and ProviderNet share."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from resources.contract import Blocker, Context, Effect, Thing
from resources.neutron import api, blockers
from resources.neutron.base import NeutronObject
from resources.neutron.properties import ADMIN_STATE_UP, NAME, STATUS, TAGS, TENANT_ID, DnsName, runs_in_zones
from resources.rest import going_along
from resources.schema import Attribute, Boolean, ListOf, Text
from resources.values import Values


class Network(NeutronObject):
    kind = "network"
    path, singular, plural = "/networks", "network", "networks"
    properties = {
        "name": NAME,
        "admin_state_up": ADMIN_STATE_UP,
        "port_security_enabled": Boolean(doc="Whether its new ports filter traffic.", updatable=True),
        "dns_domain": DnsName(doc="The domain of its ports' DNS names, ending in a dot.", updatable=True),
        "availability_zone_hints": ListOf(Text(), doc="The zones that should serve it.", ordered=False),
        "tenant_id": TENANT_ID,
        "tags": TAGS,
    }
    attributes = {
        "status": STATUS,
        "subnets": Attribute("The ids of its subnets.", heat_type="list", volatile=True),
        "segments": Attribute("Its segments, the unnamed ones first.", heat_type="list", volatile=True),
    }
    resets = {"port_security_enabled": True, "dns_domain": ""}
    chosen = frozenset({"availability_zone_hints"})
    interrupting: ClassVar[Mapping[str, str]] = {
        "admin_state_up": "it is switched off, so none of its ports passes traffic"
    }
    fetched = frozenset({"segments"})

    def fetch(self, ctx: Context, row: Values, name: str) -> Any:
        if not ctx.cloud.supports("network", extension="segment"):
            return []
        return sorted(api.rows(ctx, "segments", network_id=row["id"]), key=lambda segment: bool(segment["name"]))

    def satisfies(self, ctx: Context, row: Values, name: str, values: Values) -> bool:
        return runs_in_zones(row, name, values) or super().satisfies(ctx, row, name, values)

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        row = self.get(ctx, thing)
        effects = going_along("subnet", [{"id": subnet} for subnet in row["subnets"]])
        if row.get("router:external"):  # one that leads to a port makes Neutron refuse instead
            free = [ip for ip in api.rows(ctx, "floatingips", floating_network_id=row["id"]) if not ip["port_id"]]
            effects += going_along("floatingip", free, "floating IP")
        return effects

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        ports = blockers.lasting(api.rows(ctx, "ports", network_id=thing.physical_id))
        return blockers.ports(ctx, ports, "is on this network")
