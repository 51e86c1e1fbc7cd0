"""The healing of a stack, and a project's page for healing and for the defaults of checks and notices."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from stacks.models import Disks, PlanKind, Role, Stack, heal_policy
from stacks.operations import healing
from stacks.operations.access import Actor
from stacks.operations.approvals.wishes import Wish
from stacks.operations.watching import defaults_of, set_defaults
from stacks.web.badges import Badge
from stacks.web.change.settings import WatchForm, merged_form, stored_watch
from stacks.web.guards import POST, in_project, on_stack
from stacks.web.pages import page, paged
from stacks.web.plans.proposing import proposed
from stacks.web.stack.frame import stack_page

BADGES = {
    "healing": Badge("busy", "clock", "Healing"),
    "healed": Badge("ok", "circle-check", "Healed"),
    "failed": Badge("bad", "circle-x", "Failed"),
    "superseded": Badge("idle", "ban", "Overtaken"),
    "left": Badge("warn", "triangle-alert", "Left to a person"),
    "stopped": Badge("bad", "circle-pause", "Stopped"),
}


def _limit(label: str, help_text: str) -> forms.IntegerField:
    return forms.IntegerField(
        label=label, help_text=help_text, min_value=1, max_value=healing.LARGEST_LIMIT, show_hidden_initial=True
    )


class PolicyForm(forms.Form):
    """Only the fields that the person edited are saved, so a page that was left open undoes nobody's change."""

    enabled = forms.BooleanField(
        label="Heal by itself",
        help_text="After each check, replace what is missing or broken. Never a volume, or what is protected.",
        required=False,
        show_hidden_initial=True,
    )
    stopped = forms.BooleanField(
        label="Count a stopped server as broken",
        help_text="Healing then replaces it like any broken server, and does not start it. An update keeps it.",
        required=False,
        show_hidden_initial=True,
    )
    disks = forms.ChoiceField(
        label="Local disks that may be deleted",
        help_text="Replacing a broken server deletes its local disk, and all that is stored there, for good.",
        choices=Disks.choices,
        show_hidden_initial=True,
    )
    most_at_once = _limit("Most failures at once", "In one stack. It also stops if most of a group has failed.")
    most_per_hour = _limit("Most replacements an hour", "In one stack.")

    @property
    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}


class ProjectPolicyForm(PolicyForm):
    most_stacks = _limit("Most stacks failing at once", "More than this looks like an outage, so healing stops.")


@on_stack(Role.VIEWER)
def of_stack(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    return _stack_page(request, actor, stack)


@on_stack(Role.OPERATOR, POST)
def set_for_stack(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    if "inherit" in request.POST:
        healing.follow_project(actor, stack)
    elif (form := PolicyForm(request.POST)).is_valid():
        healing.set_policy(actor, stack, **form.changes)
    else:
        return _stack_page(request, actor, stack, form=form)
    messages.success(request, "Saved.")
    return redirect("healing", stack.id)


@in_project(Role.VIEWER)
def of_project(request: HttpRequest, actor: Actor) -> HttpResponse:
    return _project_page(request, actor)


@in_project(Role.ADMIN, POST)
def set_for_project(request: HttpRequest, actor: Actor) -> HttpResponse:
    if not (form := ProjectPolicyForm(request.POST)).is_valid():
        return _project_page(request, actor, form=form)
    healing.set_policy(actor, None, **form.changes)
    messages.success(request, "Saved.")
    return redirect("project-healing", actor.project.id)


@in_project(Role.ADMIN, POST)
def set_project_watch(request: HttpRequest, actor: Actor) -> HttpResponse:
    if not (form := merged_form(request.POST, stored_watch(defaults_of(actor.project)))).is_valid():
        return _project_page(request, actor, watch_form=form)
    set_defaults(actor, **form.cleaned_data)
    messages.success(request, "Saved.")
    return redirect("project-healing", actor.project.id)


@on_stack(Role.ADMIN, POST)
def propose_for_stack(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    return proposed(request, actor, stack, Wish(PlanKind.RELAX, healing=True), "")


@in_project(Role.ADMIN, POST)
def propose_for_project(request: HttpRequest, actor: Actor) -> HttpResponse:
    return proposed(request, actor, None, Wish(PlanKind.RELAX, healing=True), "")


def _stack_page(request: HttpRequest, actor: Actor, stack: Stack, **refused: forms.Form) -> HttpResponse:
    context = _context(request, actor, stack) | refused
    return stack_page(request, actor, stack, "healing/stack.html", tab="stack-settings", version=None, **context)


def _project_page(request: HttpRequest, actor: Actor, **refused: forms.Form) -> HttpResponse:
    watch = defaults_of(actor.project)
    context = _context(request, actor, None) | {"watch": watch, "watch_form": WatchForm(initial=stored_watch(watch))}
    context |= {"hosts": settings.ANNEAL_ALLOWED_URL_HOSTS, **refused}
    return page(request, actor, "healing/project.html", tab="project-healing", **context)


def _context(request: HttpRequest, actor: Actor, stack: Stack | None) -> dict[str, Any]:
    policy = heal_policy(actor.project.id, stack.id if stack else None)
    log = healing.log_of(actor.project, stack)
    shown, standing = paged(request, log), set(healing.standing_in(log).values_list("id", flat=True))
    return {
        "policy": policy,
        "form": (PolicyForm if stack else ProjectPolicyForm)(initial=vars(policy)),
        "warnings": healing.gaps(actor.project, stack),
        "unapproved": healing.awaits_approval(actor.project, stack),
        "page": shown,
        "rows": [(row, BADGES[healing.state_of(row)], healing.text_of(row), row.id in standing) for row in shown],
    }
