"""On whose rights a rollout goes on. Its stacks may be in several projects, and each is held to the role there."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from django.contrib.auth.models import User

from resources.contract import Unreachable
from stacks.engine.runtime.clouds import caller_for, calling_as, calling_delegation, sign_in_anew
from stacks.hot.evaluate.asker import Asker, asking
from stacks.models import Project, Role, Rollout, RolloutTarget, Stack
from stacks.operations.access import Actor, Clearance, actor_for
from stacks.operations.errors import Absent, Forbidden


@dataclass(frozen=True)
class Rights:
    """One person's actor in each of some projects, with their delegation where the project is from Keystone."""

    actors: Mapping[str, Actor]  # by the project's id
    delegations: Mapping[str, int | None]

    @classmethod
    def of(cls, actor: Actor) -> "Rights":
        """Return the rights of the present request, in its one project."""
        return cls({actor.project.id: actor}, {actor.project.id: calling_delegation()})

    @property
    def who(self) -> Actor:
        """One of the actors, for what they have in common. One from Keystone knows the person's id there."""
        return max(self.actors.values(), key=lambda actor: actor.keystone_id)

    @property
    def name(self) -> str:
        return self.who.name

    def may(self, role: Role, project: Project) -> bool:
        return project.id in self.actors and self.actors[project.id].may(role)

    def require(self, role: Role, projects: Iterable[Project]) -> None:
        for project in projects:
            if project.id not in self.actors:
                raise Absent("There is no such rollout.")
            self.actors[project.id].require(role)


class RightsLost(Forbidden):
    """The person on whose rights a rollout goes on may no longer change one of its stacks."""


def projects_in(rollout: Rollout) -> list[Project]:
    return list(Project.objects.filter(id__in=rollout.targets.values("stack__project_id")).order_by("name"))


def take_over(rights: Rights, rollout: Rollout) -> None:
    """Make the rollout go on with this person's rights. The caller holds its row, and saves it."""
    rollout.actor = rights.name
    for project_id, actor in rights.actors.items():
        targets = rollout.targets.filter(stack__project_id=project_id)
        targets.update(role=actor.role, delegation_id=rights.delegations[project_id])


@contextmanager
def acting_on(rollout: Rollout, target: RolloutTarget, project: Project) -> Iterator[Actor]:
    """Yield the rollout's actor in a target's project, and call the cloud as them. Raises `RightsLost`."""
    role = min(Role(target.role), _present_role(rollout.actor, target, project))
    if role < Role.OPERATOR:
        raise RightsLost(f"{rollout.actor} no longer has the operator role in project {project.name}.")
    with calling_as(caller_for(Stack(delegation_id=target.delegation_id))), asking(Asker(project.id)):
        if project.in_keystone and _delegation_has_ended(project):
            raise RightsLost(f"Keystone no longer accepts {rollout.actor}'s credential for project {project.name}.")
        yield Actor(rollout.actor, project, role, clearance=Clearance(target.approver))


def _delegation_has_ended(project: Project) -> bool:
    """Ask Keystone, since a preview may make no call that would show it."""
    try:
        sign_in_anew(project)
    except Unreachable as error:
        if error.status not in (401, 403):
            raise
        return True
    return False


def _present_role(name: str, target: RolloutTarget, project: Project) -> Role:
    """Keystone ends a delegation itself when the roles behind it go, and a command on the home has no account."""
    if project.in_keystone or not (user := User.objects.filter(username=name).first()):
        return Role(target.role)
    try:
        return actor_for(user, project).role
    except Absent:
        return Role.VIEWER
