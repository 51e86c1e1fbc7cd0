"""Projects, revisions, records, operations and events."""

from stacks.models.credentials import ApiSecret
from stacks.models.event import Event, Happening
from stacks.models.leftover import Leftover
from stacks.models.operation import CHANGES, Kind, Operation, Outcome
from stacks.models.project import Membership, Project, Role
from stacks.models.record import StoredRecord
from stacks.models.revision import Blob, Revision
from stacks.models.snapshot import Snapshot
from stacks.models.software import Message, SoftwareConfig, SoftwareDeployment
from stacks.models.stack import Stack
from stacks.models.tally import Incident, Tally

__all__ = [
    "CHANGES",
    "ApiSecret",
    "Blob",
    "Event",
    "Happening",
    "Incident",
    "Kind",
    "Leftover",
    "Membership",
    "Message",
    "Operation",
    "Outcome",
    "Project",
    "Revision",
    "Role",
    "Snapshot",
    "SoftwareConfig",
    "SoftwareDeployment",
    "Stack",
    "StoredRecord",
    "Tally",
]
