"""Projects, users, members and API secrets. Every change is audited, and none leaves anything without an admin."""

import secrets
from typing import Any

import yaml
from django.contrib.auth import password_validation
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Value
from django.db.models.functions import Concat

from stacks.models import AuditEntry, Membership, Project, Role
from stacks.operations import credentials
from stacks.operations.access import Actor, actor_for
from stacks.operations.errors import Absent, BadRequest, Conflict, Forbidden, NameTaken

LONGEST_NAME = 64
SHORTEST_PASSWORD = 10


def audit(
    by: str, project: Project | None, action: str, subject: str, *, before: Any = None, after: Any = None
) -> None:
    AuditEntry.objects.create(project=project, actor=by, action=action, subject=subject, before=before, after=after)


def require_superuser(user: User) -> None:
    if not (user.is_active and user.is_superuser):
        raise Forbidden("Only a superuser manages the users and the projects.")


@transaction.atomic
def create_project(by: User, name: str) -> Project:
    """It is on the sandbox, and its maker is its first admin."""
    require_superuser(by)
    _save_as(project := Project(), name)
    Membership.objects.create(project=project, user=by, role=Role.ADMIN)
    audit(by.username, project, "create project", name, after={"name": name})
    return project


@transaction.atomic
def rename_project(actor: Actor, name: str) -> None:
    project = _locked(actor)
    if (old := project.name) != name:
        _save_as(project, name)
        audit(actor.name, project, "rename project", name, before={"name": old}, after={"name": name})


@transaction.atomic
def delete_project(actor: Actor) -> None:
    """The history of its deleted stacks goes with it. Its audit entries stay, under its name."""
    project = _locked(actor)
    if held := keeps_project(project):
        raise Conflict(held)
    project.audit_entries.update(subject=Concat(Value(f"{project.name}: "), "subject"))
    audit(actor.name, None, "delete project", project.name, before={"name": project.name, "id": project.id})
    project.stacks.exclude(deleted_at=None).delete()
    project.delete()


def keeps_project(project: Project) -> str:
    """Why it cannot be deleted; empty if it can."""
    if project.stacks.filter(deleted_at=None).exists():
        return f"{project.name} still has stacks. Delete them first."
    return f"{project.name} still has leftovers. Delete or forget them first." if project.leftovers.exists() else ""


@transaction.atomic
def set_member(actor: Actor, username: str, role: Role | None) -> None:
    """Adds a member, changes their role, or without one removes them and their API secrets."""
    project, user = _locked(actor), _user(username)
    member = Membership.objects.filter(project=project, user=user).first()
    old = Role(member.role) if member else None
    if old is role:
        return
    if old is Role.ADMIN:
        _require_another_admin(project, user)
    if role:
        Membership.objects.update_or_create(project=project, user=user, defaults={"role": role})
    elif member:
        member.delete()
    action = "change role" if old and role else "add member" if role else "remove member"
    before, after = ({"role": side.label.lower()} if side else None for side in (old, role))
    audit(actor.name, project, action, username, before=before, after=after)


@transaction.atomic
def create_user(by: User, username: str, *, superuser: bool = False) -> str:
    """Returns their generated password."""
    require_superuser(by)
    user = User(username=username, is_superuser=superuser)
    user.set_password(password := secrets.token_urlsafe(15))
    try:
        user.clean_fields()
        if User.normalize_username(username) != username:  # the sign-in form would never find it
            raise ValidationError("")
    except ValidationError:
        raise BadRequest("A username has 1 to 150 plain letters, digits and characters of @.+-_") from None
    try:
        user.save()
    except IntegrityError:
        raise NameTaken(f"There is already a user {username}.") from None
    audit(by.username, None, "create user", username, after={"superuser": superuser})
    return password


@transaction.atomic
def reset_password(by: User, username: str) -> str:
    """Returns a generated password, and ends their sessions."""
    user = _other_user(by, username)
    if not user.has_usable_password():
        raise Conflict(f"{username} does not sign in with a password that Anneal keeps.")
    user.set_password(password := secrets.token_urlsafe(15))
    user.save(update_fields=["password"])
    audit(by.username, None, "reset password", username)
    return password


@transaction.atomic
def set_active(by: User, username: str, *, active: bool) -> None:
    """Somebody who is not active can neither sign in nor use their API secrets."""
    user = _other_user(by, username)
    if user.is_active == active:
        return
    if not active:
        theirs = user.memberships.filter(role=Role.ADMIN).values("project_id")
        for project in Project.objects.select_for_update().filter(id__in=theirs).order_by("id"):
            _require_another_admin(project, user)
    User.objects.filter(id=user.id).update(is_active=active)
    action = "activate user" if active else "deactivate user"
    audit(by.username, None, action, username, before={"active": not active}, after={"active": active})


@transaction.atomic
def set_superuser(by: User, username: str, *, superuser: bool) -> None:
    user = _other_user(by, username)
    if user.is_superuser != superuser:
        User.objects.filter(id=user.id).update(is_superuser=superuser)
        before, after = {"superuser": not superuser}, {"superuser": superuser}
        audit(by.username, None, "change superuser", username, before=before, after=after)


def change_password(user: User, current: str, new: str) -> None:
    """Ends their other sessions."""
    if not user.check_password(current):
        raise BadRequest("The current password is wrong.")
    rules = password_validation.MinimumLengthValidator(SHORTEST_PASSWORD), password_validation.CommonPasswordValidator()
    try:
        password_validation.validate_password(new, user, rules)
    except ValidationError as error:
        raise BadRequest(" ".join(error.messages)) from None
    user.set_password(new)
    with transaction.atomic():
        user.save(update_fields=["password"])
        audit(user.username, None, "change password", user.username)


@transaction.atomic
def make_clouds_yaml(user: User, project: Project, label: str) -> str:
    """With a new API secret, which can do what the member can."""
    actor = actor_for(user, project)
    row, text = credentials.make_secret(user, project, label)
    audit(actor.name, project, "make API secret", user.username, after={"id": row.id, "label": row.label})
    return yaml.safe_dump({"clouds": {"anneal": credentials.cloud_entry(user, project, text)}}, sort_keys=False)


@transaction.atomic
def revoke_secret(actor: Actor, secret_id: str) -> None:
    row = credentials.secrets_of(actor).filter(id=secret_id).first()
    credentials.revoke_secret(actor, secret_id)
    assert row
    audit(actor.name, actor.project, "revoke API secret", row.user.username, before={"id": row.id, "label": row.label})


def require_local_admin(actor: Actor) -> None:
    actor.require(Role.ADMIN)
    if actor.project.in_keystone:
        raise Conflict(f"Project {actor.project.name}, its members and its cloud are managed in Keystone.")


def _locked(actor: Actor) -> Project:
    require_local_admin(actor)
    if project := Project.objects.select_for_update().filter(id=actor.project.id).first():
        return project
    raise Absent("There is no such project.")


def require_project_name(name: str) -> None:
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()) or "/" in name or name != name.strip():
        raise BadRequest(f"A project's name has 1 to {LONGEST_NAME} characters, and no slash.")


def _save_as(project: Project, name: str) -> None:
    require_project_name(name)
    project.name = name
    try:
        project.save()
    except IntegrityError:
        raise NameTaken(f"There is already a project {name}.") from None


def _user(username: str) -> User:
    if user := User.objects.filter(username=username, keystone=None).first():
        return user
    raise BadRequest(f"There is no user {username[:150]} among the local accounts.")


def _other_user(by: User, username: str) -> User:
    """Nobody does these to themselves, and the one who does is still a superuser: so one always remains."""
    superusers = User.objects.select_for_update().filter(is_superuser=True).order_by("id")
    require_superuser(next((user for user in superusers if user.id == by.id), User()))
    if username == by.username:
        raise Conflict("You cannot do this to your own account. Another superuser can.")
    return _user(username)


def _require_another_admin(project: Project, user: User) -> None:
    others = project.memberships.filter(role=Role.ADMIN, user__is_active=True).exclude(user=user)
    if not others.exists():
        raise Conflict(f"{user.username} is the last admin of {project.name}. Make somebody else an admin first.")
