from collections.abc import Iterable

from resources.contract import Blocker, Claim, Context, Thing
from resources.neutron import api
from resources.neutron.base import NeutronObject
from resources.neutron.properties import DESCRIPTION, NAME, known
from resources.schema import Flaw, Formatted, Integer, Reference, Text
from resources.values import Values

_TUNNELS = ("vxlan", "gre", "geneve")
_NEEDED_FOR = {"physical_network": ("flat", "vlan"), "segmentation_id": ("vlan",)}
_NEVER_FOR = {"physical_network": _TUNNELS, "segmentation_id": ("local", "flat")}


class Segment(NeutronObject):
    """A further layer 2 segment of a network, to which subnets can be limited. For admins."""

    type_name = "OS::Neutron::Segment"
    kind, extension, admin_only = "segment", "segment", True
    path, singular, plural = "/segments", "segment", "segments"
    properties = {
        "network": Reference("network", doc="The network that it is a part of.", required=True),
        "network_type": Text(doc="How it is carried.", required=True, allowed=("local", "flat", "vlan", *_TUNNELS)),
        "physical_network": Formatted(doc="The physical network of a flat or VLAN segment."),
        "segmentation_id": Integer(doc="Its VLAN or tunnel number. For a tunnel, Neutron can pick.", minimum=1),
        "name": NAME,
        "description": DESCRIPTION,
    }
    renamed = {"network": "network_id"}
    chosen = frozenset({"segmentation_id"})
    goes_with = ("network",)

    def check(self, written: Values) -> Iterable[Flaw]:
        carried, number = written["network_type"], written.get("segmentation_id")
        for name in _NEEDED_FOR:
            if carried in _NEEDED_FOR[name] and name not in written:
                yield Flaw((name,), f"is required for a {carried} segment")
            elif carried in _NEVER_FOR[name] and known(written.get(name)):
                yield Flaw((name,), f"cannot be given for a {carried} segment")
        if carried == "vlan" and isinstance(number, int) and number > 4094:
            yield Flaw(("segmentation_id",), "must be at most 4094 for a vlan segment")

    def claims(self, values: Values) -> Iterable[Claim]:
        """Claim the VLAN or tunnel number, or the whole physical network, as a ProviderNet does."""
        name = "physical_network" if values.get("network_type") == "flat" else "segmentation_id"
        parts = [values[each] for each in ("network_type", *_NEEDED_FOR) if each in values]
        if name in values and known(*parts):
            yield Claim("segment", " ".join(map(str, parts)), name)

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        rows = api.rows(ctx, "subnets", network_id=self.get(ctx, thing)["network_id"])
        on_it = [row for row in rows if row.get("segment_id") == thing.physical_id]
        return [Blocker("subnet", row["id"], row["name"], relation="is on this segment") for row in on_it]
