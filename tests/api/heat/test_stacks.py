import json

import pytest

from resources.values import MASK
from stacks.models import Stack
from tests.api.client import VALUE, hot, link

ECHO = hot(
    {"echo": {"type": "OS::Heat::Value", "properties": {"value": [{"get_param": "a"}, {"get_param": "b"}]}}},
    parameters={"a": {"type": "string", "default": "A"}, "b": {"type": "string", "default": "B"}},
    outputs={"both": {"value": {"get_attr": ["echo", "value"]}}},
)
CHILD = hot(
    {"leaf": VALUE}, parameters={"word": {"type": "string"}}, outputs={"said": {"value": {"get_param": "word"}}}
)
NESTED = {
    "template": hot({"inner": {"type": "child.yaml", "properties": {"word": "hi"}}}),
    "files": {"child.yaml": json.dumps(CHILD)},
}
WAITING = hot({"slow": {"type": "OS::Heat::TestResource", "properties": {"action_wait_secs": {"create": 600}}}})


def test_a_stack_lives_and_still_shows_by_id_once_deleted(api):
    url = api.create(ECHO, parameters={"a": "1"}, timeout_mins=5, tags="x,y")
    shown = api.get(url)["stack"]
    assert (shown["stack_status"], shown["timeout_mins"], shown["tags"]) == ("CREATE_COMPLETE", 5, ["x", "y"])
    assert (shown["parameters"]["a"], shown["parameters"]["OS::stack_name"]) == ("1", "web")
    assert api.get(f"{url}/template") == ECHO

    api.ok("PUT", url, {"template": ECHO, "parameters": {"b": "2"}}, 202)
    assert api.outputs(url) == {"both": ["A", "2"]}
    assert api.get(url)["stack"]["tags"] == []

    api.ok("DELETE", url, status=204)
    shown = api.get(url)["stack"]
    assert shown["stack_status"] == "DELETE_COMPLETE" and shown["deletion_time"]
    assert api.send("GET", f"/stacks/{shown['id']}")["Location"] == url
    assert api.refused("GET", "/stacks/web")[:2] == (404, "EntityNotFound")
    assert api.refused("DELETE", url)[0] == 404


def test_names_ids_and_arns_redirect_with_their_query(api):
    url = api.create()
    stack_id = url.rpartition("/")[2]
    for name in ("web", stack_id, f"arn:openstack:heat::{api.project.id}:stacks/web/{stack_id}"):
        assert api.send("DELETE", f"/stacks/{name}")["Location"] == url
    assert api.send("GET", "/stacks/web/events?limit=1")["Location"] == f"{url}/events?limit=1"
    assert api.refused("GET", f"/stacks/misnamed/{stack_id}")[0] == 404


def test_refusals_have_heats_types(api):
    url = api.create()
    assert api.refused("POST", "/stacks", {"stack_name": "web", "template": hot()})[:2] == (409, "StackExists")
    assert api.refused("POST", "/stacks", {"stack_name": "other"})[::2] == (400, "The request has no template.")
    assert api.refused("POST", f"{url}/actions", {"cancel_update": None})[:2] == (400, "NotSupported")
    assert 'Did you mean "check"' in api.refused("POST", f"{url}/actions", {"chek": None})[2]
    api.send("PUT", url, {"template": WAITING})
    assert api.refused("POST", f"{url}/actions", {"check": None})[:2] == (409, "ActionInProgress")


def test_an_invalid_template_gives_its_problems_and_makes_no_stack(api):
    text = "heat_template_version: rocky\nresources:\n  one:\n    type: OS::Heat::Valeu\n"
    error = api.send("POST", "/stacks", {"stack_name": "web", "template": text}).json()["error"]
    assert error["type"] == "StackValidationFailed"
    assert [(p["line"], p["suggestion"]) for p in error["problems"]] == [(4, 'Did you mean "OS::Heat::Value"?')]
    assert not Stack.objects.exists()


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ({}, ["1", "2"]),
        ({"parameters": {"b": "3"}}, ["1", "3"]),
        ({"environment": {"parameters": {"a": "4"}}}, ["4", "2"]),
        ({"environment_files": ["more.yaml"], "files": {"more.yaml": "parameters: {a: '5'}"}}, ["5", "2"]),
        ({"clear_parameters": ["a", "b"]}, ["A", "B"]),
        ({"template": ECHO | {"description": "new"}}, ["1", "2"]),
    ],
)
def test_a_patch_keeps_what_it_leaves_out(api, patch, expected):
    environment = {"environment_files": ["env.yaml"], "files": {"env.yaml": "parameters: {b: '2'}"}}
    url = api.create(ECHO, parameters={"a": "1"}, tags=["kept"], **environment)
    api.ok("PATCH", url, patch, 202)
    assert api.outputs(url) == {"both": expected}
    assert api.get(url)["stack"]["tags"] == ["kept"]


def test_a_patch_drops_the_values_of_parameters_that_are_gone(api):
    url = api.create(ECHO, parameters={"a": "1"})
    api.ok("PATCH", url, {"template": hot()}, 202)
    assert api.status(url) == "UPDATE_COMPLETE"


def test_a_nested_stack_is_addressed_by_its_own_id_and_changed_through_its_root(api):
    url = api.create(**NESTED)
    inner = api.resources(url)["inner"]
    nested = link(inner, "nested")

    shown = api.get(nested)["stack"]
    assert (shown["id"], shown["parent"]) == (inner["physical_resource_id"], url.rpartition("/")[2])
    assert (shown["stack_status"], shown["parameters"]["word"]) == ("CREATE_COMPLETE", "hi")
    assert api.outputs(nested) == {"said": "hi"}
    assert api.send("GET", f"/stacks/{shown['id']}")["Location"] == nested
    assert api.get(f"{nested}/template") == CHILD
    assert api.get(f"{nested}/environment")["parameters"] == {"word": "hi"}
    assert api.resources(nested)["leaf"]["parent_resource"] == "inner"
    assert api.refused("DELETE", nested)[:2] == (400, "NotSupported")


def test_a_hidden_value_shows_only_in_a_declared_output_and_not_to_a_viewer(api, viewer):
    word = 'hun"ter2'
    template = hot(
        {
            "one": {
                "type": "OS::Heat::Value",
                "properties": {"value": {"get_param": "p"}},
                "metadata": {"get_param": "m"},
            }
        },
        parameters={
            "p": {"type": "string", "hidden": True},
            "m": {"type": "json", "hidden": True, "default": {"k": word}},
        },
        outputs={"told": {"value": {"get_param": "p"}}},
    )
    url = api.create(template, environment_files=["e"], files={"e": json.dumps({"parameters": {"p": word}})})

    assert api.outputs(url) == {"told": word}
    assert viewer.outputs(url) == {"told": MASK}
    views = ["?resolve_outputs=false", "/template", "/environment", "/files", "/events"]
    views += ["/resources?with_detail=true", "/resources/one", "/resources/one/metadata"]
    assert [view for view in views if "ter2" in json.dumps(api.get(url + view))] == []


def test_actions_run_and_a_cancel_rolls_back(api):
    url = api.create(hot({"one": VALUE}))
    for action in ("suspend", "resume", "check"):
        api.ok("POST", f"{url}/actions", {action: None})
        assert api.status(url) == f"{action.upper()}_COMPLETE"
    api.send("PUT", url, {"template": WAITING})
    api.ok("POST", f"{url}/actions", {"cancel_update": None})
    assert (api.status(url), list(api.resources(url))) == ("ROLLBACK_COMPLETE", ["one"])


def test_a_snapshot_is_taken_restored_and_deleted(api):
    url = api.create(ECHO)
    snapshot = f"{url}/snapshots/{api.ok('POST', f'{url}/snapshots', {'name': 'before'})['id']}"
    assert [(row["name"], row["status"]) for row in api.get(f"{url}/snapshots")["snapshots"]] == [
        ("before", "COMPLETE")
    ]

    api.ok("PATCH", url, {"parameters": {"a": "later"}}, 202)
    api.ok("POST", f"{snapshot}/restore", status=202)
    assert (api.status(url), api.outputs(url)) == ("RESTORE_COMPLETE", {"both": ["A", "B"]})

    api.ok("DELETE", snapshot, status=204)
    assert api.refused("GET", snapshot)[0] == 404


def test_a_create_preview_nests_its_resources_and_makes_nothing(api):
    shown = api.ok("POST", "/stacks/preview", {"stack_name": "web", **NESTED})["stack"]
    [[leaf]] = shown["resources"]
    assert (shown["id"], leaf["stack_name"], leaf["properties"]["value"]) == ("None", "web-inner", "x")
    assert not Stack.objects.exists()


def test_an_update_preview_shows_a_change_inside_as_an_update_of_its_container(api):
    url = api.create(**NESTED)
    body = {"files": {"child.yaml": json.dumps(CHILD | {"resources": {"other": {"type": "OS::Heat::None"}}})}}

    def changes(query):
        groups = api.ok("PATCH", f"{url}/preview?{query}", body)["resource_changes"]
        return {name: [row["resource_name"] for row in rows] for name, rows in groups.items() if rows}

    assert changes("") == {"updated": ["inner"]}
    assert changes("show_nested=true") == {"updated": ["inner"], "added": ["other"], "deleted": ["leaf"]}
    assert api.status(url) == "CREATE_COMPLETE"


def test_parameters_are_shown_as_their_types_say(api):
    declared = {
        "words": {"type": "comma_delimited_list", "default": "a,b"},
        "data": {"type": "json", "default": ["a", "b"]},
        "switch": {"type": "boolean", "default": True, "hidden": True},
    }
    shown = api.get(api.create(hot(parameters=declared)))["stack"]["parameters"]
    assert [shown[name] for name in declared] == ["a,b", '["a", "b"]', MASK]


def test_a_viewer_gets_no_file_in_which_masking_would_miss_a_secret(api, viewer):
    template = hot(
        parameters={
            "key": {"type": "string", "hidden": True},
            "pin": {"type": "string", "hidden": True, "default": "x7"},
        }
    )
    url = api.create(
        template, environment_files=["e"], files={"e": "parameters:\n  key: |\n    first-line\n    second-line\n"}
    )
    for view in ("/files", "/revisions/1", "/template", "/environment"):
        text = viewer.send("GET", url + view).content.decode()
        assert "first-line" not in text and "x7" not in text, view
