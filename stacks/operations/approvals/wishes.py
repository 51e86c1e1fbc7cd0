"""What a stored plan asks for, what a reviewer is shown of it, and how it is carried out."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from stacks.hot import Source
from stacks.models import Approval, OperationKind, PlanKind, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.approvals.requiring import own_approval, set_approval
from stacks.operations.approvals.rule import destroys, needs_approval
from stacks.operations.errors import BadRequest, Conflict
from stacks.operations.healing.approval import approve_policy, digest_of, terms_of
from stacks.operations.leftovers import delete_leftover, leftover_of
from stacks.operations.repairs import REPAIRS, Proposal, Request, Stale, make_repair, propose
from stacks.operations.repairs.edits import Edit
from stacks.operations.repairs.moving import preview_with_moves, update_with_moves
from stacks.operations.stacks import actions, changes, handover
from stacks.operations.stacks.changes import Options
from stacks.operations.stacks.checksums import checksum_of, steps_digest
from stacks.operations.stacks.drafts import draft_stack
from stacks.operations.stacks.previews import preview_update
from stacks.operations.stacks.starting import NEED_NO_APPROVAL
from stacks.plan.preview import Preview

KEPT_OPTIONS = ("auto_rollback", "timeout_minutes", "tags", "converge", "default_timeout")
NO_SOURCE, NO_REPAIR = Source(""), Request("")
DIFFERS = "The plan would now do something else than it shows, so nothing was changed. Make a new one."


@dataclass(frozen=True)
class Wish:
    """A change that somebody asks for. Each kind reads only its own fields."""

    kind: PlanKind
    name: str = ""  # of the stack to create
    source: Source = NO_SOURCE
    options: Options = changes.DEFAULTS
    moves: Mapping[str, str] = field(default_factory=dict)  # made along with an update
    repair: Request = NO_REPAIR
    snapshot: str = ""
    leftover: int = 0
    approval: Approval = Approval.NONE
    healing: bool = False  # the rule is relaxed only for the healing policy

    def data(self) -> dict[str, Any]:
        options = {name: getattr(self.options, name) for name in KEPT_OPTIONS}
        return vars(self) | {"source": vars(self.source), "options": options, "repair": vars(self.repair)}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Wish":
        source, repair = data["source"], data["repair"]
        typed = {
            "kind": PlanKind(data["kind"]),
            "source": Source(**{**source, "environment_files": tuple(source["environment_files"])}),
            "options": Options(**data["options"]),
            "repair": Request(**{**repair, "paths": tuple(repair["paths"])}),
            "approval": Approval(data["approval"]),
        }
        return cls(**{**data, **typed})

    @property
    def role(self) -> Role:
        """The role that carrying it out needs."""
        if self.kind is PlanKind.REPAIR:
            return REPAIRS[self.repair.name].role
        return Role.ADMIN if self.moves or self.kind in (PlanKind.DELETE_LEFTOVER, PlanKind.RELAX) else Role.OPERATOR


@dataclass(frozen=True)
class Showing:
    """What a wish would do."""

    title: str
    notes: tuple[str, ...] = ()
    destroys: bool = False
    preview: Preview | None = None
    edits: tuple[Edit, ...] = ()
    digest: str = ""
    checksum: str = ""


def show(actor: Actor, stack: Stack | None, wish: Wish) -> Showing:
    """Work out what a wish would do. This may look at the cloud, and changes nothing."""
    if wish.kind in (PlanKind.CREATE, PlanKind.UPDATE):
        return _show_source(actor, stack, wish)
    actor.require(wish.role, stack)
    if wish.kind is PlanKind.DELETE_LEFTOVER:
        leftover = leftover_of(actor, wish.leftover)
        lost = f"{leftover.implementation} {leftover.physical_id} is deleted from the cloud, with any data in it."
        return Showing(f"Delete the leftover {leftover.stack_name}/{leftover.path}", (lost,), destroys=True)
    if wish.kind is PlanKind.RELAX:
        return _show_healing(actor, stack) if wish.healing else _show_relaxing(actor, stack, wish.approval)
    assert stack
    if wish.kind is PlanKind.REPAIR:
        return _show_repair(actor, stack, wish.repair)
    if wish.kind is PlanKind.SUSPEND:
        return Showing(f"Suspend {stack.name}", ("Its servers stop running until it is resumed.",))
    if wish.kind is PlanKind.ABANDON:
        forgets = (
            "Anneal forgets the stack and deletes nothing. To adopt it elsewhere, export it before this is applied."
        )
        return Showing(f"Abandon {stack.name}", (forgets,), destroys=True)
    snapshot = actions.find_snapshot(stack, wish.snapshot)
    lost = f"Its saved copies are lost for good: {', '.join(snapshot.parts) or 'it has none'}."
    return Showing(f"Delete the snapshot {snapshot.name or snapshot.id} of {stack.name}", (lost,), destroys=True)


def carry_out(actor: Actor, stack: Stack | None, wish: Wish, digest: str, reason: str) -> None:
    """Make the change, by the same function as without a plan, if it would still do what `digest` stands for."""
    if wish.kind in (PlanKind.CREATE, PlanKind.UPDATE):
        _apply_source(actor, stack, wish, digest, reason)
    elif wish.kind is PlanKind.DELETE_LEFTOVER:
        delete_leftover(actor, leftover_of(actor, wish.leftover), reason)
    elif wish.kind is PlanKind.RELAX and wish.healing:
        approve_policy(actor, stack, digest, reason)
    elif wish.kind is PlanKind.RELAX:
        set_approval(actor, stack, wish.approval, reason)
    else:
        assert stack
        _act_on(actor, stack, wish, digest, reason)


def _act_on(actor: Actor, stack: Stack, wish: Wish, digest: str, reason: str) -> None:
    if wish.kind is PlanKind.SUSPEND:
        actions.suspend(actor, stack)
    elif wish.kind is PlanKind.ABANDON:
        handover.abandon(actor, stack)
    elif wish.kind is PlanKind.DELETE_SNAPSHOT:
        actions.delete_snapshot(actor, stack, wish.snapshot)
    else:
        try:
            make_repair(actor, stack, wish.repair, reason, checksum=digest)
        except Stale:
            raise Conflict(DIFFERS) from None


def _show_source(actor: Actor, stack: Stack | None, wish: Wish) -> Showing:
    options = wish.options
    if stack is None:
        stack, preview = draft_stack(actor, wish.name, wish.source, options)
    elif wish.moves:
        preview = preview_with_moves(actor, stack, wish.source, wish.moves, converge=options.converge)
    else:
        preview = preview_update(actor, stack, wish.source, converge=options.converge)
    notes = (*(f"The record of {old} moves to {new}." for old, new in wish.moves.items()), *_settings(stack, options))
    title, checksum = f"{wish.kind.label} {stack.name}", checksum_of(stack, wish.source, preview)
    return Showing(title, notes, destroys(preview), preview, digest=steps_digest(preview), checksum=checksum)


def _settings(stack: Stack, options: Options) -> list[str]:
    """Say which of the stack's settings the options change. A new stack has them already, so it is set against none."""
    old, new = stack if stack.revision_id else Stack(), Stack()
    for name in ("tags", "timeout_minutes", "auto_rollback"):
        setattr(new, name, getattr(old, name))
    changes.apply_options(new, options)
    timeout = "the default" if new.timeout_minutes is None else f"{new.timeout_minutes} minutes"
    sentences = {
        "tags": f"Its tags become: {', '.join(new.tags) or 'none'}.",
        "timeout_minutes": f"Its timeout becomes {timeout}.",
        "auto_rollback": f"A failed change {'rolls back by itself' if new.auto_rollback else 'waits for a person'}.",
    }
    return [text for name, text in sentences.items() if getattr(old, name) != getattr(new, name)]


def _apply_source(actor: Actor, stack: Stack | None, wish: Wish, digest: str, reason: str) -> None:
    now = _show_source(actor, stack, wish)
    if now.digest != digest:
        raise Conflict(DIFFERS)
    options = replace(wish.options, reason=reason, confirmed=now.preview)
    if stack is None:
        changes.create_stack(actor, wish.name, wish.source, options)
    elif wish.moves:
        update_with_moves(actor, stack, wish.source, wish.moves, options)
    else:
        changes.update_stack(actor, stack, wish.source, options)


def _show_repair(actor: Actor, stack: Stack, request: Request) -> Showing:
    proposal, repair = propose(actor, stack, request), REPAIRS[request.name]
    if proposal.refusal:
        raise Conflict(proposal.refusal)
    title = (
        f"{repair.label}: {', '.join(request.paths)} of {stack.name}"
        if request.paths
        else f"{repair.label}: {stack.name}"
    )
    notes = [repair.effect, *proposal.notes]
    if proposal.kind in (OperationKind.UPDATE, OperationKind.ROLLBACK, OperationKind.RESTORE):
        notes.append(f"The stack goes to {f'revision {proposal.revision.number}' if proposal.revision else 'nothing'}.")
    return Showing(title, tuple(notes), proposal.destroys, proposal.preview, proposal.edits, proposal.checksum)


def repair_needs_approval(stack: Stack, proposal: Proposal) -> bool:
    covered = proposal.amendment is not None or proposal.kind not in NEED_NO_APPROVAL
    return covered and needs_approval(stack, destroying=proposal.destroys)


def _show_healing(actor: Actor, stack: Stack | None) -> Showing:
    subject, terms = f"stack {stack.name}" if stack else f"project {actor.project.name}", terms_of(actor.project, stack)
    return Showing(f"Let {subject} heal by itself", terms, destroys=True, digest=digest_of(terms))


def _show_relaxing(actor: Actor, stack: Stack | None, approval: Approval) -> Showing:
    subject, now = (
        f"stack {stack.name}" if stack else f"project {actor.project.name}",
        own_approval(actor.project, stack),
    )
    if approval >= now:
        raise BadRequest(f"That does not relax the rule of {subject}, so it needs no plan.")
    return Showing(f"Relax the approval rule of {subject}", (f"Now: {now.label}.", f"Afterwards: {approval.label}."))
