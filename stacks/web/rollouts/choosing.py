"""The form for a new rollout: the stacks that a list, a search or a cause chose, and the change to give them."""

from collections import Counter, defaultdict
from typing import NamedTuple
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from resources.values import MASK, masked
from stacks.hot import Invalid
from stacks.hot.parse.bundle import decode
from stacks.models import Project, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import BadRequest, Forbidden
from stacks.operations.finding import stacks_matching
from stacks.operations.rollouts.change import RECOMMENDED, REPAIR_LABELS, Change
from stacks.operations.rollouts.controls import MOST_STACKS, create_rollout, require_fitting_count
from stacks.operations.templates.sources import document_text
from stacks.web.guards import BOTH, in_project
from stacks.web.listing import listed
from stacks.web.pages import asked, page, projects_of, user_of
from stacks.web.repair.frame import administered
from stacks.web.repair.stacks import causes_asked_for
from stacks.web.rollouts.rights import rights_in

PREFIX = "parameter:"  # of a field's name
MOST_FIELDS = 40  # the others can be typed by name


class Field(NamedTuple):
    """A parameter that some of the chosen stacks have."""

    name: str
    hidden: bool
    values: list[tuple[str, int]]  # the commonest, each with the number of stacks that have it
    typed: str


@in_project(Role.OPERATOR, BOTH)
def new(request: HttpRequest, actor: Actor) -> HttpResponse:
    if request.method == "POST" and "stacks" not in request.POST:  # the list's button
        ticked = urlencode({"stack": request.POST.getlist("stack")}, doseq=True)
        return redirect(f"{request.path}?{ticked or request.GET.urlencode()}")
    stacks, objection = _chosen(request, actor), ""
    require_fitting_count(len(stacks))
    projects = Project.objects.filter(id__in={stack.project_id for stack in stacks}).order_by("name")
    rights = rights_in(request, actor, projects)
    if request.method == "POST":
        rights.require(Role.OPERATOR, projects)
        try:
            rollout = create_rollout(rights, stacks, _change(request))
            return redirect("rollout", stacks[0].project_id, rollout.id)
        except (BadRequest, Invalid) as refusal:
            objection = str(refusal)
    operated = {project.id: project.name for project in projects if rights.may(Role.OPERATOR, project)}
    if not (stacks := [stack for stack in stacks if stack.project_id in operated]):
        raise Forbidden("These stacks are all in projects where you are no operator.")
    repairing = asked(request, "change") == "repair" or bool(asked(request, "cause") and not asked(request, "change"))
    fields = [] if repairing else _fields(request, stacks)
    context = {"repairing": repairing, "repairs": REPAIR_LABELS, "repair": asked(request, "repair") or RECOMMENDED}
    context |= {"projects": operated.values(), "left_out": len(projects) - len(operated)}
    return page(request, actor, "rollouts/new.html", stacks=stacks, fields=fields, objection=objection, **context)


def _chosen(request: HttpRequest, actor: Actor) -> list[Stack]:
    """A form that is sent names the stacks that it showed, so that none joins them unseen."""
    found = Stack.objects.filter(project__in=projects_of(user_of(request)))
    if request.method == "POST":
        found = found.filter(id__in=asked(request, "stacks").split()[: MOST_STACKS + 1])
    elif ticked := request.GET.getlist("stack"):
        found = found.filter(id__in=[text for text in ticked if text.isprintable()])
    elif text := asked(request, "find"):
        matching = (stacks_matching(project, text) for project in projects_of(user_of(request)))
        found = found.filter(id__in=[key for stacks in matching for key in stacks.values_list("id", flat=True)])
    elif asked(request, "cause"):
        found = found.filter(id__in=[s.id for c in causes_asked_for(request, administered(request)) for s in c.stacks])
    else:
        found = found.filter(id__in=listed(request, actor).values("id"))
    return list(
        found.filter(deleted_at=None).only("name", "project_id", "parameters").order_by("name")[: MOST_STACKS + 1]
    )


def _fields(request: HttpRequest, stacks: list[Stack]) -> list[Field]:
    values: dict[str, Counter[str]] = defaultdict(Counter)
    for stack in stacks:
        for name, value in stack.parameters.items():
            values[name][document_text(masked(value))] += 1
    fields = []
    for name in sorted(values, key=lambda name: -values[name].total())[:MOST_FIELDS]:
        hidden = any(MASK in text for text in values[name])
        typed = "" if hidden else request.POST.get(PREFIX + name, "")
        fields.append(Field(name, hidden, [] if hidden else values[name].most_common(3), typed))
    return fields


def _change(request: HttpRequest) -> Change:
    sent = ((key, request.POST.get(key, "")) for key in request.POST if key.startswith(PREFIX))
    parameters = {key.removeprefix(PREFIX): value for key, value in sent if value}
    for number, line in enumerate(request.POST.get("others", "").splitlines(), 1):
        name, sign, value = line.partition("=")
        if line.strip() and not sign:
            raise BadRequest(f"Line {number} of the other parameters is not NAME=VALUE.")
        parameters |= {name.strip(): value} if sign else {}
    template, files = (
        {file.name or field: decode(file.read(), file.name or field) for file in request.FILES.getlist(field)}
        for field in ("template", "files")
    )
    return Change(parameters, next(iter(template.values()), ""), files, asked(request, "repair"))
