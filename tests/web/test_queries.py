"""A page costs the same number of queries, however much there is to show."""

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from stacks.models import Role
from tests.web.routes import World


def queries(client, address, **headers):
    with CaptureQueriesContext(connection) as captured:
        client.get(address, headers=headers)
    return len(captured)


def test_no_page_takes_more_queries_as_a_project_grows(actor, cloud, admin):
    def costs(world):
        admin.get(reverse("stack", args=[world.stack.id]))
        return [(route.name, queries(admin, address)) for route, address in world.pages()]

    small = costs(World(actor, cloud, size=1))
    assert costs(World(actor, cloud, size=12, name="large")) == small


def test_showing_a_stack_never_calls_the_cloud(actor, cloud, person):
    world, viewer = World(actor, cloud), person(Role.VIEWER)
    cloud.clear_calls()
    for route, address in world.pages():
        if route.guard.scope == "stack" and route.guard.role is Role.VIEWER:
            assert viewer.get(address).status_code == 200, address
    assert cloud.calls() == []


def test_a_live_page_gets_an_empty_answer_until_something_changes(stack, operator):
    stack.create("resources: {one: {type: OS::Heat::None}}")
    addresses = reverse("stack", args=[stack.id]), reverse("stacks", args=[stack.actor.project.id])
    versions = {address: {"X-Version": operator.get(address).context["version"]} for address in addresses}

    for address, version in versions.items():
        assert operator.get(address, headers=version).status_code == 204
        assert queries(operator, address, **version) <= 5
    stack.check()
    for address, version in versions.items():
        assert "Checked" in operator.get(address, headers=version).text
