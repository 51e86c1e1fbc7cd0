"""What the cloud has, for the editor's pickers and its completion: see `static/js/choices.js`."""

from dataclasses import asdict

from django.http import HttpRequest, HttpResponse, JsonResponse

from stacks.models import Role
from stacks.operations.access import Actor
from stacks.operations.clouds.choices import choices_of
from stacks.web.guards import in_project


@in_project(Role.OPERATOR)
def choices(request: HttpRequest, actor: Actor, kind: str) -> HttpResponse:
    return JsonResponse(asdict(choices_of(actor, kind)))
