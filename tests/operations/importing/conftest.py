import pytest

from stacks.operations.importing import ImportRequest, import_stack, preview_import


@pytest.fixture
def preview(actor, heat):
    return lambda name="shop", /, **choices: preview_import(actor, ImportRequest(name, heat.url, **choices))


@pytest.fixture
def move(stack, heat, cloud):
    """Imports a stack as the `stack` fixture, and returns the plan. No import writes to the cloud."""

    def move(name="shop", /, checksum="", **choices):
        cloud.clear_calls()
        made, plan = import_stack(stack.actor, ImportRequest(name, heat.url, **choices), checksum=checksum)
        stack.id = made.id
        stack.finish()
        assert cloud.writes() == []
        return plan

    return move
