"""Local accounts. Every change is audited, and none may remove the last superuser or a project's last admin."""

import secrets
from collections.abc import Iterable

from django.contrib.auth import SESSION_KEY, password_validation
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from stacks.models import Project, Role, SignInAttempt
from stacks.operations.audit import audit
from stacks.operations.errors import BadRequest, Conflict, Forbidden, NameTaken

SHORTEST_PASSWORD = 10


def require_superuser(user: User) -> None:
    if not (user.is_active and user.is_superuser):
        raise Forbidden("Only a superuser manages the users and the projects.")


@transaction.atomic
def create_user(by: User, username: str, *, superuser: bool = False) -> str:
    """Creates a user, and returns their generated password."""
    _lock_superusers(by)
    user = User(username=username, is_superuser=superuser)
    try:
        user.clean_fields(exclude={"password"})
        if User.normalize_username(username) != username:  # the sign-in form would never find it
            raise ValidationError("")
    except ValidationError:
        raise BadRequest("A username has 1 to 150 plain letters, digits and characters of @.+-_") from None
    require_free(username, User.objects.values_list("username", flat=True), "user")
    try:
        user.save()
    except IntegrityError:
        raise NameTaken(f"There is already a user {username}.") from None
    audit(by.username, None, "create user", username, after={"superuser": superuser})
    return give_password(user)


@transaction.atomic
def reset_password(by: User, username: str) -> str:
    """Gives another user a generated password, which ends their sessions, and returns it."""
    user = _other_user(by, username)
    if not user.has_usable_password():
        raise Conflict(f"{username} does not sign in with a password that Anneal keeps.")
    audit(by.username, None, "reset password", username)
    return give_password(user)


@transaction.atomic
def restore_access(by: str, username: str, password: str = "") -> str:
    """Resets a password and reactivates the account, with no check of permission. It is for the command line."""
    user = local_user(username)
    User.objects.filter(id=user.id).update(is_active=True)
    audit(by, None, "reset password", username)
    return give_password(user, password)


def give_password(user: User, password: str = "") -> str:
    """Sets the user's password to the given one, or else to a generated one, and returns it.

    Guesses at the old password no longer count against them.
    """
    SignInAttempt.objects.filter(username=user.username).delete()
    user.set_password(password := password or secrets.token_urlsafe(15))
    user.save(update_fields=["password"])
    return password


@transaction.atomic
def set_active(by: User, username: str, *, active: bool) -> None:
    """Activates or deactivates a user. An inactive user can neither sign in nor use their API secrets.

    Both end the user's sessions, so that none from before can come back to life.
    """
    user = _other_user(by, username)
    if user.is_active == active:
        return
    if not active:
        theirs = user.memberships.filter(role=Role.ADMIN).values("project_id")
        for project in Project.objects.select_for_update().filter(id__in=theirs).order_by("id"):
            require_another_admin(project, user)
    User.objects.filter(id=user.id).update(is_active=active)
    _end_sessions(user)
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
    """Changes the user's own password, which ends their other sessions."""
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


def local_user(username: str) -> User:
    if user := User.objects.filter(username=username, keystone=None).first():
        return user
    raise BadRequest(f"There is no user {username[:150]} among the local accounts.")


def require_free(name: str, taken: Iterable[str], kind: str) -> None:
    """Refuses a name that differs from a taken one at most in case. SQLite compares only ASCII that way."""
    if same := next((other for other in taken if other.casefold() == name.casefold()), None):
        raise NameTaken(f"There is already a {kind} {same}.")


def require_another_admin(project: Project, user: User) -> None:
    others = project.memberships.filter(role=Role.ADMIN, user__is_active=True).exclude(user=user)
    if not others.exists():
        raise Conflict(f"{user.username} is the last admin of {project.name}. Make somebody else an admin first.")


def _end_sessions(user: User) -> None:
    sessions = Session.objects.iterator()
    Session.objects.filter(pk__in=[s.pk for s in sessions if s.get_decoded().get(SESSION_KEY) == str(user.id)]).delete()


def _lock_superusers(by: User) -> None:
    """Makes superusers take turns, and checks `by` again, so at least one superuser always remains."""
    superusers = User.objects.select_for_update().filter(is_superuser=True).order_by("id")
    require_superuser(next((user for user in superusers if user.id == by.id), User()))


def _other_user(by: User, username: str) -> User:
    """Returns the user whom a superuser wants to change, who must be somebody else."""
    _lock_superusers(by)
    if username == by.username:
        raise Conflict("You cannot do this to your own account. Another superuser can.")
    return local_user(username)
