import pytest

from stacks.models import Role, Stack
from tests.api.client import Api, member
from tests.fixtures.stack import DrivenStack


def settle():
    """Runs every operation until it ends or only waits."""
    for stack_id in Stack.objects.exclude(due_at=None).values_list("id", flat=True):
        driven = DrivenStack(None)
        driven.id = stack_id
        driven.work(longest_wait=0.3)


@pytest.fixture
def api(project):
    return Api(member(project), project, settle)


@pytest.fixture
def viewer(project):
    return Api(member(project, Role.VIEWER), project)
