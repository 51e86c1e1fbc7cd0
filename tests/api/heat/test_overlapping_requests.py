"""Requests that arrive while another is being prepared, or while a delete runs."""

import pytest

from stacks.operations.templates import sources
from tests.api.client import hot

NAMED = hot(
    {name: {"type": "OS::Neutron::Net", "properties": {"name": {"get_param": name}}} for name in "ab"},
    parameters={name: {"type": "string", "default": "old"} for name in "ab"},
)


@pytest.fixture
def overtake(api, monkeypatch):
    """Arranges for other patches of `b` to get in, each just after the next patch has been validated."""

    def arrange(url, values):
        validate, waiting = sources.checked, list(values)

        def validate_and_be_overtaken(stack, source):
            target = validate(stack, source)
            if waiting and source.parameters.get("a"):
                assert api.send("PATCH", url, {"parameters": {"b": waiting.pop(0)}}).status_code == 202
            return target

        monkeypatch.setattr(sources, "checked", validate_and_be_overtaken)

    return arrange


def names(api, url, cloud):
    return {name: cloud.get("network", row["physical_resource_id"])["name"] for name, row in api.resources(url).items()}


def test_two_patches_at_once_both_apply(api, cloud, overtake):
    url = api.create(NAMED)
    overtake(url, ["theirs"])
    api.ok("PATCH", url, {"parameters": {"a": "mine"}}, 202)
    assert names(api, url, cloud) == {"a": "mine", "b": "theirs"}


def test_a_patch_that_is_overtaken_every_time_gets_409_and_undoes_nothing(api, cloud, overtake):
    url, others = api.create(NAMED), [f"theirs-{n}" for n in range(sources.MOST_PATCH_TRIES)]
    overtake(url, others)
    assert api.refused("PATCH", url, {"parameters": {"a": "mine"}})[0] == 409
    api.settle()
    assert names(api, url, cloud) == {"a": "old", "b": others[-1]}


@pytest.mark.parametrize(
    ("method", "route", "body"),
    [
        ("PUT", "", {"template": NAMED}),
        ("PATCH", "", {}),
        ("POST", "/repairs", {"name": "retry", "reason": "x"}),
    ],
)
def test_an_update_during_a_delete_gets_409(api, cloud, method, route, body):
    url = api.create(NAMED)
    assert api.send("DELETE", url).status_code == 204

    status, _, message = api.refused(method, url + route, body)
    assert (status, "is being deleted" in message) == (409, True)
    api.settle()
    assert (api.status(url), cloud.ids("network")) == ("DELETE_COMPLETE", [])


def test_a_delete_that_begins_while_a_patch_is_validated_is_not_stopped(api, cloud, monkeypatch):
    url, validate = api.create(NAMED), sources.checked

    def validate_and_delete(stack, source):
        api.send("DELETE", url)
        return validate(stack, source)

    monkeypatch.setattr(sources, "checked", validate_and_delete)
    assert api.refused("PATCH", url, {})[0] == 409
    api.settle()
    assert (api.status(url), cloud.ids("network")) == ("DELETE_COMPLETE", [])


def test_a_cancelled_delete_can_be_updated_again(api, cloud):
    url, networks = api.create(NAMED), cloud.ids("network")
    api.send("DELETE", url)
    api.ok("POST", f"{url}/actions", {"cancel_without_rollback": None})
    api.ok("PATCH", url, {}, 202)
    assert (api.status(url), cloud.ids("network")) == ("UPDATE_COMPLETE", networks)
