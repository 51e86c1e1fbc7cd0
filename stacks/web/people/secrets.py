"""The API secrets of a project's members."""

from functools import partial

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from stacks.models import Role
from stacks.operations.access import Actor
from stacks.operations.accounts import api_secrets, credentials
from stacks.web.change.confirming import Question
from stacks.web.guards import BOTH, POST, in_project
from stacks.web.pages import asked, page, paged, user_of
from stacks.web.people.confirming import unconfirmed
from stacks.web.people.once import keep_for, take_kept


@in_project(Role.VIEWER, BOTH)
def secrets(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Lists the API secrets, or makes one. A new secret is shown once."""
    if request.method == "POST":
        label, plan_only = asked(request, "label").strip(), bool(asked(request, "plan_only"))
        made = api_secrets.make_clouds_yaml(user_of(request), actor.project, label, plan_only=plan_only)
        keep_for(request, request.path, made=made)
        return redirect(request.path)
    shown = paged(request, credentials.secrets_of(actor).reverse())
    response = page(request, actor, "people/secrets.html", page=shown, **take_kept(request))
    response["Cache-Control"] = "no-store"
    return response


@in_project(Role.VIEWER, POST)
def revoke(request: HttpRequest, actor: Actor) -> HttpResponse:
    change = partial(api_secrets.revoke_secret, actor, asked(request, "secret"))
    secret = credentials.secrets_of(actor).filter(id=asked(request, "secret")).first()
    title = f"Revoke {secret.label or 'a secret'} of {secret.user.username}" if secret else ""
    question = Question(title, "Every client that signs in with it stops working. This cannot be undone.", "Revoke")
    back = reverse("api-secrets", args=[actor.project.id])
    if asking := unconfirmed(request, actor, question, change, back=back):
        return asking
    change()
    messages.success(request, "Revoked. Its tokens no longer work.")
    return redirect(back)
