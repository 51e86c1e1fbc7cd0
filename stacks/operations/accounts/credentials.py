"""Makes, lists and revokes API secrets, and finds the user and project that one stands for."""

import hashlib
import secrets
from dataclasses import dataclass, replace
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from stacks.engine.runtime.clouds import region_of
from stacks.engine.runtime.guests import public_url
from stacks.models import ApiSecret, Membership, Project, Role
from stacks.operations.access import Actor, actor_for
from stacks.operations.errors import Absent, Conflict

DEFAULT_REGION = "RegionOne"
# Every API request runs this. Built by the ORM, it doubled the time of a status poll, which clients send without pause.
_PRINCIPAL = """
SELECT p.*, s.user_id, s.plan_only, u.username, u.is_superuser, m.role FROM stacks_apisecret s
JOIN stacks_project p ON p.id = s.project_id JOIN auth_user u ON u.id = s.user_id
LEFT JOIN stacks_membership m ON m.id = s.membership_id WHERE s.id = %s AND u.is_active
"""


@dataclass(frozen=True)
class Principal:
    """The user, project and role that a credential stands for."""

    actor: Actor
    user_id: str
    secret_id: str = ""
    superuser: bool = False
    cloud_admin: bool = False  # in Keystone

    @property
    def sees_other_projects(self) -> bool:
        return self.superuser or self.cloud_admin

    def actor_in(self, project: Project) -> Actor | None:
        """Returns the actor in another project than the credential's, or None if it has no rights there."""
        if self.superuser:
            return replace(self.actor, project=project, role=Role.VIEWER if project.in_keystone else Role.ADMIN)
        return replace(self.actor, project=project) if self.cloud_admin and project.in_keystone else None


def make_secret(user: User, project: Project, label: str = "", *, plan_only: bool = False) -> tuple[ApiSecret, str]:
    """Makes an API secret, and returns its row and its text. Only a hash of the text is stored."""
    actor_for(user, project).require(Role.OPERATOR if plan_only else Role.VIEWER)
    if project.in_keystone:
        raise Conflict(f"Clients of project {project.name} sign in to Keystone, so it has no API secrets.")
    text = secrets.token_hex(32)
    membership = Membership.objects.filter(user=user, project=project).first()
    fields = {"membership": membership, "label": label[:255], "digest": _digest(text), "plan_only": plan_only}
    return ApiSecret.objects.create(user=user, project=project, **fields), text


def secrets_of(actor: Actor) -> QuerySet[ApiSecret]:
    """Returns the actor's own secrets for the project, or everybody's if the actor is an admin."""
    listed = ApiSecret.objects.filter(project=actor.project).select_related("user").order_by("created_at")
    return listed if actor.may(Role.ADMIN) else listed.filter(user__username=actor.name)


def revoke_secret(actor: Actor, secret_id: str) -> None:
    """Deletes an API secret. The tokens that were issued for it stop working at once."""
    if not secrets_of(actor).filter(id=secret_id).delete()[0]:
        raise Absent("There is no such API secret.")


def sign_in(text: str) -> Principal | None:
    found = ApiSecret.objects.filter(digest=_digest(text)).values_list("id", flat=True).first()
    if found is None:
        return None
    ApiSecret.objects.filter(id=found).update(used_at=timezone.now())
    return principal_of(found)


def principal_of(secret_id: str) -> Principal | None:
    """Returns whom an API secret stands for now, or None if it was revoked or its user has lost access."""
    found: Any = next(iter(Project.objects.raw(_PRINCIPAL, [secret_id])), None)
    if found is None or not (found.is_superuser or found.role):
        return None
    role = Role.ADMIN if found.is_superuser else Role(found.role)
    if found.plan_only:
        actor = Actor(found.username, found, Role.VIEWER, plan_only=role >= Role.OPERATOR)
        return Principal(actor, str(found.user_id), secret_id)
    return Principal(Actor(found.username, found, role), str(found.user_id), secret_id, bool(found.is_superuser))


def api_operator(name: str, project: Project) -> User:
    """Returns the named account for scripts. If it is new, it is made an operator of the project, with no password."""
    with transaction.atomic():
        if user := User.objects.filter(username=name).first():
            return user
        user = User.objects.create_user(name)
        Membership.objects.create(user=user, project=project, role=Role.OPERATOR)
        return user


def cloud_entry(user: User, project: Project, text: str) -> dict[str, Any]:
    """Returns the clouds.yaml entry that signs in with a secret."""
    auth = {
        "auth_url": f"{public_url()}/identity/v3",
        "username": user.username,
        "password": text,
        "project_name": project.name,
        "user_domain_name": "Default",
        "project_domain_name": "Default",
    }
    return {"auth": auth, "region_name": region_in(project), "identity_api_version": 3}


def region_in(project: Project) -> str:
    return region_of(project) or DEFAULT_REGION


def _digest(text: str) -> str:
    """Hashes a secret. It has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
