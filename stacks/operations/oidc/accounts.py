"""Gives an identity its account, and the roles that its groups map to. Every change is audited."""

import secrets

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from stacks.models import Membership, OidcAccount, Project, Role
from stacks.operations.audit import audit
from stacks.operations.errors import Conflict, Forbidden
from stacks.operations.oidc.provider import Identity
from stacks.site.single_sign_on import SUPERUSER, Oidc

BY = "OpenID Connect"  # the actor in the audit log
LONGEST_NAME = 100


def sign_in(oidc: Oidc, identity: Identity) -> User:
    """Returns the identity's user, with their roles brought up to date. Somebody without any role is refused."""
    roles = _roles(oidc, identity)
    superuser = any(oidc.grants.get(group) == SUPERUSER for group in identity.groups)
    try:
        with transaction.atomic():
            known = OidcAccount.objects.select_for_update().filter(issuer=oidc.issuer, subject=identity.subject).first()
            if account := known or (_new_account(oidc, identity) if roles or superuser else None):
                _follow_groups(account, roles, superuser=superuser)
    except IntegrityError:
        raise Conflict("Another sign-in was changing your account at the same moment.") from None
    if not (account and (account.user.is_superuser or account.user.memberships.exists())):
        raise Forbidden(f"None of your groups at {oidc.label} has a role here.")
    if not account.user.is_active:
        raise Forbidden("Your account here has been deactivated.")
    return account.user


def _roles(oidc: Oidc, identity: Identity) -> dict[Project, Role]:
    """Returns the highest role that the groups give in each local project, which is named by its id or its name."""
    local = Project.objects.filter(in_keystone=False)
    roles: dict[Project, Role] = {}
    for grant in map(oidc.grants.get, identity.groups):
        for name, role in grant.items() if isinstance(grant, dict) else ():
            if project := local.filter(id=name).first() or local.filter(name=name).first():
                roles[project] = max(Role[role.upper()], roles.get(project, Role.VIEWER))
    return roles


def _new_account(oidc: Oidc, identity: Identity) -> OidcAccount:
    """Makes a user named like "ann (OIDC)". Other local usernames have no spaces, so this is never one of theirs."""
    name = f"{''.join(filter(str.isprintable, identity.name))[:LONGEST_NAME].strip()} (OIDC)"
    if User.objects.filter(username__iexact=name).exists():  # at a provider, a name can pass to another person
        name = f"{name} {secrets.token_hex(4)}"
    user = User.objects.create(username=name, password=make_password(None))
    audit(BY, None, "create user", name, after={"issuer": oidc.issuer, "subject": identity.subject})
    return OidcAccount.objects.create(user=user, issuer=oidc.issuer, subject=identity.subject)


def _follow_groups(account: OidcAccount, roles: dict[Project, Role], *, superuser: bool) -> None:
    """Sets what the groups give, and takes away what they gave before. Roles in other projects stay."""
    user = account.user
    held = {member.project: Role(member.role) for member in user.memberships.select_related("project")}
    for project in {*roles, *(project for project in held if project.id in account.projects)}:
        old, new = held.get(project), roles.get(project)
        if old is new:
            continue
        if new:
            Membership.objects.update_or_create(project=project, user=user, defaults={"role": new})
        else:
            user.memberships.filter(project=project).delete()
        before, after = ({"role": role.label.lower()} if role else None for role in (old, new))
        action = "change role" if old and new else "add member" if new else "remove member"
        audit(BY, project, action, user.username, before=before, after=after)
    if user.is_superuser != superuser and (superuser or account.superuser):
        user.is_superuser = superuser
        user.save(update_fields=["is_superuser"])
        audit(
            BY,
            None,
            "change superuser",
            user.username,
            before={"superuser": not superuser},
            after={"superuser": superuser},
        )
    account.projects, account.superuser = sorted(project.id for project in roles), superuser
    account.save()
