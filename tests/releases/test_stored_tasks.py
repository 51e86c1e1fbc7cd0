"""Messages and schedules name their tasks by dotted path, and those that a release stored are run after an upgrade."""

import inspect
import pydoc

import pytest

# Each path, with the arguments that release 0.1.0 stored beside it.
STORED = [
    ("stacks.engine.task.look_at", ["stack-id"], {}),
    ("stacks.operations.notices.deliver", [1], {}),
    ("stacks.operations.leftovers.remove", [1, None], {}),
    ("stacks.operations.retention.prune", [], {"seconds": 60.0}),
    ("stacks.operations.watching.scheduled_check", ["stack-id"], {}),
]


@pytest.mark.parametrize(("path", "arguments", "options"), STORED, ids=[path for path, _, _ in STORED])
def test_a_stored_task_is_still_found_and_takes_its_arguments(path, arguments, options):
    task = pydoc.locate(path)  # as django-q2's worker does

    assert callable(task)
    inspect.signature(task).bind(*arguments, **options)
