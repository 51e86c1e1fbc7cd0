"""Export and abandon. Adopting is a create that brings `adopt_stack_data`."""

from typing import Any

from stacks.api.calls import Call, endpoint, root_of
from stacks.models import Role
from stacks.operations.stacks import handover
from stacks.operations.stacks.tree import StackNode


@endpoint(Role.OPERATOR)
def export(call: Call, level: StackNode) -> Any:
    """Gives the data with which the stack can be adopted, secrets included."""
    return handover.export(call.actor, root_of(level))


@endpoint(Role.OPERATOR)
def abandon(call: Call, level: StackNode) -> Any:
    """Forgets a stack without deleting its resources, and gives its export."""
    return handover.abandon(call.actor, root_of(level))
