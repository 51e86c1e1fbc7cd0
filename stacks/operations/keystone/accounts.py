"""People who sign in to the dashboard through Keystone. Their memberships are a copy of Keystone's."""

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q

from resources.values import Values
from stacks.models import KeystoneAccount, Membership, Role
from stacks.operations.keystone import client
from stacks.operations.keystone.client import Token
from stacks.operations.keystone.mapping import actor_of, free_label, is_cloud_admin, role_in


def sign_in(name: str, domain: str, password: str) -> tuple[User, Token] | None:
    """Returns the user and an unscoped token, or None if Keystone refuses. The password is not stored."""
    token = client.with_password(name, domain, password)
    return (user_for(token.facts["user"]), token) if token else None


def follow(user: User, unscoped: str) -> bool:
    """Brings the list of the user's projects up to date. False once Keystone no longer accepts the token."""

    def copy() -> bool | None:
        if (listing := client.send("GET", "/auth/projects", unscoped)) is None:
            return None
        listed = {project["id"] for project in listing.json()["projects"] if project.get("enabled", True)}
        known = set(user.memberships.values_list("project_id", flat=True))
        if known - listed:
            user.memberships.filter(project_id__in=known - listed).delete()
        for project_id in sorted(listed - known):
            membership(user, unscoped, project_id)
        return True

    return client.configured() and bool(client.cached(f"followed {unscoped}", copy))


def administers_cloud(user: User, unscoped: str) -> bool:
    """True if Keystone still has the user as an admin of the cloud's admin project."""
    named = settings.ANNEAL_KEYSTONE_ADMIN_PROJECT
    likely = user.memberships.filter(Q(project_id=named) | Q(project__name__startswith=f"{named} ("))
    theirs = likely.filter(role=Role.ADMIN, project__in_keystone=True).values_list("project_id", flat=True)
    tokens = (membership(user, unscoped, project_id) for project_id in list(theirs))
    return any(token and is_cloud_admin(token) for token in tokens)


def membership(user: User, unscoped: str, project_id: str) -> Token | None:
    """Brings the user's role in one project up to date. Returns their token for it, if they are a member."""
    token, row = client.scoped(unscoped, project_id), user.memberships.filter(project_id=project_id)
    if token is None or role_in(token) is None:
        row.delete()
        return None
    actor = actor_of(token)
    if not row.filter(role=actor.role).exists():
        Membership.objects.update_or_create(user=user, project=actor.project, defaults={"role": actor.role})
    return token


@transaction.atomic
def user_for(person: Values) -> User:
    """Returns the dashboard's user for the one that a token describes, made or renamed as needed."""
    account = KeystoneAccount.objects.filter(id=person["id"]).first()
    user = account.user if account else User(password=make_password(None))
    user.username = free_label(person, lambda name: User.objects.filter(username=name).exclude(id=user.id).exists())
    user.save()
    if account is None:
        KeystoneAccount.objects.create(id=person["id"], user=user)
    return user
