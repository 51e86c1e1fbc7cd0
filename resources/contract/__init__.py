"""What a resource type declares, what it is handed, and what it answers."""

from resources.contract.answers import Adjustment, Blocker, Done, Health, NotYet, Observation, Received
from resources.contract.claims import ITSELF, Claim
from resources.contract.containers import ContainerType, Existing, Expansion, Group, Member, Members
from resources.contract.context import Change, Cloud, Context, Match, Thing, Urls
from resources.contract.effects import SPARING, Effect, Impact
from resources.contract.errors import (
    CannotChange,
    CloudError,
    Failure,
    InUse,
    LeftBehind,
    MustReplace,
    NotFound,
    Undecided,
    Unreachable,
)
from resources.contract.orchestration import Orchestration
from resources.contract.quotas import FieldOf, Held, QuotaUse
from resources.contract.store import Config, Deployment, Store
from resources.contract.types import Declaration, ResourceType

__all__ = [
    "ITSELF",
    "SPARING",
    "Adjustment",
    "Blocker",
    "CannotChange",
    "Change",
    "Claim",
    "Cloud",
    "CloudError",
    "Config",
    "ContainerType",
    "Context",
    "Declaration",
    "Deployment",
    "Done",
    "Effect",
    "Existing",
    "Expansion",
    "Failure",
    "FieldOf",
    "Group",
    "Health",
    "Held",
    "Impact",
    "InUse",
    "LeftBehind",
    "Match",
    "Member",
    "Members",
    "MustReplace",
    "NotFound",
    "NotYet",
    "Observation",
    "Orchestration",
    "QuotaUse",
    "Received",
    "ResourceType",
    "Store",
    "Thing",
    "Undecided",
    "Unreachable",
    "Urls",
]
