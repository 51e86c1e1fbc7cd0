"""What is wrong with a stack, and mending it."""

from typing import Any

from resources.schema import Boolean, Integer, ListOf, Map, Text
from resources.values import Values, masked
from stacks.api.calls import Call, endpoint, root_of
from stacks.api.fields import Words, count
from stacks.api.own import answers
from stacks.api.own.answers import AILING, EDIT, OPERATION, PATHS, PLAN, texts
from stacks.api.own.history import operation_row
from stacks.api.times import stamp
from stacks.models import Role
from stacks.operations.approvals.wishes import repair_needs_approval
from stacks.operations.repairs import REPAIRS, Request, diagnose, make_repair, propose
from stacks.operations.stacks.previews import plan_data
from stacks.operations.stacks.tree import StackNode
from stacks.operations.stacks.verdicts import verdict_data
from stacks.plan.record import UNSOUND, Record, State

REQUEST = {
    "name": Words(doc="The repair.", required=True, allowed=tuple(REPAIRS)),
    "paths": ListOf(Words(), doc="The resources that it is for."),
    "physical_id": Words(doc="What to relink to."),
    "to": Words(doc="The path to move to."),
    "revision": count("The revision to go to."),
    "operation": count("The repair to undo."),
    "snapshot": Words(doc="The id of the snapshot to restore."),
    "go_on": Boolean(doc="Then carry on with what failed."),
}
CONFIRMATION = {
    "reason": Words(doc="Why, for the audit log.", required=True, max_length=4000),
    "checksum": Words(doc="The proposal's. If the repair would now do something else, the answer is 409."),
}
OFFER = {
    "request": Map(answers.REQUEST),
    **texts(label="Its name.", why="When it helps."),
    "recommended": Boolean(doc="True for the first offer, if it would change what is wrong."),
}
DIAGNOSIS = {
    "verdict": Map(answers.VERDICT, doc="The stack's state, as the dashboard shows it."),
    "status": Text(doc="Its last action and how that went, such as UPDATE_FAILED."),
    "causes": ListOf(Text(), doc="The root causes, in words."),
    "sound": Boolean(doc="Nothing needs mending."),
    "stalled": Boolean(doc="An operation has waited long for a worker."),
    "failure": Map(OPERATION, doc="The operation that failed, with its causes."),
    "original": Map(OPERATION, doc="What the last rollback followed."),
    "skipped": PATHS,
    "half_done": ListOf(Map(texts(path="Its path.", what="What is unfinished.", physical_id="Its id."))),
    "unhealthy": ListOf(Map(AILING)),
    "offers": ListOf(Map(OFFER), doc="The repairs that apply and that you may make, the safest first."),
    "advice": ListOf(Text(), doc="What a person has to do about trouble that no update would mend as things stand."),
}
PROPOSAL = {
    "checksum": Text(doc="Send it with the repair, so that what runs is what was shown."),
    "notes": ListOf(Text()),
    "edits": ListOf(Map(EDIT), doc="What it does to the records."),
    "starts": Text(doc="The kind of operation that it starts, if any."),
    "revision": Integer(doc="Where that operation goes."),
    "plan": Map(PLAN, doc="What that operation would do."),
    "needs_approval": Boolean(doc="It would get 403, and has to be stored as a plan for a second person to approve."),
    "refusal": Text(doc="Why the repair would get 409 as things stand, such as a protection. Empty if it would not."),
}
KNOWN = {
    **texts(name="As a request names it.", label="As the dashboard does.", effect="What it does.", role="Who may."),
    "needs": ListOf(Text(), doc="The fields that a request must have."),
    "takes": ListOf(Text(), doc="Those that it may have."),
}


@endpoint(Role.VIEWER, gives={"diagnosis": Map(DIAGNOSIS)})
def diagnosis(call: Call, level: StackNode) -> Any:
    """Says what broke, what is half done, and which repairs apply. It does not call the cloud."""
    found = diagnose(call.actor, root_of(level))
    shown = {
        "verdict": verdict_data(found.verdict),
        "status": level.stack.full_status,
        "causes": [str(cause) for cause in found.causes],
        "sound": found.sound,
        "stalled": found.stalled,
        "failure": found.failure and operation_row(found.failure),
        "original": found.original and operation_row(found.original),
        "skipped": found.skipped,
        "half_done": [vars(item) for item in found.half_done],
        "unhealthy": [_condition(record) for record in found.unhealthy],
        "offers": [
            {"request": vars(o.request), "label": o.label, "why": o.why, "recommended": o is found.recommended}
            for o in found.offers
        ],
        "advice": [advice.text for advice in found.advice],
    }
    return {"diagnosis": shown}


@endpoint(Role.VIEWER, gives={"resources": ListOf(Map(AILING))})
def drift(call: Call, level: StackNode) -> Any:
    """Lists the resources that were last seen drifted, broken or missing. The check action looks again."""
    records = root_of(level).stored_records.all().filter(state=State.CURRENT, health__in=UNSOUND).records()
    return {"resources": [_condition(record) for record in records]}


@endpoint(Role.VIEWER, gives={"repairs": ListOf(Map(KNOWN))})
def catalogue(call: Call) -> Any:
    """Lists the repairs that there are."""
    return {"repairs": [{"name": name, **vars(r), "role": r.role.label.lower()} for name, r in REPAIRS.items()]}


@endpoint(Role.OPERATOR, body=REQUEST, strict=True, gives={"proposal": Map(PROPOSAL)})
def preview(call: Call, level: StackNode) -> Any:
    """Shows what a repair would do. It may look at the cloud, and changes nothing."""
    proposal = propose(call.actor, root_of(level), request_in(call.body))
    shown = {
        "checksum": proposal.checksum,
        "notes": proposal.notes,
        "edits": [vars(edit) for edit in proposal.edits],
        "starts": proposal.kind,
        "revision": proposal.revision and proposal.revision.number,
        "plan": proposal.preview and plan_data(proposal.preview),
        "needs_approval": repair_needs_approval(level.stack, proposal),
        "refusal": proposal.refusal,
    }
    return {"proposal": shown}


@endpoint(Role.OPERATOR, body=REQUEST | CONFIRMATION, strict=True, status=202, gives={"operation": Map(OPERATION)})
def make(call: Call, level: StackNode) -> Any:
    """Makes a repair. Some need the admin role."""
    request, checksum = request_in(call.body), call.body.get("checksum")
    operation = make_repair(call.actor, root_of(level), request, call.body["reason"], checksum=checksum)
    return {"operation": operation_row(operation)}


def request_in(body: Values) -> Request:
    fields: dict[str, Any] = {name: body[name] for name in REQUEST if name in body}
    fields["paths"] = tuple(body.get("paths", ()))
    return Request(**fields)


def _condition(record: Record) -> dict[str, Any]:
    differing = [{"name": name, "wanted": record.values.get(name), "seen": seen} for name, seen in record.drift.items()]
    shown = {
        name: getattr(record, name) for name in ("path", "type_name", "physical_id", "health", "problem", "marked")
    }
    return shown | {"checked_time": stamp(record.checked), "drift": masked(differing)}
