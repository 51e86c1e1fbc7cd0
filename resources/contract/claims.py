"""What a resource holds exclusively."""

import ipaddress
from dataclasses import dataclass


@dataclass(frozen=True)
class Claim:
    """Two claims collide if kind and key are equal and, where they have ranges, those overlap.

    Claim("range", network_id, "cidr", cidr="10.0.0.0/24")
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

    def collides(self, other: "Claim") -> bool:
        if (self.kind, self.key) != (other.kind, other.key):
            return False
        if not (self.cidr and other.cidr):
            return True
        return ipaddress.ip_network(self.cidr).overlaps(ipaddress.ip_network(other.cidr))

    def __str__(self) -> str:
        return f"{self.kind} {self.cidr or self.key}"
