"""Chooses a project's stacks for a rollout."""

from collections.abc import Collection

from stacks.models import Stack
from stacks.operations.access import Actor
from stacks.operations.errors import BadRequest
from stacks.operations.finding import stacks_matching
from stacks.operations.stacks.causes import CauseGroup, by_verdict
from stacks.operations.stacks.verdicts import needing_attention


def causes_in(actor: Actor) -> list[CauseGroup]:
    """Group the project's stacks that need attention, as the Repair page does."""
    return by_verdict(Stack.objects.live().filter(needing_attention(), project=actor.project))


def chosen_stacks(
    actor: Actor, *, tags: Collection[str] = (), names: Collection[str] = (), text: str = "", cause: str = ""
) -> list[Stack]:
    """Return the stacks that meet every condition that is given. At least one has to be."""
    if not (tags or names or text or cause):
        raise BadRequest("Choose the stacks, by tag, by name, by cause or with a search.")
    found = Stack.objects.live().filter(project=actor.project).only("name", "project_id", "tags")
    if names:
        found = found.filter(name__in=names)
        if unknown := set(names) - {stack.name for stack in found}:
            raise BadRequest(f"There is no stack {min(unknown)}.")
    if text:
        found = found.filter(id__in=stacks_matching(actor.project, text).values("id"))
    if cause:
        if not (group := next((group for group in causes_in(actor) if group.key == cause), None)):
            raise BadRequest("No stack has a cause with this key now. `anneal rollout causes` lists them.")
        found = found.filter(id__in=[stack.id for stack in group.stacks])
    return [stack for stack in found if set(tags) <= set(stack.tags)]
