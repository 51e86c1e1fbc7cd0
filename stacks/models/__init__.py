"""Projects, revisions, records, operations and events."""

from stacks.models.accounts.audit import AuditEntry
from stacks.models.accounts.audit_line import AuditLine
from stacks.models.accounts.credentials import ApiSecret
from stacks.models.accounts.keystone import Delegation, KeystoneAccount
from stacks.models.accounts.project import Membership, Project, Role
from stacks.models.accounts.sign_in import SignInAttempt
from stacks.models.accounts.single_sign_on import OidcAccount, UsedToken
from stacks.models.approval import OPEN_PLANS, Approval, ApprovalRule, PlanKind, PlanState, StoredPlan
from stacks.models.counter import Incident, IncidentCounter
from stacks.models.draft import SavedDraft
from stacks.models.event import Event, EventData
from stacks.models.healing import Disks, HealEntry, HealPolicy, HealResult, heal_policy
from stacks.models.leftover import Leftover
from stacks.models.mention import Mention
from stacks.models.operation import CHANGES, Operation, OperationKind, Outcome
from stacks.models.record import StoredRecord, records_of, records_to_show
from stacks.models.revision import Blob, Revision
from stacks.models.rollout import Rollout, RolloutState, RolloutTarget, TargetState
from stacks.models.search import SearchEntry
from stacks.models.snapshot import Snapshot
from stacks.models.software import Message, SoftwareConfig, SoftwareDeployment
from stacks.models.stack import Stack
from stacks.models.watch import WEBHOOK, Delivery, DeliveryState, NoticeEvent, ProjectWatch, Watch

__all__ = [
    "CHANGES",
    "OPEN_PLANS",
    "WEBHOOK",
    "ApiSecret",
    "Approval",
    "ApprovalRule",
    "AuditEntry",
    "AuditLine",
    "Blob",
    "Delegation",
    "Delivery",
    "DeliveryState",
    "Disks",
    "Event",
    "EventData",
    "HealEntry",
    "HealPolicy",
    "HealResult",
    "Incident",
    "IncidentCounter",
    "KeystoneAccount",
    "Leftover",
    "Membership",
    "Mention",
    "Message",
    "NoticeEvent",
    "OidcAccount",
    "Operation",
    "OperationKind",
    "Outcome",
    "PlanKind",
    "PlanState",
    "Project",
    "ProjectWatch",
    "Revision",
    "Role",
    "Rollout",
    "RolloutState",
    "RolloutTarget",
    "SavedDraft",
    "SearchEntry",
    "SignInAttempt",
    "Snapshot",
    "SoftwareConfig",
    "SoftwareDeployment",
    "Stack",
    "StoredPlan",
    "StoredRecord",
    "TargetState",
    "UsedToken",
    "Watch",
    "heal_policy",
    "records_of",
    "records_to_show",
]
