"""Rollouts. A token is for one project, so these routes know only the rollouts that stay within it."""

from collections.abc import Iterable
from typing import Any

from resources.schema import Integer, ListOf, Map, Text
from resources.values import Values
from stacks.api.calls import Call, endpoint, number
from stacks.api.fields import Confidential, Document, Words, any_of, count
from stacks.api.own.answers import NEXT, PATHS, PLAN, texts
from stacks.api.own.plans import DIFFERENCES, differences_data
from stacks.api.paging import PAGING, next_links
from stacks.api.times import stamp
from stacks.models import Role, Rollout, RolloutState, RolloutTarget, Stack, TargetState
from stacks.operations.errors import Absent
from stacks.operations.rollouts import controls
from stacks.operations.rollouts.change import REPAIR_LABELS, Change
from stacks.operations.rollouts.choosing import causes_in, chosen_stacks
from stacks.operations.rollouts.rights import Rights
from stacks.operations.rollouts.summary import Summary, source_differences
from stacks.operations.stacks.causes import CauseGroup
from stacks.operations.templates.sources import document_text

PACE = {
    "canary": count("How many stacks go first. If one of them fails, the rollout stops. At first 1."),
    "batch_size": count("How many go together after those. At first 10."),
    "stop_after": count("At how many failed stacks it stops. At first 1."),
}
NEW = {
    "tags": any_of("Choose the stacks that have all of these tags."),
    "stacks": ListOf(Words(), doc="Choose among the stacks with these names.", max_length=controls.MOST_STACKS),
    "find": Words(doc="Choose the stacks in which a search for this text finds something."),
    "cause": Words(doc="Choose the stacks that need attention for the cause with this key."),
    "parameters": Confidential(doc="New values. Each stack keeps its others."),
    "template": Document(doc="A new root template."),
    "files": Confidential(doc="Texts by name. Each replaces a stack's file whose path is, or ends with, that name."),
    "repair": Words(doc="A repair, in place of parameters and files.", allowed=tuple(REPAIR_LABELS)),
}
APPROVE = {
    "reason": Words(doc="A comment, for the audit log.", max_length=4000),
    "checksum": Words(doc="The preview's. If the waiting stacks or their previews have changed, the answer is 409."),
}
START = {
    "reason": Words(doc="Why, for the audit log.", required=True, max_length=4000),
    "checksum": APPROVE["checksum"],
    **PACE,
}
NAMES = ListOf(Text(), doc="The stacks' names.")
BRIEF = {
    "id": Integer(),
    "state": Text(allowed=tuple(RolloutState.values)),
    **texts(title="The change, in words.", note="Why it is in that state.", reason="Why it was started."),
    **texts(author="Who made it.", creation_time="When."),
    "undoes": Integer(doc="The rollout that this one rolls back."),
    **PACE,
}
TARGET = {
    **texts(stack_id="Its id.", stack_name="Its name.", note="Why it is in that state, or what holds it up."),
    "state": Text(allowed=tuple(TargetState.values)),
    "batch": Integer(doc="Counted from 1, once its turn has come."),
    "operation": Integer(doc="The stack's operation that the rollout last started."),
}
CAUSE = {"cause": Text(doc="Without the stacks' own ids and names."), "stacks": NAMES}
WHOLE = {
    **BRIEF,
    "unapproved": Integer(doc="How many of the waiting stacks still need a second person's approval."),
    "approvers": ListOf(Text()),
    "counts": Map(doc="How many stacks are in each state."),
    "causes": ListOf(Map({"state": Text(allowed=controls.MISSED), **CAUSE})),
    "stacks": ListOf(Map(TARGET)),
}
ONE = {"rollout": Map(WHOLE)}
LOSS = {**texts(impact="loses data, destroys or reaches.", detail="How."), "paths": PATHS, "stacks": NAMES}
GROUP = {
    "label": Text(doc="Update, or the repair."),
    "notes": ListOf(Text()),
    "stacks": NAMES,
    "plan": Map(PLAN, doc="That of the first of them. Its steps have no properties."),
    **DIFFERENCES,
}
PREVIEW = {
    "checksum": Text(doc="Send it with the start, so that what runs is what was shown."),
    "losses": ListOf(Map(LOSS), doc="Every loss, the gravest first."),
    "groups": ListOf(Map(GROUP), doc="Stacks whose plans differ only in ids and in the stacks' names."),
}


@endpoint(Role.VIEWER, query=PAGING, gives={"rollouts": ListOf(Map(BRIEF)), **NEXT})
def index(call: Call) -> Any:
    """Lists the rollouts, the latest first."""
    found = controls.rollouts_within([call.actor.project], call.actor.project)
    if marker := number(call.query.get("marker", "")):
        found = found.filter(id__lt=marker)
    rows = [_brief(rollout) for rollout in found[: call.query.get("limit") or None]]
    return {"rollouts": rows, **next_links(call, rows)}


@endpoint(Role.VIEWER, gives={"causes": ListOf(Map({"key": Text(doc="Chooses them for a rollout."), **CAUSE}))})
def causes(call: Call) -> Any:
    """Groups the stacks that need attention by their cause, the largest group first."""
    return {"causes": [{"key": group.key} | _cause(group) for group in causes_in(call.actor)]}


@endpoint(Role.OPERATOR, body=NEW, strict=True, status=202, gives=ONE)
def create(call: Call) -> Any:
    """Makes a rollout, and previews it in the background. No stack changes until it is ready and is started."""
    body = call.body
    tags, names, text = body.get("tags", ()), body.get("stacks", ()), body.get("find", "")
    stacks = chosen_stacks(call.actor, tags=tags, names=names, text=text, cause=body.get("cause", ""))
    return _whole(controls.create_rollout(Rights.of(call.actor), stacks, _change(body)))


@endpoint(Role.VIEWER, gives=ONE)
def show(call: Call, rollout: str) -> Any:
    """Shows how far a rollout is, with its failures grouped by cause."""
    return _whole(_find(call, rollout))


@endpoint(Role.VIEWER, gives={"preview": Map(PREVIEW)})
def preview(call: Call, rollout: str) -> Any:
    """Shows the combined preview of the stacks that wait."""
    found = _find(call, rollout)
    checksum, summary = controls.checksum_of(found), Summary(found)
    groups = [_group(call, found, group) for group in summary.groups]
    losses = [loss._asdict() | {"stacks": _names(loss.stacks)} for loss in summary.losses]
    return {"preview": {"checksum": checksum, "losses": losses, "groups": groups}}


@endpoint(Role.OPERATOR, body=APPROVE, strict=True, gives=ONE)
def approve(call: Call, rollout: str) -> Any:
    """Approves the previews of all the stacks that wait. The rollout's author cannot."""
    controls.approve(
        Rights.of(call.actor), _find(call, rollout), call.body.get("reason", ""), call.body.get("checksum")
    )
    return _whole(_find(call, rollout))


@endpoint(Role.OPERATOR, body=START, strict=True, status=202, gives=ONE)
def start(call: Call, rollout: str) -> Any:
    """Confirms the previews of a rollout that is ready, and starts it."""
    found = _find(call, rollout)
    pace = controls.Pace(**{name: call.body.get(name, getattr(found, name)) for name in PACE})
    controls.start(Rights.of(call.actor), found, pace, call.body["reason"], call.body.get("checksum"))
    return _whole(_find(call, rollout))


@endpoint(Role.OPERATOR, gives=ONE)
def pause(call: Call, rollout: str) -> Any:
    """Starts no more stacks. The operations that are running go on to their end."""
    controls.pause(Rights.of(call.actor), _find(call, rollout))
    return _whole(_find(call, rollout))


@endpoint(Role.OPERATOR, status=202, gives=ONE)
def resume(call: Call, rollout: str) -> Any:
    """Goes on with a paused or stopped rollout. Failures are counted from nothing again."""
    controls.resume(Rights.of(call.actor), _find(call, rollout))
    return _whole(_find(call, rollout))


@endpoint(Role.OPERATOR, status=202, gives=ONE)
def retry(call: Call, rollout: str) -> Any:
    """Previews the failed and the skipped stacks again. The rollout then has to be started again."""
    controls.retry(Rights.of(call.actor), _find(call, rollout))
    return _whole(_find(call, rollout))


@endpoint(Role.OPERATOR, status=202, gives=ONE)
def roll_back(call: Call, rollout: str) -> Any:
    """Pauses a rollout, and answers with a new one that previews the way back. That one has to be started."""
    return _whole(controls.roll_back(Rights.of(call.actor), _find(call, rollout)))


@endpoint(Role.OPERATOR, gives=ONE)
def cancel(call: Call, rollout: str) -> Any:
    """Ends a rollout for good. What it has changed stays so, and can still be rolled back."""
    controls.cancel(Rights.of(call.actor), _find(call, rollout))
    return _whole(_find(call, rollout))


def _find(call: Call, text: str) -> Rollout:
    if found := controls.rollouts_within([call.actor.project], call.actor.project).filter(id=number(text)).first():
        return found
    raise Absent("There is no such rollout.")


def _change(body: Values) -> Change:
    files = {name: document_text(content) for name, content in body.get("files", {}).items()}
    return Change(body.get("parameters", {}), document_text(body.get("template", "")), files, body.get("repair", ""))


def _brief(rollout: Rollout) -> dict[str, Any]:
    own = {name: getattr(rollout, name) for name in ("id", "state", "title", "note", "reason", "author", *PACE)}
    return own | {"undoes": rollout.undoes_id, "creation_time": stamp(rollout.created_at)}


def _whole(rollout: Rollout) -> dict[str, Any]:
    summary = Summary(rollout)
    missed = [{"state": state} | _cause(group) for state in controls.MISSED for group in summary.causes(state)]
    stacks = [
        {name: getattr(target, name) for name in ("stack_id", "state", "note", "batch")}
        | {"stack_name": target.stack.name, "operation": target.operation_id}
        for target in summary.targets
    ]
    approval = {"unapproved": controls.unapproved(rollout), "approvers": summary.approvers}
    return {"rollout": _brief(rollout) | approval | {"counts": summary.counts, "causes": missed, "stacks": stacks}}


def _group(call: Call, rollout: Rollout, alike: list[RolloutTarget]) -> dict[str, Any]:
    stored = alike[0].plan
    own = {"label": stored["label"], "notes": stored["notes"], "stacks": _names(target.stack for target in alike)}
    plan = {name: stored[name] for name in PLAN if name in stored}
    return own | {"plan": plan} | differences_data(source_differences(call.actor, rollout, alike[0]))


def _cause(group: CauseGroup) -> dict[str, Any]:
    return {"cause": group.text, "stacks": _names(group.stacks)}


def _names(stacks: Iterable[Stack]) -> list[str]:
    return [stack.name for stack in stacks]
