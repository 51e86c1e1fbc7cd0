"""Who is asking, and what they may do."""

from collections.abc import Callable
from dataclasses import dataclass

from django.contrib.auth.models import User

from stacks.models import KeystoneAccount, Membership, Operation, Project, Role, Stack
from stacks.operations.errors import Absent, Forbidden


@dataclass(frozen=True)
class Clearance:
    """What an actor brings to the approval rule. By default that is nothing."""

    approver: str = ""  # the second person who approved the very change that the actor makes
    parent: bool = False  # the actor is a stack that acts on its OS::Heat::Stack
    on_use: Callable[[Operation], None] = lambda _: None  # called in the change's transaction, which it may refuse


@dataclass(frozen=True)
class Actor:
    """A person, or Anneal itself, acting in one project."""

    name: str
    project: Project
    role: Role
    plan_only: bool = False  # a viewer who may also preview creates and updates, and store them as plans
    keystone_id: str = ""
    at_home: bool = False  # a command that runs on ANNEAL_HOME, and so may be anybody
    clearance: Clearance = Clearance()

    @property
    def person(self) -> str:
        """The same for all of one user's sessions and credentials. In Keystone, a user's name can change."""
        return f"keystone {self.keystone_id}" if self.keystone_id else self.name

    def may(self, role: Role) -> bool:
        return self.role >= role

    def require(self, role: Role, stack: Stack | None = None) -> None:
        if stack and stack.project_id != self.project.id:
            raise Absent("There is no such stack.")
        if self.plan_only and not self.may(role):
            raise Forbidden("This credential can only read, and plan from a whole template.")
        if not self.may(role):
            raise Forbidden(f"This needs the {role.label.lower()} role in project {self.project.name}.")

    def require_planner(self, stack: Stack | None = None) -> None:
        self.require(Role.VIEWER if self.plan_only else Role.OPERATOR, stack)


def actor_for(user: User, project: Project) -> Actor:
    """Returns the user's actor in a project, or raises `Absent` for a non-member. A superuser is a member of all."""
    if user.is_active and user.is_superuser:
        # Where rights come from Keystone, a local account has none in the cloud, so it may only look.
        return Actor(user.username, project, Role.VIEWER if project.in_keystone else Role.ADMIN)
    role = Membership.objects.filter(user=user, project=project).values_list("role", flat=True).first()
    if role is None or not user.is_active:
        raise Absent("There is no such project.")
    account = KeystoneAccount.objects.filter(user=user).first() if project.in_keystone else None
    return Actor(user.username, project, Role(role), keystone_id=account.id if account else "")
