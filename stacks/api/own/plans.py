"""Applying a template, stored plans, and the rule that asks for their approval."""

from typing import Any

from django.urls import reverse

from resources.schema import Boolean, Integer, ListOf, Map, Property, Text
from resources.values import masked
from stacks.api.calls import Call, endpoint, number, origin, root_of
from stacks.api.fields import Words, count, flag
from stacks.api.heat.sources import HELD, SOURCE, source_in
from stacks.api.own.answers import EDIT, NEXT, OPERATION, PLAN, texts
from stacks.api.own.history import operation_row
from stacks.api.own.repairs import REQUEST, request_in
from stacks.api.paging import PAGING, next_links, ordered
from stacks.api.times import stamp
from stacks.engine.runtime.guests import public_url
from stacks.models import Operation, PlanKind, PlanState, Role, Stack, StoredPlan
from stacks.models.approval import APPROVALS
from stacks.operations.approvals import plans
from stacks.operations.approvals.requiring import own_approval, set_approval
from stacks.operations.approvals.review import Differences, source_differences
from stacks.operations.approvals.rule import approval_of
from stacks.operations.approvals.wishes import Wish
from stacks.operations.errors import BadRequest
from stacks.operations.stacks.changes import Options, create_stack, update_stack
from stacks.operations.stacks.line_changes import Line
from stacks.operations.stacks.locking import again_after_a_check
from stacks.operations.stacks.tree import NoStack, StackNode

REASON = {"reason": Words(doc="Why, for the audit log.", default="", max_length=4000)}
CONVERGE = {"converge": flag("Look at every resource before deciding.")}
ACTIONS = (PlanKind.SUSPEND.value, PlanKind.ABANDON.value)
# A request to store a plan has one of these, which gives the plan's kind.
CHANGES = {
    "template": PlanKind.UPDATE,
    "template_url": PlanKind.UPDATE,
    "repair": PlanKind.REPAIR,
    "action": None,
    "delete_snapshot": PlanKind.DELETE_SNAPSHOT,
    "delete_leftover": PlanKind.DELETE_LEFTOVER,
    "approval": PlanKind.RELAX,
    "healing": PlanKind.RELAX,
}
WISH = {
    "stack_name": Words(doc="The stack. With a template, the plan is to create it if there is none."),
    **SOURCE,
    **CONVERGE,
    "repair": Map(REQUEST, doc="A repair, which may be a rollback, a restore or a delete."),
    "action": Words(doc="What to do to the stack.", allowed=ACTIONS),
    "delete_snapshot": Words(doc="The id of a snapshot of the stack."),
    "delete_leftover": count("The id of a leftover."),
    "approval": Words(doc="The laxer rule for the stack or, with no stack, the project.", allowed=tuple(APPROVALS)),
    "healing": Words(doc="Lets the stack's or the project's healing policy act under the rule.", allowed=("allow",)),
}
STATUSES = (*PlanState.values, plans.STALE)
ROW = {
    "id": Integer(),
    **texts(title="What it does.", stack_name="Its stack, if any.", stack_id="That stack's id, once it exists."),
    "kind": Text(allowed=tuple(PlanKind.values)),
    "status": Text(doc="It is stale once its stack has moved on.", allowed=STATUSES),
    "destroys": Boolean(doc="A thing or its data may go, or be let go of."),
    **texts(url="Its page in the dashboard.", author="Who proposed it.", reason="Why.", creation_time="When."),
    **texts(reviewer="Who approved or rejected it.", comment="What they said.", applier="Who applied it."),
}
FILE = {
    **texts(name="Its name.", fate="Such as added or changed.", remark="What is left out, and why."),
    "lines": ListOf(Text(), doc="Each begins with +, - or a space."),
}
DIFFERENCES = {
    "parameters": ListOf(Map({"name": Text(), "old": Property(), "new": Property()}), doc="Those that it changes."),
    "files": ListOf(Map(FILE), doc="Those that it changes."),
}
DETAIL = {
    "needs_approval": Boolean(doc="It cannot be applied until a second person approves it."),
    "notes": ListOf(Text()),
    "edits": ListOf(Map(EDIT), doc="What it does to the records."),
    "plan": Map(PLAN, doc="What its operation would do, as that was when it was stored."),
    **DIFFERENCES,
    "operation": Map(OPERATION, doc="The operation that it started."),
}
ONE = {"stored_plan": Map(ROW | DETAIL)}
STARTED = {**texts(stack_name="The stack's name.", stack_id="Its id."), "operation": Map(OPERATION)}
RULE = {"approval": Words(doc="Which changes need approval.", required=True, allowed=tuple(APPROVALS))}
RULES = RULE | {"effective": Text(doc="The strictest rule that applies, a project's or a parent stack's included.")}
FILTERS = {
    "status": Words(doc="Only these. The open ones are proposed or approved.", allowed=("open", *STATUSES), default=""),
    "stack_name": Words(doc="Only this stack's."),
}


@endpoint(
    Role.OPERATOR,
    body={"stack_name": Words(doc="The stack's name.", required=True), **SOURCE, **CONVERGE, **HELD},
    strict=True,
    status=202,
    gives=STARTED,
)
def apply_source(call: Call) -> Any:
    """Creates a stack, or updates it and keeps its tags. An approved plan with the same checksum and files is used."""
    actor, name, source = call.actor, call.body["stack_name"], source_in(call.body)
    checksum, reason = call.body.get("checksum"), call.body.get("reason", "")
    options = Options(converge=call.body["converge"], reason=reason, checksum=checksum)
    operation: Operation | None
    if checksum and (plan := plans.approved_plan(actor, name, source, checksum)):
        operation = plans.apply_plan(actor, plan, reason).operation
    elif stack := _named(call, name):
        operation = again_after_a_check(stack, lambda: update_stack(actor, stack, source, options))
    else:
        operation = create_stack(actor, name, source, options).operation
    assert operation
    return {"stack_name": name, "stack_id": operation.stack_id, "operation": operation_row(operation)}


@endpoint(Role.VIEWER, query=FILTERS | PAGING, gives={"stored_plans": ListOf(Map(ROW)), **NEXT})
def index(call: Call) -> Any:
    """Lists the stored plans, newest first."""
    rows = plans.plans_of(call.actor, call.query["status"])
    if "stack_name" in call.query:
        rows = rows.filter(stack_name=call.query["stack_name"])
    last = call.actor.project.plans.filter(id=number(call.query["marker"])) if "marker" in call.query else None
    page = [_row(call, row) for row in ordered(rows, ["id"], "desc", last)[: call.query.get("limit")]]
    return {"stored_plans": page, **next_links(call, page)}


@endpoint(Role.OPERATOR, planning=True, body=WISH | REASON, strict=True, status=201, gives=ONE)
def store(call: Call) -> Any:
    """Previews one change and stores it as a plan. No stack changes."""
    body, name = call.body, call.body.get("stack_name", "")
    if len(given := [field for field in CHANGES if field in body]) != 1:
        raise BadRequest(f"Give exactly one of: {', '.join(CHANGES)}.")
    kind = CHANGES[given[0]] or PlanKind(body["action"])
    stack = None if kind is PlanKind.DELETE_LEFTOVER else _named(call, name)
    if kind is PlanKind.UPDATE:
        options = Options(converge=body["converge"])
        wish = Wish(kind if stack else PlanKind.CREATE, name, source_in(body), options)
    elif "stack_name" in body and not stack and kind is not PlanKind.DELETE_LEFTOVER:
        raise NoStack(name)
    elif kind is PlanKind.REPAIR:
        wish = Wish(kind, repair=request_in(body["repair"]))
    elif "healing" in body:
        wish = Wish(kind, healing=True)
    else:
        snapshot, leftover = body.get("delete_snapshot", ""), body.get("delete_leftover", 0)
        wish = Wish(kind, snapshot=snapshot, leftover=leftover, approval=APPROVALS[body.get("approval", "none")])
    return _whole(call, plans.store_plan(call.actor, stack, wish, body["reason"]))


@endpoint(Role.VIEWER, gives=ONE)
def show(call: Call, plan: str) -> Any:
    """Shows a stored plan."""
    return _whole(call, plans.plan_of(call.actor, number(plan)))


@endpoint(Role.OPERATOR, body=REASON, strict=True, gives=ONE)
def approve(call: Call, plan: str) -> Any:
    """Approves somebody else's plan. That does not apply it."""
    return _whole(call, plans.approve(call.actor, plans.plan_of(call.actor, number(plan)), call.body["reason"]))


@endpoint(Role.OPERATOR, body=REASON, strict=True, gives=ONE)
def reject(call: Call, plan: str) -> Any:
    """Closes a plan, so that it can never be applied."""
    return _whole(call, plans.reject(call.actor, plans.plan_of(call.actor, number(plan)), call.body["reason"]))


@endpoint(Role.OPERATOR, body=REASON, strict=True, status=202, gives=ONE)
def apply(call: Call, plan: str) -> Any:
    """Applies a plan. The answer is 409 if its stack has moved on, or it would now do something else."""
    return _whole(call, plans.apply_plan(call.actor, plans.plan_of(call.actor, number(plan)), call.body["reason"]))


@endpoint(Role.VIEWER, gives=RULES)
def show_rule(call: Call, level: StackNode | None = None) -> Any:
    """Shows which changes need a second person's approval."""
    return _rules(call, root_of(level) if level else None)


@endpoint(Role.ADMIN, body=RULE | REASON, strict=True, gives=RULES)
def set_rule(call: Call, level: StackNode | None = None) -> Any:
    """Makes more changes need approval. To make fewer need it, store a plan."""
    stack = root_of(level) if level else None
    set_approval(call.actor, stack, APPROVALS[call.body["approval"]], call.body["reason"])
    return _rules(call, stack)


def _rules(call: Call, stack: Stack | None) -> dict[str, str]:
    own = own_approval(call.actor.project, stack)
    return {"approval": own.word, "effective": (approval_of(stack) if stack else own).word}


def _named(call: Call, name: str) -> Stack | None:
    return Stack.objects.live().filter(project=call.actor.project, name=name).first()


def _row(call: Call, plan: StoredPlan) -> dict[str, Any]:
    site = public_url() if call.actor.at_home else origin(call.request)  # a command on the home calls no address
    made = {
        "status": plans.status_of(plan),
        "url": site + reverse("plan", args=[plan.project_id, plan.id]),
        "creation_time": stamp(plan.created_at),
    }
    return {name: made[name] if name in made else getattr(plan, name) for name in ROW}


def _whole(call: Call, plan: StoredPlan) -> dict[str, Any]:
    now = {
        "needs_approval": plans.awaits_approval(plan),
        **differences_data(source_differences(call.actor, plan)),
        "operation": plan.operation and operation_row(plan.operation),
    }
    return {"stored_plan": _row(call, plan) | plan.shown | now}


def differences_data(differences: Differences) -> dict[str, Any]:
    files, settings = differences
    return {
        "parameters": [masked({"name": name, "old": old, "new": new}) for name, old, new in settings],
        "files": [vars(file) | {"lines": [_line(line) for line in file.lines]} for file in files],
    }


def _line(line: Line) -> str:
    return "  ..." if line.kind == "gap" else f"{line.sign} {line.text}"
