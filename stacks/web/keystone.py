"""The session of somebody who signed in through Keystone. It holds their token, encrypted, and ends with it."""

from datetime import UTC, datetime

from django.contrib.auth import logout
from django.http import HttpRequest

from stacks.engine.runtime.clouds import Caller
from stacks.models import Project, Role
from stacks.models.encrypted import decrypt, encrypt
from stacks.operations import keystone
from stacks.operations.errors import Absent
from stacks.web.pages import CLOUD_ADMIN, user_of

TOKEN = "keystone"  # in the session


def remember(request: HttpRequest, token: keystone.Token) -> None:
    request.session[TOKEN] = encrypt(token.text).hex()
    request.session.set_expiry(datetime.fromtimestamp(token.expires, UTC))


def follow(request: HttpRequest) -> None:
    """Signs out somebody whom Keystone no longer knows, and notes whether they are the cloud's admin."""
    if (unscoped := _unscoped(request)) and not keystone.follow(user_of(request), unscoped):
        logout(request)
    elif unscoped:
        admin = keystone.administers_cloud(user_of(request), unscoped)
        if admin != request.session.get(CLOUD_ADMIN, False):
            request.session[CLOUD_ADMIN] = admin


def as_outsider(request: HttpRequest, project: Project) -> bool:
    """True if the user may operate the project's stacks only because they are the cloud's admin."""
    if not (project.in_keystone and request.session.get(CLOUD_ADMIN)):
        return False
    token = keystone.membership(user_of(request), _unscoped(request), project.id)
    return token is None or not keystone.actor_of(token).may(Role.OPERATOR)


def caller_in(request: HttpRequest, project: Project | None) -> Caller | None:
    """Returns the user's Keystone credentials for the project, and refreshes their role in it.

    Returns None for a local project, and for a superuser, who may only view a Keystone project.
    """
    if project is None or not project.in_keystone or user_of(request).is_superuser:
        return None
    unscoped = _unscoped(request)
    if not (token := keystone.membership(user_of(request), unscoped, project.id) if unscoped else None):
        raise Absent
    return keystone.caller_of(keystone.actor_of(token), token, changing=request.method == "POST")


def _unscoped(request: HttpRequest) -> str:
    encrypted = request.session.get(TOKEN)
    return str(decrypt(bytes.fromhex(encrypted))) if encrypted else ""
