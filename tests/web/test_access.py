"""Walks the dashboard's URL map."""

import pytest
from django.test import Client

from stacks.models import Operation, Project, Role
from tests.web.routes import World, routes

ROUTES = list(routes())
SCOPED = [route for route in ROUTES if {"project_id", "stack_id"} & set(route.arguments)]
FOR_ADMINS = {"force-revert", "skip", "relink", "move", "unprotect"}
NOT_FOR_VIEWERS = {"download", "update", "create"}  # they hold files as they were given


@pytest.fixture
def world(actor, cloud):
    """A project in which nothing may change: afterwards, this checks that the test changed nothing."""
    world = World(actor, cloud)
    before = Operation.objects.count(), cloud.everything()
    yield world
    assert (Operation.objects.count(), cloud.everything()) == before


def answers(client, world, routes):
    return {
        (route.name, method): client.generic(method, world.address(route)).status_code
        for route in routes
        for method in set(route.guard.methods) - {"HEAD"}
    }


def test_every_route_has_the_guard_that_its_address_calls_for():
    assert [route.name for route in ROUTES if route.guard is None] == []
    for route in SCOPED:
        assert route.guard.scope == ("stack" if "stack_id" in route.arguments else "project"), route.name
        if route.name in NOT_FOR_VIEWERS or ("POST" in route.guard.methods and route.guard.scope == "stack"):
            assert route.guard.role >= Role.OPERATOR, route.name
    assert {route.name for route in SCOPED if route.guard.role is Role.ADMIN} >= FOR_ADMINS


def test_nobody_gets_past_the_sign_in(world):
    for route in ROUTES:
        for method in route.guard.methods:
            answer = Client().generic(method, world.address(route), headers={"Accept": "text/html"})
            assert (answer.status_code, answer["Location"].partition("?")[0]) == (302, "/sign-in"), route.name


def test_to_an_admin_of_another_project_nothing_exists(world, person):
    stranger = person(Role.ADMIN, Project.objects.create(name="other"))
    assert set(answers(stranger, world, SCOPED).values()) == {404}


@pytest.mark.parametrize("role", [Role.VIEWER, Role.OPERATOR], ids=lambda role: role.label)
def test_a_lesser_role_is_refused(world, person, role):
    beyond = [route for route in SCOPED if route.guard.role > role]
    assert set(answers(person(role), world, beyond).values()) == {403}


def test_fetching_any_page_changes_nothing(world, admin):
    for route, address in world.pages():
        assert admin.get(address).status_code < 500, route.name


def test_a_change_needs_the_forms_token(world, admin):
    admin.handler.enforce_csrf_checks = True
    changing = [route for route in ROUTES if "POST" in route.guard.methods]
    assert {admin.post(world.address(route)).status_code for route in changing} == {403}
