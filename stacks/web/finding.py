"""The Find page: one search over every project that the person may see."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from stacks.models import Project
from stacks.operations import finding
from stacks.operations.errors import Absent
from stacks.web import keystone
from stacks.web.guards import signed_in
from stacks.web.pages import asked, page, projects_of, user_of


@signed_in()
def find(request: HttpRequest) -> HttpResponse:
    text = asked(request, "q").strip()
    found = finding.find(_visible(request), text) if text else None
    return page(request, None, "find/find.html", text=text, found=found)


def _visible(request: HttpRequest) -> QuerySet[Project]:
    """Returns the user's projects, without those that Keystone has taken away since they were stored."""
    projects, lost = projects_of(user_of(request)), []
    for project in () if user_of(request).is_superuser else projects.filter(in_keystone=True):
        try:
            keystone.caller_in(request, project)
        except Absent:
            lost.append(project.id)
    return projects.exclude(id__in=lost)
