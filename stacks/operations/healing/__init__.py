"""Healing: a check, a preview, and an operation that is held to that preview, with nobody present.

Queued messages name `heal` by its dotted path, so it must stay in this package.
"""

from stacks.operations.healing.approval import awaits_approval
from stacks.operations.healing.policies import FIELDS, LARGEST_LIMIT, follow_project, gaps, set_policy
from stacks.operations.healing.reading import log_of, standing_in, state_of, text_of
from stacks.operations.healing.task import heal

__all__ = [
    "FIELDS",
    "LARGEST_LIMIT",
    "awaits_approval",
    "follow_project",
    "gaps",
    "heal",
    "log_of",
    "set_policy",
    "standing_in",
    "state_of",
    "text_of",
]
