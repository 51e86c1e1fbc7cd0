"""What a resource holds exclusively."""

import ipaddress
from dataclasses import dataclass

ITSELF = "{itself}"  # in a claim's key, the id of the thing that holds the claim


@dataclass(frozen=True)
class Claim:
    """Two claims collide if kind and key are equal and, where they have ranges, those overlap.

    Claim("range", network_id, "cidr", cidr="10.0.0.0/24")
    Claim("route to", router_id, "subnet", range_of=subnet_id)
    Claim("key name", name, "name")
    Claim("port", port_id, "networks", releasable=True)

    The key of an attachment is the physical id of what is attached. After a release, the next `update` has
    `property` among the changed names, and takes back whatever the new values call for.
    """

    kind: str
    key: str
    property: str
    cidr: str = ""
    releasable: bool = False
    enforced: bool = True  # the cloud refuses a second holder; if not, Anneal does, in this stack and in others
    range_of: str = ""  # the id of a thing whose own claim has the range; if the stack lacks it, the cloud decides
    momentary: bool = False  # nobody may hold it during a create or an update, and it is not held afterwards
    pins: bool = False  # meanwhile the thing whose id is the key can release none of its own claims

    def collides(self, other: "Claim") -> bool:
        if (self.kind, self.key) != (other.kind, other.key):
            return False
        if not (self.cidr and other.cidr):
            return not (self.range_of or other.range_of)
        return ipaddress.ip_network(self.cidr).overlaps(ipaddress.ip_network(other.cidr))

    def can_stand_in_for(self, other: "Claim") -> bool:
        """True if both are ranges of one address family in the same place, so that what is on one can move over."""
        same_place = (self.kind, self.key) == (other.kind, other.key)
        return bool(same_place and self.cidr and other.cidr) and (":" in self.cidr) == (":" in other.cidr)

    def covers(self, value: object) -> bool:
        """True if the value is an address in this claim's range."""
        try:
            return ipaddress.ip_address(str(value)) in ipaddress.ip_network(self.cidr)
        except ValueError:
            return False

    def __str__(self) -> str:
        return f"{self.kind} {self.cidr or self.key}"
