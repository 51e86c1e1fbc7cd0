"""Chooses a project's stacks for a rollout."""

from collections.abc import Collection

from stacks.models import Stack
from stacks.operations.access import Actor
from stacks.operations.errors import BadRequest
from stacks.operations.finding import stacks_matching


def chosen_stacks(
    actor: Actor, *, tags: Collection[str] = (), names: Collection[str] = (), text: str = ""
) -> list[Stack]:
    """Return the stacks that meet every condition that is given. At least one has to be."""
    if not (tags or names or text):
        raise BadRequest("Choose the stacks, by tag, by name or with a search.")
    found = Stack.objects.live().filter(project=actor.project).only("name", "project_id", "tags")
    if names:
        found = found.filter(name__in=names)
        if unknown := set(names) - {stack.name for stack in found}:
            raise BadRequest(f"There is no stack {min(unknown)}.")
    if text:
        found = found.filter(id__in=stacks_matching(actor.project, text).values("id"))
    return [stack for stack in found if set(tags) <= set(stack.tags)]
