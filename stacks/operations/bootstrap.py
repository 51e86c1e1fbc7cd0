"""What a new installation starts with: an administrator, and two projects on the sandbox."""

import secrets

from django.contrib.auth.models import User
from django.db import transaction

from stacks.models import Membership, Project, Role
from stacks.operations.errors import Absent

ADMIN = "admin"


def bootstrap(password: str = "") -> str:
    """Returns the administrator's password if this is the first start. Later starts change nothing."""
    with transaction.atomic():
        if User.objects.filter(is_superuser=True).exists():
            return ""
        admin, _ = User.objects.update_or_create(username=ADMIN, defaults={"is_superuser": True, "is_staff": True})
        for name in ("demo", "admin"):
            project, _ = Project.objects.get_or_create(name=name, defaults={"sandbox_admin": name == "admin"})
            Membership.objects.update_or_create(project=project, user=admin, defaults={"role": Role.ADMIN})
        return reset_password(ADMIN, password)


def reset_password(username: str, password: str = "") -> str:
    """Lets the person in again, with this password or a generated one, and ends their sessions."""
    user = User.objects.filter(username=username).first()
    if user is None:
        raise Absent(f"There is no user {username}.")
    password = password or secrets.token_urlsafe(15)
    user.set_password(password)
    user.is_active = True
    user.save()
    return password
