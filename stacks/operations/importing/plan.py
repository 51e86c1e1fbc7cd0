"""The request for an import, and the plan that says what it would take over."""

import hashlib
import json
from dataclasses import dataclass, field

from resources.values import Values
from stacks.models import OperationKind
from stacks.operations.importing.heat import HeatStack
from stacks.plan.cause import Cause
from stacks.plan.record import Record


@dataclass(frozen=True)
class ImportRequest:
    stack: str  # its name or id in Heat
    url: str = ""  # Heat's, if not the catalog's
    name: str = ""  # here, if not the same
    hidden: Values = field(default_factory=dict, repr=False)  # values of hidden parameters
    leave_unsupported: bool = False
    stuck: bool = False  # it is IN_PROGRESS, and Heat is known to have stopped working on it


@dataclass(frozen=True)
class Gap:
    """Something that is not carried over as it was."""

    path: str
    text: str

    def __str__(self) -> str:
        return f"{self.path}: {self.text}" if self.path else self.text


@dataclass(frozen=True)
class ImportPlan:
    heat_stack: HeatStack
    name: str
    refusals: tuple[str, ...] = ()  # why it cannot be imported like this
    hidden: tuple[str, ...] = ()  # the parameters whose values must be given
    unsupported: tuple[str, ...] = ()  # types
    records: tuple[Record, ...] = ()
    never_made: tuple[str, ...] = ()  # paths
    causes: tuple[Cause, ...] = ()  # why it arrives as failed
    failed_as: OperationKind = OperationKind.UPDATE  # what Heat left unfinished, if there are causes
    gaps: tuple[Gap, ...] = ()

    @property
    def checksum(self) -> str:
        taken = sorted(
            (r.path, r.state, r.health, "" if r.physical_id == r.id else r.physical_id) for r in self.records
        )
        facts = [self.heat_stack.id, self.heat_stack.status, self.name, taken, self.never_made]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]
