"""A project's stacks, those that need attention first."""

import json

from django.contrib import messages
from django.db.models import Case, Count, Q, QuerySet, Sum, When
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse

from stacks.examples import EXAMPLES
from stacks.models import Role, Stack, StoredRecord
from stacks.operations.access import Actor
from stacks.operations.errors import Absent, Conflict
from stacks.operations.stacks import actions, verdicts
from stacks.web import searching
from stacks.web.guards import POST, in_project
from stacks.web.pages import asked, page, paged, unchanged

LIVE = Q(deleted_at=None)
PAGE_SIZE = 50
SHORT_ID = 8  # as a stack's page shows it; any fewer characters would match by chance


@in_project(Role.VIEWER)
def stacks(request: HttpRequest, actor: Actor) -> HttpResponse:
    own = Stack.objects.filter(project=actor.project)
    stalled = verdicts.stalled()
    totals = own.aggregate(count=Count("*"), changes=Sum("version"), stalled=Count("id", filter=stalled))
    version = ".".join(map(str, totals.values()))
    if same := unchanged(request, version):
        return same
    filters = _filters(troubled := verdicts.needing_attention())
    show = asked(request, "show") if asked(request, "show") in filters else "all"
    found = _matching(own, asked(request, "q").strip(), asked(request, "tag"))
    counts = found.aggregate(**{key: Count("id", filter=wanted) for key, (_, wanted) in filters.items()})
    ordered = _attention_first(found.filter(filters[show][1]), troubled)
    shown = paged(request, ordered, PAGE_SIZE)
    sizes = _sizes([stack.id for stack in shown])
    return page(
        request,
        actor,
        "stack/list.html",
        version=version,
        page=shown,
        rows=[(stack, sizes.get(stack.id, 0)) for stack in shown],
        show=show,
        filters=[(key, label, counts[key]) for key, (label, _) in filters.items()],
        examples=None if request.GET or counts["all"] else EXAMPLES.values(),
    )


def listed(request: HttpRequest, actor: Actor) -> QuerySet[Stack]:
    """Returns the stacks, on all its pages, that the list shows for the request's filter, search and tag."""
    filters = _filters(verdicts.needing_attention())
    _, wanted = filters.get(asked(request, "show"), filters["all"])
    own = Stack.objects.filter(wanted, project=actor.project)
    return _matching(own, asked(request, "q").strip(), asked(request, "tag"))


def _filters(troubled: Q) -> dict[str, tuple[str, Q]]:
    return {
        "all": ("All", LIVE),
        "attention": ("Need attention", LIVE & troubled),
        "running": ("Running", LIVE & searching.BUSY),
        "deleted": ("Deleted", ~LIVE),
    }


def _matching(stacks: QuerySet[Stack], text: str, tag: str) -> QuerySet[Stack]:
    if text:
        by_id = Q(id__startswith=text.lower()) if len(text) >= SHORT_ID else Q()
        by_words = searching.saying(text, "name", "trouble", "description")
        stacks = stacks.filter(by_words | by_id | _tagged(text, whole=False))
    return stacks.filter(_tagged(tag, whole=True)) if tag else stacks


def _tagged(text: str, *, whole: bool) -> Q:
    # SQLite cannot look inside a JSON list, and the two databases write other alphabets differently.
    escaped, as_is = json.dumps(text), json.dumps(text, ensure_ascii=False)
    if not whole:
        escaped, as_is = escaped[1:-1], as_is[1:-1]
    return Q(tags__icontains=escaped) | Q(tags__icontains=as_is)


def _attention_first(stacks: QuerySet[Stack], troubled: Q) -> QuerySet[Stack]:
    rank = Case(When(troubled, then=0), When(searching.BUSY, then=1), default=2)
    changed = Coalesce("deleted_at", "updated_at", "created_at")
    return stacks.defer("parameters", "outputs", "outline").annotate(changed=changed).order_by(rank, "-changed", "id")


def _sizes(stack_ids: list[str]) -> dict[str, int]:
    rows = StoredRecord.objects.filter(stack_id__in=stack_ids, container=False)
    return dict(rows.values_list("stack_id").annotate(size=Count("id")))


@in_project(Role.OPERATOR, POST)
def check_many(request: HttpRequest, actor: Actor) -> HttpResponse:
    chosen = Stack.objects.filter(LIVE, project=actor.project, id__in=request.POST.getlist("stack")[:PAGE_SIZE])
    started = 0
    for stack in chosen:
        try:
            actions.check(actor, stack)
            started += 1
        except (Absent, Conflict) as refusal:
            messages.warning(request, str(refusal))
    if started:
        messages.success(request, f"Started a check of {started} stack{pluralize(started)}.")
    elif not chosen:
        messages.warning(request, "Tick the stacks to check first.")
    query = request.GET.urlencode()
    return redirect(reverse("stacks", args=[actor.project.id]) + (f"?{query}" if query else ""))
