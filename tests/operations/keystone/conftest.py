import pytest
from django.test import Client

from stacks.models import Stack
from tests.api.client import Api, hot
from tests.fixtures.stack import DrivenStack

NET = {"type": "OS::Neutron::Net"}
FLAVOR = {"type": "OS::Nova::Flavor", "properties": {"ram": 64, "vcpus": 1}}  # only for admins


def nets(count):
    return hot({f"net{n}": NET for n in range(count)})


def settle():
    while busy := Stack.objects.filter(status="IN_PROGRESS").values_list("id", flat=True):
        for stack_id in busy:
            driven = DrivenStack(None)
            driven.id = stack_id
            driven.work(longest_wait=0.02)


class Visitor(Api):
    """Comes to the API with a token from Keystone."""

    def __init__(self, token, project_id, user=""):
        self.token, self.base, self.user = token, f"/v1/{project_id}", user
        self.settle, self._client = settle, Client()


@pytest.fixture
def visitor(keystone, cloud):
    def arrive(name, role="member", project=cloud.tenant):
        user = keystone.add_user(name, project, role)
        return Visitor(keystone.token(user, project), project, user)

    return arrive
