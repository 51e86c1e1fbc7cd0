"""The stack that a create would make."""

from django.utils import timezone

from resources.values import masked
from stacks.engine.lifecycle.preview import preview_operation
from stacks.hot import Source
from stacks.models import Role, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import NameTaken
from stacks.operations.stacks.changes import Options, new_stack
from stacks.operations.templates.validation import checked
from stacks.plan.preview import Preview


def draft_stack(actor: Actor, name: str, source: Source, options: Options) -> tuple[Stack, Preview]:
    """The stack is not saved."""
    actor.require(Role.OPERATOR)
    stack = new_stack(actor, name)
    if Stack.objects.live().filter(project=actor.project, name=name).exists():
        raise NameTaken(f"A stack named {name} already exists.")
    target = checked(stack, source)
    preview = preview_operation(stack, target)
    template = target.program.template
    stack.description, stack.parameters = masked(template.description or ""), dict(target.scope.parameters)
    stack.outputs = {key: {"value": None, "description": out.description} for key, out in template.outputs.items()}
    stack.auto_rollback, stack.timeout_minutes = bool(options.auto_rollback), options.timeout_minutes
    stack.tags, stack.created_at = list(options.tags or ()), timezone.now()
    return stack, preview
