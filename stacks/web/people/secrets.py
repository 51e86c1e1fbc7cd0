"""The API secrets of a project's members."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from stacks.models import Role
from stacks.operations.access import Actor
from stacks.operations.accounts import api_secrets, credentials
from stacks.web.guards import BOTH, POST, in_project
from stacks.web.pages import asked, page, paged, user_of


@in_project(Role.VIEWER, BOTH)
def secrets(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Lists the API secrets, or makes one. A new secret is shown only in the response to its POST."""
    made = ""
    if request.method == "POST":
        made = api_secrets.make_clouds_yaml(user_of(request), actor.project, asked(request, "label").strip())
    shown = paged(request, credentials.secrets_of(actor).reverse())
    response = page(request, actor, "people/secrets.html", page=shown, made=made)
    response["Cache-Control"] = "no-store"
    return response


@in_project(Role.VIEWER, POST)
def revoke(request: HttpRequest, actor: Actor) -> HttpResponse:
    api_secrets.revoke_secret(actor, asked(request, "secret"))
    messages.success(request, "Revoked. Its tokens no longer work.")
    return redirect("api-secrets", actor.project.id)
