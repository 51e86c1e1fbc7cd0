"""What a thing takes of its project's quotas. Previews add these up."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple


class FieldOf(NamedTuple):
    """A value that only another thing can tell, such as the `vcpus` of a flavor. `kind` is as in a `Reference`."""

    kind: str
    id: str
    field: str


class Held(Enum):
    WHILE_CREATING = auto()  # as a rule that a security group is born with and then loses
    WHILE_IT_EXISTS = auto()
    FOR_GOOD = auto()  # as a boot volume that is not deleted with its server


@dataclass(frozen=True)
class QuotaUse:
    """So much of one quota, under the name that its service gives it.

    QuotaUse("network", "port")
    QuotaUse("compute", "cores", FieldOf("flavor", flavor_id, "vcpus"))
    """

    service: str
    name: str
    amount: Any = 1  # a whole number, a `FieldOf`, or `Unknown`
    held: Held = Held.WHILE_IT_EXISTS
    part: str = ""  # tells parts apart where an update adds the new ones before it removes the old
    suffix: FieldOf | None = None  # it also counts against the quota NAME_SUFFIX, as a volume does for its type
