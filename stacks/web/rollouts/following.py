"""The list of rollouts, and a rollout's one page: its combined preview, its progress and its controls."""

from typing import Any

from django.contrib import messages
from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from resources.contract import Impact
from stacks.models import Role, Rollout, RolloutState, RolloutTarget, TargetState
from stacks.operations.access import Actor
from stacks.operations.clouds.remote_effects import DOUBT
from stacks.operations.errors import Absent, BadRequest, Conflict, NeedsApproval
from stacks.operations.rollouts import controls
from stacks.operations.rollouts.rights import Rights, projects_in
from stacks.operations.rollouts.summary import Summary, source_differences
from stacks.operations.stacks.previews import preview_from
from stacks.web.badges import Badge
from stacks.web.change.confirming import reason_in
from stacks.web.change.plans import EFFECT_BADGES, Plan
from stacks.web.guards import POST, in_project
from stacks.web.pages import asked, asked_number, page, paged, projects_of, unchanged, user_of
from stacks.web.rollouts.rights import rights_in

MOST_DETAILED = 10  # groups of alike plans; the others link to theirs
STATE_BADGES: dict[str, Badge] = {
    RolloutState.PREVIEWING: Badge("busy", "loader-circle", "Previewing"),
    RolloutState.READY: Badge("warn", "eye", "Ready to start"),
    RolloutState.RUNNING: Badge("busy", "loader-circle", "Running"),
    RolloutState.PAUSED: Badge("warn", "circle-pause", "Paused"),
    RolloutState.STOPPED: Badge("bad", "ban", "Stopped"),
    RolloutState.FINISHED: Badge("ok", "circle-check", "Finished"),
    RolloutState.CANCELLED: Badge("idle", "ban", "Cancelled"),
    RolloutState.SUPERSEDED: Badge("idle", "undo-2", "Superseded"),
}
PARTLY = Badge("warn", "triangle-alert", "Finished in part")
TARGET_BADGES: dict[str, Badge] = {
    TargetState.FAILED: Badge("bad", "circle-x", "Failed"),
    TargetState.RUNNING: Badge("busy", "loader-circle", "Running"),
    TargetState.SKIPPED: Badge("warn", "circle-minus", "Skipped"),
    TargetState.SUCCEEDED: Badge("ok", "circle-check", "Succeeded"),
    TargetState.WAITING: Badge("idle", "circle-dashed", "Not started"),
    TargetState.PREVIEWING: Badge("idle", "eye", "Not previewed"),
    TargetState.UNCHANGED: Badge("idle", "equal", "Unchanged"),
}
# Each button's control, label and icon.
BUTTONS = (
    ("pause", "Pause", "pause"),
    ("resume", "Resume", "play"),
    ("retry", "Retry the failed", "rotate-cw"),
    ("roll-back", "Roll all back", "undo-2"),
    ("cancel", "Cancel", "ban"),
)


@in_project(Role.VIEWER)
def rollouts(request: HttpRequest, actor: Actor) -> HttpResponse:
    found = controls.rollouts_within(projects_of(user_of(request)), actor.project)
    version = ".".join(map(str, found.aggregate(count=Count("id"), changes=Sum("version")).values()))
    if same := unchanged(request, version):
        return same
    counted = found.annotate(
        total=Count("targets"),
        succeeded=Count("targets", filter=Q(targets__state=TargetState.SUCCEEDED)),
        missed=Count("targets", filter=Q(targets__state__in=controls.MISSED)),
    )
    shown = paged(request, counted)
    rows = [(row, _badge(row, row.missed)) for row in shown]
    return page(request, actor, "rollouts/list.html", version=version, page=shown, rows=rows)


@in_project(Role.VIEWER)
def rollout(request: HttpRequest, actor: Actor, rollout_id: int) -> HttpResponse:
    found, rights = _find(request, actor, rollout_id)
    rollback = found.rollbacks.defer("change").exclude(state=RolloutState.CANCELLED).order_by("-id").first()
    version = f"{found.version}.{rollback and rollback.version}"
    if same := unchanged(request, version):
        return same
    checksum = controls.checksum_of(found)  # first, so that it is never newer than what is shown
    summary, may_control = Summary(found), all(each.may(Role.OPERATOR) for each in rights.actors.values())
    counts, show = summary.counts, asked(request, "show") if asked(request, "show") in TARGET_BADGES else ""
    ordered = [t for state in TARGET_BADGES for t in summary.targets if t.state == state and show in ("", state)]
    shown = paged(request, ordered)
    unapproved = controls.unapproved(found)
    possible = [name for name in controls.STATES if may_control and not controls.objection_to(name, found)]
    return page(
        request,
        actor,
        "rollouts/rollout.html",
        version=version,
        rollout=found,
        rollback=rollback and (rollback, _badge(rollback, rollback.targets.filter(state__in=controls.MISSED).count())),
        state=_badge(found, sum(counts[state] for state in controls.MISSED)),
        summary=summary,
        counts=counts,
        total=len(summary.targets),
        done=len(summary.targets) - sum(counts[state] for state in _undone_in(found)),
        filters=[(state, badge, counts[state]) for state, badge in TARGET_BADGES.items() if counts[state]],
        causes=[(TARGET_BADGES[state], cause) for state in controls.MISSED for cause in summary.causes(state)],
        show=show,
        page=shown,
        rows=[(target, TARGET_BADGES[target.state]) for target in shown],
        buttons=[button for button in BUTTONS if button[0] in possible],
        unapproved=unapproved,
        may_start="start" in possible and not unapproved,
        may_approve=bool(unapproved) and "approve" in possible and rights.who.person != found.person,
        checksum=checksum,
        **(_combined_preview(summary) if found.state == RolloutState.READY or unapproved else {}),
    )


@in_project(Role.VIEWER)
def target(request: HttpRequest, actor: Actor, rollout_id: int, target_id: int) -> HttpResponse:
    found, rights = _find(request, actor, rollout_id)
    if not (row := found.targets.select_related("stack").filter(id=target_id, plan__isnull=False).first()):
        raise Absent("The rollout has no such preview.")
    files, settings = source_differences(rights.actors[row.stack.project_id], found, row)
    shown = {"plan": Plan.of(preview_from(row.plan)), "files": files, "settings": settings}
    return page(request, actor, "rollouts/target.html", rollout=found, target=row, **shown)


@in_project(Role.OPERATOR, POST)
def control(request: HttpRequest, actor: Actor, rollout_id: int) -> HttpResponse:
    found, rights = _find(request, actor, rollout_id)
    plain = {"pause": controls.pause, "resume": controls.resume, "retry": controls.retry, "cancel": controls.cancel}
    try:
        match asked(request, "control"):
            case "start":
                pace = controls.Pace(*(_number(request, name) for name in ("canary", "batch_size", "stop_after")))
                controls.start(rights, found, pace, reason_in(request), asked(request, "checksum"))
            case "approve":
                controls.approve(rights, found, reason_in(request), asked(request, "checksum"))
            case "roll-back":
                found = controls.roll_back(rights, found)
            case name if name in plain:
                plain[name](rights, found)
            case _:
                raise BadRequest("A rollout has no such control.")
    except (BadRequest, Conflict, NeedsApproval) as refusal:
        messages.error(request, str(refusal))
    home = found.targets.filter(stack__project=actor.project).first() or found.targets.earliest("id")
    return redirect("rollout", home.stack.project_id, found.id)


def _find(request: HttpRequest, actor: Actor, rollout_id: int) -> tuple[Rollout, Rights]:
    found = Rollout.objects.defer("change").filter(id=rollout_id).first()
    if not found or actor.project not in (projects := projects_in(found)):
        raise Absent("There is no such rollout.")
    rights = rights_in(request, actor, projects)
    rights.require(Role.VIEWER, projects)
    return found, rights


def _combined_preview(summary: Summary) -> dict[str, Any]:
    examples = RolloutTarget.objects.filter(id__in=[group[0].id for group in summary.groups[:MOST_DETAILED]])
    plans = dict(examples.values_list("id", "plan"))
    groups = [(group, data := plans.get(group[0].id), data and Plan.of(preview_from(data))) for group in summary.groups]
    of_data = [loss for loss in summary.losses if loss.impact is Impact.LOSES_DATA]
    losing = {stack.id for loss in of_data for stack in loss.stacks}
    surely = {stack.id for loss in of_data if not loss.detail.endswith(DOUBT) for stack in loss.stacks}
    losses = [(EFFECT_BADGES[loss.impact], loss) for loss in summary.losses]
    return {"groups": groups, "losses": losses, "losing_data": len(losing), "surely_loses": surely == losing}


def _badge(rollout: Rollout, missed: int) -> Badge:
    return PARTLY if rollout.state == RolloutState.FINISHED and missed else STATE_BADGES[rollout.state]


def _undone_in(rollout: Rollout) -> tuple[TargetState, ...]:
    """Return the states of the stacks that the progress bar has yet to count."""
    later = () if rollout.state == RolloutState.PREVIEWING else (TargetState.WAITING, TargetState.RUNNING)
    return (TargetState.PREVIEWING, *later)


def _number(request: HttpRequest, name: str) -> int:
    if (number := asked_number(request, name)) is None:
        raise BadRequest(f"{name} must be a whole number.")
    return number
