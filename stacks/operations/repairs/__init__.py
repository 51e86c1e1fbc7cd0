"""Repairs. Each is proposed first, confirmed with a reason, audited, and limited by role."""

from stacks.operations.repairs.catalogue import REPAIRS, Repair, Request
from stacks.operations.repairs.diagnosis import Diagnosis, HalfDone, diagnose
from stacks.operations.repairs.making import Proposal, Stale, make_repair, propose
from stacks.operations.repairs.offers import Offer
from stacks.operations.repairs.undo import can_undo, undoable_by

__all__ = [
    "REPAIRS",
    "Diagnosis",
    "HalfDone",
    "Offer",
    "Proposal",
    "Repair",
    "Request",
    "Stale",
    "can_undo",
    "diagnose",
    "make_repair",
    "propose",
    "undoable_by",
]
