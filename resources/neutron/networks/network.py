"""What Net and ProviderNet share."""

from typing import Any

from resources.contract import Blocker, Context, Thing
from resources.neutron import api, blockers
from resources.neutron.base import NeutronObject
from resources.neutron.properties import ADMIN_STATE_UP, NAME, STATUS, TAGS, TENANT_ID, DnsName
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
    fetched = frozenset({"segments"})

    def fetch(self, ctx: Context, row: Values, name: str) -> Any:
        if not ctx.cloud.supports("network", extension="segment"):
            return []
        return sorted(api.rows(ctx, "segments", network_id=row["id"]), key=lambda segment: bool(segment["name"]))

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        ports = blockers.lasting(api.rows(ctx, "ports", network_id=thing.physical_id))
        return blockers.ports(ports, "is on this network")
