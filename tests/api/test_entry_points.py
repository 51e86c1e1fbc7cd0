"""Walks the URL map: no route can be added without these checks."""

import re

import pytest
from django.db import OperationalError, connection
from django.urls import URLResolver

from stacks.api import urls
from stacks.api.entry_points import ProjectView
from stacks.api.identity import sandbox_caller
from stacks.models import Project, Role
from tests.api.client import VALUE, Api, hot, member

READS_BY_POST = {"/validate"}
PUBLIC = ("^v1/?$", "^v1/", "^(?:versions", "^identity", "^guest/", "^api/")


def requests(stack_id):
    """Yields every method of every route, for a stack named web with the resource `one`."""
    parts = {"stack_name": "web", "stack_id": stack_id, "name": "one", "rest": "/resources"}
    for pattern in urls.project_patterns:
        expression = pattern.pattern.regex.pattern.removeprefix("^").removesuffix("/?$")
        if expression.startswith("stacks/(?P<name>"):
            expression = expression.replace("<name>", "<stack_name>")
        path = re.sub(r"\(\?P<(\w+)>(?:[^()]|\(.*?\))*\)", lambda found: parts.get(found[1], "1"), expression)
        for method, endpoint in pattern.callback.initkwargs["endpoints"].items():
            yield method, f"/{path}", endpoint


@pytest.fixture
def routes(api):
    return list(requests(api.create(hot({"one": VALUE})).rpartition("/")[2]))


def test_every_route_is_public_by_name_or_needs_a_project_token():
    for entry in urls.urlpatterns:
        if isinstance(entry, URLResolver):
            assert entry.url_patterns is urls.project_patterns
        else:
            assert entry.pattern.regex.pattern.startswith(PUBLIC)
    assert {pattern.callback.view_class for pattern in urls.project_patterns} == {ProjectView}


def test_every_route_needs_a_token(api, routes):
    api.token = ""
    assert {api.send(method, path).status_code for method, path, _ in routes} == {401}


def test_every_route_refuses_the_token_of_another_project(api, routes):
    other = Project.objects.create(name="other")
    stranger = Api(member(other, Role.ADMIN), other)
    stranger.base = api.base
    assert {stranger.send(method, path).status_code for method, path, _ in routes} == {403}


def test_no_route_finds_the_stack_of_another_project(api, routes):
    other = Project.objects.create(name="other")
    stranger = Api(member(other, Role.ADMIN), other)
    about_the_stack = [(method, path) for method, path, _ in routes if "/web" in path]
    assert len(about_the_stack) > 30
    assert {stranger.send(method, path).status_code for method, path in about_the_stack} == {404}


def test_a_viewer_changes_nothing(viewer, routes):
    for method, path, endpoint in routes:
        if method != "GET" and path not in READS_BY_POST and endpoint.run.__name__ != "lookup":
            assert viewer.send(method, path).status_code == 403, (method, path)


def test_each_route_admits_exactly_the_roles_that_it_declares(api, viewer, routes):
    for client, role in ((viewer, Role.VIEWER), (api, Role.OPERATOR)):
        for method, path, endpoint in routes:
            if method != "DELETE" or endpoint.role > role:
                status = client.send(method, path).status_code
                assert status < 500 and (status == 403) == (endpoint.role > role), (method, path, status)


@pytest.mark.parametrize("junk", [None, 7, "\0\ud800", [[]], {"a": {"b": None}}, True, 1e300])
def test_no_field_of_any_body_gives_a_server_error(api, routes, junk):
    sound = {"stack_name": "other", "template": hot(), "mark_unhealthy": True, "config_id": "c", "server_id": "s"}
    for method, path, endpoint in routes:
        for field in endpoint.body or ():
            body = {name: value for name, value in sound.items() if name in endpoint.body} | {field: junk}
            assert api.send(method, path, body).status_code < 500, (method, path, field)


@pytest.mark.parametrize("junk", ["-1", "%00", "x", "9" * 30, "%ff", "nan"])
def test_no_query_gives_a_server_error(api, routes, junk):
    for method, path, endpoint in routes:
        for name in endpoint.query:
            assert api.send(method, f"{path}?{name}={junk}").status_code < 500, (method, path, name)


@pytest.mark.parametrize("body", [b"{", b"[1]", b"\xff\xfe{", b'{"a": NaN}', b'{"a": 1e999}', b"[" * 100_000])
def test_a_body_that_is_not_a_json_object_is_refused(api, body):
    assert api.refused("POST", "/stacks", body)[:2] == (400, "HTTPBadRequest")


def test_a_body_past_the_limit_is_refused_unread(api, settings):
    settings.ANNEAL_MAX_BODY_SIZE = 100
    assert api.refused("POST", "/stacks", b" " * 101)[:2] == (413, "RequestLimitExceeded")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_body_with_too_many_items_is_refused_before_it_is_built(api, settings, encoding):
    settings.ANNEAL_MAX_BODY_ITEMS = 100
    body = '{"template": [%s[]]}' % ("[]," * 100)
    assert api.refused("POST", "/stacks", body.encode(encoding))[:2] == (413, "RequestLimitExceeded")


def test_unknown_addresses_and_methods_get_heats_errors(api):
    assert api.refused("GET", "/nothing")[0] == 404
    answer = api.send("PUT", "/stacks")
    assert (answer.status_code, answer["Allow"]) == (405, "GET, POST")


def test_versions_are_negotiated_by_address_and_by_media_type(api, client):
    token = {"X-Auth-Token": api.token}
    for path in ("/", "/versions", "/v2/anything"):
        answer = client.get(path, headers={"Accept": "application/json"})
        assert (answer.status_code, answer.json()["versions"][0]["id"]) == (300, "v1.0")
    assert client.get(f"/v1.0/{api.project.id}/stacks", headers=token).json() == {"stacks": []}
    by_type = {**token, "Accept": "application/vnd.openstack.orchestration-v1"}
    assert client.get(f"/{api.project.id}/stacks", headers=by_type).json() == {"stacks": []}


def test_a_full_disk_is_a_503_that_says_so(api):
    def full(execute, sql, *arguments):
        if "stacks_stack" in sql:
            raise OperationalError("database or disk is full")
        return execute(sql, *arguments)

    with connection.execute_wrapper(full):
        status, _, message = api.refused("GET", "/stacks")

    assert status == 503
    assert "disk is full" in message


def test_a_plan_only_credential_reaches_what_a_viewer_does_and_the_routes_for_planning(project, routes):
    planner = Api(member(project, Role.ADMIN), project, plan_only=True)
    reached = {(method, path) for method, path, _ in routes if planner.send(method, path).status_code != 403}
    more = reached - {(method, path) for method, path, endpoint in routes if endpoint.role is Role.VIEWER}
    assert {(method, path.rpartition("/")[2]) for method, path in more} == {
        ("POST", "plans"),
        ("POST", "preview"),
        ("PUT", "preview"),
    }
    assert len(more) == 3 and sandbox_caller(planner.token) is None
