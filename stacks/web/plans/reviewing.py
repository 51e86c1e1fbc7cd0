"""The list of a project's stored plans, and the page on which one is approved, rejected or applied."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from resources.contract import Failure
from stacks.hot import Invalid
from stacks.models import PlanState, Role
from stacks.operations.access import Actor
from stacks.operations.approvals import plans
from stacks.operations.approvals.requiring import own_approval
from stacks.operations.approvals.review import preview_of, source_differences
from stacks.operations.approvals.wishes import Wish
from stacks.operations.errors import BadRequest, Refusal
from stacks.web.badges import Badge
from stacks.web.change.confirming import reason_in
from stacks.web.change.plans import Plan
from stacks.web.guards import POST, in_project
from stacks.web.pages import asked, page, paged

BADGES: dict[str, Badge] = {
    PlanState.PROPOSED: Badge("busy", "clock", "Proposed"),
    PlanState.APPROVED: Badge("ok", "check", "Approved"),
    PlanState.REJECTED: Badge("idle", "ban", "Rejected"),
    PlanState.APPLIED: Badge("idle", "play", "Applied"),
    plans.STALE: Badge("warn", "history", "Stale"),
}
DECISIONS = {"approve": plans.approve, "reject": plans.reject, "apply": plans.apply_plan}


@in_project(Role.VIEWER)
def listing(request: HttpRequest, actor: Actor) -> HttpResponse:
    everything = asked(request, "show") == "all"
    shown = paged(request, plans.plans_of(actor, "" if everything else "open"))
    context = {
        "page": shown,
        "rows": [(row, BADGES[plans.status_of(row)]) for row in shown],
        "everything": everything,
        "approval": own_approval(actor.project, None),
    }
    return page(request, actor, "plans/plans.html", **context)


@in_project(Role.VIEWER)
def plan(request: HttpRequest, actor: Actor, plan_id: int) -> HttpResponse:
    stored = plans.plan_of(actor, plan_id)
    preview, (files, settings) = preview_of(stored), source_differences(actor, stored)
    stale, waiting = plans.why_stale(stored), plans.awaits_approval(stored)
    current, role = stored.is_open and not stale, Wish.from_data(stored.wish).role
    context = {
        "stored": stored,
        "state": BADGES[plans.status_of(stored)],
        "stale": stale,
        "waiting": waiting,
        "own": stored.person == actor.person,
        "may_approve": current and stored.state == PlanState.PROPOSED and stored.person != actor.person,
        "may_apply": current and not waiting and actor.may(role),
        "needs_admin": current and not actor.may(role) and role is Role.ADMIN,
        "plan": Plan.of(preview) if preview else None,
        "files": files,
        "settings": settings,
    }
    return page(request, actor, "plans/plan.html", **context)


@in_project(Role.OPERATOR, POST)
def decide(request: HttpRequest, actor: Actor, plan_id: int) -> HttpResponse:
    stored, decision = plans.plan_of(actor, plan_id), DECISIONS.get(asked(request, "do"))
    if decision is None:
        raise BadRequest(f"A plan takes one of: {', '.join(DECISIONS)}.")
    try:
        stored = decision(actor, stored, reason_in(request))
    except (Refusal, Failure, Invalid) as refusal:
        messages.error(request, str(refusal))
    else:
        if stored.operation and stored.stack_id:
            return redirect("stack", stored.stack_id)
    return redirect("plan", actor.project.id, stored.id)
