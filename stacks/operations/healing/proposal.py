"""Works out by preview which of a stack's failures can be healed, and why the others cannot."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from stacks.engine.lifecycle.healing import heal_operation, note_failures
from stacks.engine.lifecycle.preview import preview_operation
from stacks.engine.lifecycle.start import target_of
from stacks.engine.state.ledger import Ledger
from stacks.models import Disks, HealPolicy, Operation, Stack
from stacks.plan.decide import Action
from stacks.plan.healing import HealScope, barred_paths, dependents, in_group, scope_for
from stacks.plan.preview import Preview
from stacks.plan.record import Record


@dataclass
class Proposal:
    left: dict[str, str]  # by path: why it is left to a person, in a sentence
    failed: Sequence[Record] = field(default_factory=list)  # what `operation` replaces
    operation: Operation | None = None  # unsaved
    preview: Preview | None = None


def propose(stack: Stack, ledger: Ledger, failed: Sequence[Record], policy: HealPolicy) -> Proposal:
    """Preview a heal, and leave out the failures behind each step that stops it, until one goes through."""
    assert stack.good
    target, barred = target_of(stack, stack.good), barred_paths(ledger, stack.protected)
    disks = [record.path for record in failed if _may_lose_disk(ledger, record, policy)]
    left = {record.path: f"{record.path} {barred[record.path]}." for record in failed if record.path in barred}
    while healable := _healable(ledger, failed, left):
        scope = scope_for(ledger, healable, dict.fromkeys(left, "is left to a person") | barred, disks)
        operation = heal_operation(stack, scope)
        preview = preview_operation(stack, target, operation, records=list(ledger))
        if not (stops := _stops(preview, scope)):
            note_failures(operation, healable, preview)
            return Proposal(left, healable, operation, preview)
        for path, why in stops.items():
            for record in _behind(ledger, path, healable):
                left.setdefault(record.path, f"{record.path}: {why}")
    return Proposal(left)


def _may_lose_disk(ledger: Ledger, record: Record, policy: HealPolicy) -> bool:
    allowed = policy.disks == Disks.ALL or (policy.disks == Disks.GROUPS and in_group(ledger, record.path))
    return allowed and ledger.kind_of(record) == "server"


def _healable(ledger: Ledger, failed: Sequence[Record], left: dict[str, str]) -> list[Record]:
    """Return the failures that are not left to a person. Those that depend on one that is are added to `left`."""
    for record in [record for record in failed if record.path in left]:
        for path in sorted(dependents(ledger, [record]).intersection(other.path for other in failed)):
            left.setdefault(path, f"{path} depends on {record.path}.")
    return [record for record in failed if record.path not in left]


def _stops(preview: Preview, scope: HealScope) -> dict[str, str]:
    """Return where the heal would stop, or where it may destroy what the gate would stop it at only halfway."""
    stops = {step.path: step.because for step in preview.steps if step.action is Action.STOP}
    beyond = (step for step in preview.steps if step.removes and not step.certain)
    return stops or {
        step.path: f"Healing it may replace {step.path}, as {step.because}."
        for step in beyond
        if step.path not in scope.failed and step.path not in scope.parts
    }


def _behind(ledger: Ledger, path: str, healable: Sequence[Record]) -> Sequence[Record]:
    """Return the failures whose healing leads to a step at this path. If that cannot be told, it is all of them."""
    own = [record for record in healable if record.path == path]
    return own or [record for record in healable if path in dependents(ledger, [record])] or healable
