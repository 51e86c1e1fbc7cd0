"""Works out what a rollout would do to one stack. It may look at the cloud, and changes nothing."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from resources.contract import Impact
from stacks.hot import Source
from stacks.models import Operation, OperationKind, Revision, Rollout, RolloutTarget, Stack
from stacks.operations.access import Actor
from stacks.operations.approvals.review import differences_from
from stacks.operations.approvals.rule import destroys
from stacks.operations.clouds.remote_effects import DOUBT
from stacks.operations.errors import Conflict
from stacks.operations.repairs import REPAIRS, Request, diagnose, propose
from stacks.operations.repairs.making import make_proposed
from stacks.operations.rollouts.change import RECOMMENDED, Change
from stacks.operations.stacks.causes import without_names
from stacks.operations.stacks.changes import Options, forward_revision, start_update
from stacks.operations.stacks.checksums import checksum_of, steps_digest
from stacks.operations.stacks.previews import described, plan_data, preview_checked
from stacks.operations.stacks.value_changes import value_changes
from stacks.operations.stacks.verdicts import verdict_of
from stacks.operations.templates.sources import WEB, with_fetched_files
from stacks.operations.templates.validation import checked
from stacks.plan.decide import Action
from stacks.plan.preview import PlannedStep, Preview

CARRIES_ON = "Its last change did not complete, and this carries that on too."
ROLLS_BACK = "It is set to roll back by itself if this fails. What that would undo is not previewed."
REMOVES_ALL = "It never reached a revision, so rolling back removes all that it has."


class NothingToDo(Exception):
    """The stack already is as the rollout would leave it."""


@dataclass(frozen=True)
class TargetPlan:
    """What a rollout would do to one stack."""

    label: str  # such as "Update" or "Roll back"
    preview: Preview
    destroys: bool  # as the approval rule counts it
    start: Callable[[Stack, str], Operation]  # takes the locked stack and a reason; it calls no cloud
    notes: tuple[str, ...] = ()
    revision: int | None = None  # the stored one that it goes to
    base: Revision | None = None  # the one that an update lays the change over
    source: Source | None = None  # what comes of that, with the files that it names by URL
    hidden: tuple[str, ...] = ()  # the names of the stack's hidden parameters

    @property
    def stop(self) -> PlannedStep | None:
        return next((step for step in self.preview.steps if step.action is Action.STOP), None)

    def checksum(self, stack: Stack) -> str:
        """Return a digest of the source and the steps, with the ids of what they would lose and of what they name."""
        named = sorted(
            {thing_id for step in self.preview.changes for change in step.changes for thing_id in change.names}
        )
        ids = sorted(self.preview.allows), named
        steps = checksum_of(stack, self.source, self.preview) if self.source else steps_digest(self.preview)
        return _digest(self.label, self.revision, self.notes, steps, ids)

    def likeness(self, actor: Actor, stack: Stack) -> str:
        """Return a digest that is equal for plans which differ only in ids and in their stacks' names.

        A group is shown by its first stack, so the changes to files and parameters have to be alike too.
        """
        rows = [self.label, *self.notes, *self.preview.warnings, *map(_as_shown, self.preview.changes)]
        if self.source:
            files, settings = differences_from(actor, self.base, self.source)
            rows += [line.sign + line.text for file in files for line in file.lines if line.sign != " "]
            rows += map(_text, settings)
        return _digest(sorted(without_names(row, stack) for row in rows))

    def losses(self, stack: Stack) -> list[list[str]]:
        """Return [impact, path, detail] for all that is destroyed, wiped or reached, in words that stacks can share."""
        effects = ((step, e) for step in self.preview.steps for e in step.effects if e.impact is not Impact.INTERRUPTS)
        return [
            [e.impact, step.path, without_names(described(e), stack) + DOUBT * (not step.certain)]
            for step, e in effects
        ]

    def data(self) -> dict[str, Any]:
        """Return what is stored to be shown. It leaves out each step's whole definition, which can be large."""
        brief = replace(self.preview, steps=tuple(replace(step, properties=None) for step in self.preview.steps))
        own = {name: getattr(self, name) for name in ("label", "notes", "revision", "hidden")}
        files = self.source.files if self.source else {}
        by_url = {name: text for name, text in files.items() if name.startswith(WEB)}
        return own | {"base": self.base and self.base.number, "by_url": by_url} | plan_data(brief)


def plan_for(actor: Actor, rollout: Rollout, stack: Stack) -> TargetPlan:
    """Preview the rollout on an idle stack. Raises `NothingToDo`, or else why it cannot be done there."""
    change = Change(**rollout.change)
    if change.repair:
        return _repair(actor, stack, _request(actor, stack, change.repair))
    if stack.failure and stack.failure.kind == OperationKind.DELETE:
        raise Conflict("Its delete did not complete, and this would bring it back. Repair it first.")
    if rollout.undoes_id:
        made = RolloutTarget.objects.get(rollout=rollout.undoes_id, stack=stack)
        return _repair(actor, stack, _way_back(made, stack))
    return _update(actor, stack, change)


def _update(actor: Actor, stack: Stack, change: Change) -> TargetPlan:
    base = stack.revision or forward_revision(stack)
    old = base.source()
    source = with_fetched_files(change.laid_over(old))
    target = checked(stack, source)
    preview = preview_checked(stack, target)
    settled = stack.good_id == stack.revision_id and not stack.failure_id
    if settled and _text(vars(source)) == _text(vars(old)):
        raise NothingToDo("It already has this change.")

    def start(locked: Stack, reason: str) -> Operation:
        return start_update(actor, locked, source, target, Options(reason=reason, confirmed=preview))

    hidden = tuple(name for name, declared in target.program.template.parameters.items() if declared.hidden)
    notes = (CARRIES_ON,) * bool(stack.failure_id) + (ROLLS_BACK,) * _rolls_back_by_itself(stack)
    return TargetPlan("Update", preview, destroys(preview), start, notes, base=base, source=source, hidden=hidden)


def _repair(actor: Actor, stack: Stack, request: Request) -> TargetPlan:
    proposal = propose(actor, stack, request)
    if proposal.refusal:
        raise Conflict(proposal.refusal)

    def start(locked: Stack, reason: str) -> Operation:
        return make_proposed(actor, locked, proposal, reason)

    label = REPAIRS[request.name].label + (f": {', '.join(request.paths)}" if request.paths else "")
    notes = [*proposal.notes, *[REMOVES_ALL] * (request.name == "roll-back" and not proposal.revision)]
    notes += [ROLLS_BACK] * (proposal.kind == OperationKind.UPDATE and _rolls_back_by_itself(stack))
    if proposal.amendment or not proposal.preview:
        notes.insert(0, REPAIRS[request.name].effect)
    number = proposal.revision.number if proposal.revision else None
    return TargetPlan(label, proposal.preview or Preview(()), proposal.destroys, start, tuple(notes), number)


def _rolls_back_by_itself(stack: Stack) -> bool:
    return stack.auto_rollback and stack.good_id is not None


def _request(actor: Actor, stack: Stack, repair: str) -> Request:
    if verdict_of(stack).sound and repair != "force-recover":
        raise NothingToDo("It needs no repair.")
    if repair != RECOMMENDED:
        return Request(repair)
    if not (offer := diagnose(actor, stack).recommended):
        raise Conflict("No repair is recommended for it. Its own page says what a person can do.")
    return offer.request


def _way_back(made: RolloutTarget, stack: Stack) -> Request:
    """Return the rollback of what a rollout did to a stack, unless that would undo somebody's later change."""
    if not made.before:
        raise Conflict("It had reached no revision before the rollout, so there is none to go back to.")
    if stack.revision_id == stack.good_id == made.before_id and not stack.failure_id:
        raise NothingToDo("It is already back where it was.")
    for revision in (stack.revision, stack.good):
        if revision and revision.id not in (made.before_id, made.after_id):
            who = stack.operations.filter(revision=revision).latest("id").actor
            raise Conflict(f"{who} has changed it since the rollout, and rolling back would undo that too.")
    return Request("roll-back", revision=made.before.number)


def _as_shown(step: PlannedStep) -> str:
    changes = [[change.name, change.forces, value_changes(change)] for change in step.changes]
    effects = [[effect.impact, effect.detail] for effect in step.effects]
    return _text([step.path, step.action, step.type_name, step.certain, step.irreversible, changes, effects])


def _text(value: Any) -> str:
    return json.dumps(value, default=str)


def _digest(*parts: object) -> str:
    return hashlib.sha256(_text(parts).encode()).hexdigest()
