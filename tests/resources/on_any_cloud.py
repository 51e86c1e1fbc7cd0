"""Whole stacks on the cloud that types are tested on: the sandbox, or the one that ANNEAL_TEST_CLOUD names."""

import os
import uuid

import pytest

from stacks.models import Project, Role
from stacks.operations.access import Actor
from tests.fixtures.stack import DrivenStack


class PatientStack(DrivenStack):
    def work(self, longest_wait=60.0):
        return super().work(longest_wait)


@pytest.fixture
def stacks(request, transactional_db):
    """Makes stacks in one project. They are deleted after the test, the newest first, and that must succeed."""
    if name := os.environ.get("ANNEAL_TEST_CLOUD"):
        from openstack.config import OpenStackConfig

        config = OpenStackConfig().get_one(name).config
        cloud = {key: config[key] for key in ("auth", "region_name", "interface") if config.get(key)}
        project = Project.objects.create(id=uuid.uuid4().hex, name="demo", cloud=cloud)
    else:
        project = request.getfixturevalue("project")
    made = []

    def make():
        made.append(PatientStack(Actor("tester", project, Role.ADMIN), f"s{len(made)}-{uuid.uuid4().hex[:6]}"))
        return made[-1]

    yield make
    left = [stack for stack in reversed(made) if stack.id and stack.row.full_status != "DELETE_COMPLETE"]
    assert [stack.reason for stack in left if stack.delete() != "DELETE_COMPLETE"] == []
