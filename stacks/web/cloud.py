"""A project's cloud: connecting it, and testing the connection."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache

from resources.contract import Failure
from resources.values import Values
from stacks.models import Role
from stacks.operations import clouds
from stacks.operations.access import Actor
from stacks.operations.accounts.projects import require_local_admin
from stacks.operations.errors import Refusal
from stacks.web.guards import BOTH, in_project
from stacks.web.pages import asked, page, user_of

WAYS = {"clouds.yaml": "clouds.yaml", "openrc": "openrc file", "credential": "Application credential"}
FIELDS = ("text", "cloud", "auth_url", "credential_id", "password", "region", "ca_bundle")


@in_project(Role.ADMIN, BOTH)
@never_cache  # a refused form comes back as it was sent, secrets included
def cloud(request: HttpRequest, actor: Actor) -> HttpResponse:
    require_local_admin(actor)
    way = asked(request, "way") if asked(request, "way") in WAYS else "clouds.yaml"
    form = {name: asked(request, name) if request.POST else "" for name in FIELDS}
    context: dict[str, Any] = {"way": way, "ways": WAYS.items(), "form": form, "deed": request.POST.get("deed")}
    if request.method == "POST":
        try:
            if not (found := _act(request, actor, way, form)):
                return redirect("cloud", actor.project.id)
            context["found"] = found
        except clouds.WouldStrandStacks as warning:
            context["warning"] = str(warning)
        except (Refusal, Failure) as refusal:
            context["objection"] = str(refusal)
            context["names"] = refusal.names if isinstance(refusal, clouds.WhichCloud) else []
            context["needs_password"] = isinstance(refusal, clouds.NeedsPassword)
    facts = clouds.summary(actor.project)
    context |= {"facts": facts, "auth_url": facts.get("Auth URL")}
    context["may_connect"] = clouds.may_connect(actor, superuser=user_of(request).is_superuser)
    return page(request, actor, "cloud/cloud.html", status=400 if "objection" in context else 200, **context)


def _act(request: HttpRequest, actor: Actor, way: str, form: dict[str, str]) -> clouds.Connection | None:
    """Does what the form's button asks. Returns the connection after a test, and None after a change."""
    deed, superuser, confirmed = asked(request, "deed"), user_of(request).is_superuser, "confirmed" in request.POST
    if deed == "test":
        return clouds.present_connection(actor)
    if deed == "disconnect":
        clouds.disconnect(actor, superuser=superuser, confirmed=confirmed)
        messages.success(request, "The credentials are forgotten. The project is on the sandbox.")
        return None
    entry = _entry(request, way, form)
    if deed != "connect":
        return clouds.try_entry(actor, entry, superuser=superuser)
    who = clouds.connect(actor, entry, superuser=superuser, confirmed=confirmed).who
    messages.success(request, f"Connected to tenant {who.project_name} as {who.user_name}.")
    return None


def _entry(request: HttpRequest, way: str, form: dict[str, str]) -> Values:
    """Returns the clouds.yaml entry that the form describes.

    An uploaded file's text is copied into the form, so that it need not be chosen again if the form is refused.
    """
    names = {"text": way}
    for field in ("text", "ca_bundle"):
        if upload := request.FILES.get(f"{field}_file"):
            names[field] = str(upload.name)
            form[field] = clouds.text_of(upload, names[field])
    extras = clouds.Extras(form["password"], form["region"].strip(), form["ca_bundle"].strip())
    if way == "credential":
        return clouds.from_application_credential(form["auth_url"].strip(), form["credential_id"].strip(), extras)
    if way == "openrc":
        return clouds.from_openrc(form["text"], names["text"], extras)
    return clouds.from_clouds_yaml(form["text"], names["text"], form["cloud"].strip(), extras)
