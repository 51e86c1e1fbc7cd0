"""Gathers the user's rights in all the projects that a rollout has a stack in."""

from collections.abc import Iterable
from contextlib import suppress

from django.http import HttpRequest

from stacks.models import Project
from stacks.operations.access import Actor, actor_for
from stacks.operations.errors import Absent
from stacks.operations.rollouts.rights import Rights
from stacks.web import keystone
from stacks.web.pages import user_of


def rights_in(request: HttpRequest, actor: Actor, projects: Iterable[Project]) -> Rights:
    """Return the rights in the actor's project, and in those of `projects` that the user is a member of."""
    own = Rights.of(actor)
    actors, delegations = dict(own.actors), dict(own.delegations)
    for project in (project for project in projects if project.id not in actors):
        with suppress(Absent):
            caller = keystone.caller_in(request, project)
            actors[project.id] = actor_for(user_of(request), project)
            delegations[project.id] = caller.delegation_id if caller else None
    return Rights(actors, delegations)
