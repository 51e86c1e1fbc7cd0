"""What a stack's template declares. Clients poll, so a revision's file is parsed once and this much is kept."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field

from stacks.engine.evaluate.programs import load_program
from stacks.hot import Invalid
from stacks.models import Revision
from stacks.operations.stacks.tree import StackNode


@dataclass(frozen=True)
class Declared:
    description: str = ""
    hidden: frozenset[str] = frozenset()
    json: frozenset[str] = frozenset()  # the parameters of that type
    outputs: Mapping[str, str] = field(default_factory=dict)  # their descriptions


def declared_by(level: StackNode) -> Declared:
    """Empty for a group, and where the stack's revision no longer has the file."""
    stack, container = level.stack, level.container
    if stack.revision_id is None or (container and not container.template):
        return Declared()
    return _declared(stack.id, stack.revision_id, container.template if container else "")


@functools.lru_cache(maxsize=1024)
def _declared(stack_id: str, revision_id: int, file: str) -> Declared:
    try:
        program = load_program(Revision.objects.get(stack_id=stack_id, id=revision_id).source())
        template = program.template_in(file) if file else program.template
    except Invalid:
        return Declared()
    return Declared(
        template.description,
        frozenset(name for name, parameter in template.parameters.items() if parameter.hidden),
        frozenset(name for name, parameter in template.parameters.items() if parameter.type == "json"),
        {name: output.description for name, output in template.outputs.items()},
    )
