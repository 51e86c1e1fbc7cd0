"""Signing in through Keystone's WebSSO or with OpenID Connect.

An answer counts only once, and only in a browser that has just begun a sign-in.
"""

import functools
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode, urlsplit

from django.conf import settings
from django.contrib.auth import login
from django.core import signing
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET, require_POST

from stacks.operations.errors import Absent, Forbidden, Refusal
from stacks.operations.keystone import websso
from stacks.operations.oidc import accounts, provider
from stacks.site.single_sign_on import Oidc, WebSso
from stacks.web.guards import REFUSALS
from stacks.web.keystone import remember

BEGUN = "single-sign-on"  # in the session
MINUTES = 10
TOKEN_COOKIE, TOKEN_SECONDS, LONGEST_TOKEN = "websso", 60, 2800  # a browser keeps cookies of up to 4 KB

View = Callable[..., HttpResponse]


def ways_in(going_to: str) -> list[tuple[str, str]]:
    """Returns the label and the address of each way to sign in without a password."""
    ways = [(way.label, reverse("websso-begin", args=[n])) for n, way in enumerate(settings.ANNEAL_KEYSTONE_WEBSSO)]
    ways += [(settings.ANNEAL_OIDC.label, reverse("oidc-begin"))] if settings.ANNEAL_OIDC else []
    # At the public address, as that is where the answer comes back and the session has to be.
    return [(label, f"{settings.ANNEAL_URL}{path}?{urlencode({'next': going_to})}") for label, path in ways]


def _step(view: View) -> View:
    """Shows a refusal on a page of its own."""

    @functools.wraps(view)
    def step(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            return view(request, **arguments)
        except Refusal as refusal:
            status = next(status for kind, status, _ in REFUSALS if isinstance(refusal, kind))
            return render(request, "account/refused.html", {"why": str(refusal)}, status=status)

    return never_cache(step)


@require_GET
@_step
def begin_websso(request: HttpRequest, number: int) -> HttpResponse:
    address = websso.start_url(_choice(number), settings.ANNEAL_URL + reverse("websso-answer"))
    _begin(request, "websso", choice=number)
    return HttpResponseRedirect(address)


@csrf_exempt
@require_POST
@_step
def take_websso_answer(request: HttpRequest) -> HttpResponse:
    """Passes the token on to `finish_websso`, as a POST from another site comes without the session."""
    _choice(0)
    sender, token = urlsplit(request.headers.get("Origin", "")).hostname, request.POST.get("token", "")
    if sender and sender != urlsplit(websso.keystone_url()).hostname:
        raise Forbidden("The answer did not come from Keystone.")
    if not (0 < len(token) <= LONGEST_TOKEN and token.isascii() and token.isprintable()):
        raise Forbidden("The answer holds no token.")
    response = HttpResponseRedirect(path := reverse("websso-finish"), status=303)
    only_there: dict[str, Any] = {"path": path, "secure": settings.SESSION_COOKIE_SECURE, "samesite": "Lax"}
    response.set_signed_cookie(TOKEN_COOKIE, token, max_age=TOKEN_SECONDS, httponly=True, **only_there)
    return response


@require_GET
def finish_websso(request: HttpRequest) -> HttpResponse:
    response = _finish_websso(request)
    response.delete_cookie(TOKEN_COOKIE, path=request.path, samesite="Lax")
    return response


@_step
def _finish_websso(request: HttpRequest) -> HttpResponse:
    begun = _take_begun(request, "websso")
    try:
        text = request.get_signed_cookie(TOKEN_COOKIE, max_age=TOKEN_SECONDS)
    except (KeyError, signing.BadSignature):
        raise Forbidden("No answer has come from Keystone.") from None
    user, token = websso.sign_in(str(text), _choice(begun["choice"]), begun["at"])
    login(request, user)
    remember(request, token)
    return HttpResponseRedirect(begun["next"])


@require_GET
@_step
def begin_oidc(request: HttpRequest) -> HttpResponse:
    address = provider.start_url(_oidc(), request, settings.ANNEAL_URL + reverse("oidc-answer"))
    _begin(request, "oidc")
    return HttpResponseRedirect(address)


@require_GET
@_step
def take_oidc_answer(request: HttpRequest) -> HttpResponse:
    oidc, begun = _oidc(), _take_begun(request, "oidc")
    login(request, accounts.sign_in(oidc, provider.identity_in(oidc, request)))
    request.session.set_expiry(timezone.now() + timedelta(hours=oidc.session_hours))
    return HttpResponseRedirect(begun["next"])


def _choice(number: int) -> WebSso:
    choices: list[WebSso] = settings.ANNEAL_KEYSTONE_WEBSSO
    if number >= len(choices):
        raise Absent("There is no such way to sign in.")
    return choices[number]


def _oidc() -> Oidc:
    oidc: Oidc | None = settings.ANNEAL_OIDC
    if oidc is None:
        raise Absent("There is no such way to sign in.")
    return oidc


def _begin(request: HttpRequest, way: str, **more: int) -> None:
    going_to = request.GET.get("next", "")
    here = going_to.startswith("/") and going_to.isprintable() and url_has_allowed_host_and_scheme(going_to, None)
    request.session[BEGUN] = {"way": way, "at": time.time(), "next": going_to if here else reverse("home"), **more}


def _take_begun(request: HttpRequest, way: str) -> dict[str, Any]:
    """Returns the sign-in that this browser began, and forgets it, so that it takes only one answer."""
    begun: dict[str, Any] = request.session.pop(BEGUN, {})
    if begun.get("way") != way:
        raise Forbidden("This sign-in was not begun in this browser, or has been used already.")
    if time.time() - begun["at"] > 60 * MINUTES:
        raise Forbidden(f"This sign-in was begun more than {MINUTES} minutes ago.")
    return begun
