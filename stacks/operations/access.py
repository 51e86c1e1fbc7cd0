"""Who is asking, and what they may do."""

from dataclasses import dataclass

from django.contrib.auth.models import User

from stacks.models import Membership, Project, Role, Stack
from stacks.operations.errors import Absent, Forbidden


@dataclass(frozen=True)
class Actor:
    """A person, or Anneal itself, acting in one project."""

    name: str
    project: Project
    role: Role

    def may(self, role: Role) -> bool:
        return self.role >= role

    def require(self, role: Role, stack: Stack | None = None) -> None:
        if stack and stack.project_id != self.project.id:
            raise Absent("There is no such stack.")
        if not self.may(role):
            raise Forbidden(f"This needs the {role.label.lower()} role in project {self.project.name}.")


def actor_for(user: User, project: Project) -> Actor:
    """Returns the user's actor in a project, or raises `Absent` for a non-member. A superuser is a member of all."""
    if user.is_active and user.is_superuser:
        # Where rights come from Keystone, a local account has none in the cloud, so it may only look.
        return Actor(user.username, project, Role.VIEWER if project.in_keystone else Role.ADMIN)
    role = Membership.objects.filter(user=user, project=project).values_list("role", flat=True).first()
    if role is None or not user.is_active:
        raise Absent("There is no such project.")
    return Actor(user.username, project, Role(role))
