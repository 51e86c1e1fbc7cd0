"""The stack that a create would make."""

from django.utils import timezone

from resources.values import masked
from stacks.engine.lifecycle.preview import preview_operation
from stacks.hot import Source
from stacks.models import Stack
from stacks.operations.access import Actor
from stacks.operations.stacks.changes import Options, apply_options, new_stack, require_free_name
from stacks.operations.stacks.quotas import with_quotas
from stacks.operations.templates.validation import checked
from stacks.plan.preview import Preview


def draft_stack(actor: Actor, name: str, source: Source, options: Options) -> tuple[Stack, Preview]:
    """Return the stack that a create would make, unsaved, and the preview of that create."""
    actor.require_planner()
    require_free_name(actor, name)
    stack = new_stack(actor, name)
    apply_options(stack, options)
    target = checked(stack, source)
    preview = with_quotas(preview_operation(stack, target), stack, target)
    template = target.program.template
    stack.description, stack.parameters = masked(template.description or ""), dict(target.scope.parameters)
    stack.outputs = {key: {"value": None, "description": out.description} for key, out in template.outputs.items()}
    stack.created_at = timezone.now()
    return stack, preview
