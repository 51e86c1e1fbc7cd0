"""What a new installation starts with: an administrator, and two projects on the sandbox."""

from django.contrib.auth.models import User
from django.db import transaction

from stacks.models import Membership, Project, Role
from stacks.operations.accounts.users import give_password

ADMIN = "admin"


def bootstrap(password: str = "") -> str:
    """Creates the administrator and the projects, and returns the password. Later calls do nothing and return ""."""
    with transaction.atomic():
        if User.objects.filter(is_superuser=True).exists():
            return ""
        admin, _ = User.objects.update_or_create(username=ADMIN, defaults={"is_superuser": True, "is_active": True})
        for name in ("demo", "admin"):
            project, _ = Project.objects.get_or_create(name=name, defaults={"sandbox_admin": name == "admin"})
            Membership.objects.update_or_create(project=project, user=admin, defaults={"role": Role.ADMIN})
        return give_password(admin, password)
