"""Small answers on which Heat's clients rely."""

import json

import pytest
from django.test import Client

from resources.values import MASK
from stacks.hot import Limits
from stacks.operations.stacks import handover
from tests.api.client import VALUE, hot, link
from tests.api.heat.test_handover import adopt
from tests.api.heat.test_outputs import attr, group, page_of

HANDLE = {"type": "OS::Heat::WaitConditionHandle"}
BELOW = ("", "/environment", "/template", "/files", "/revisions/1", "/events", "/resources?with_detail=true")


def trial(**properties):
    return hot({"gate": {"type": "OS::Heat::TestResource", "properties": properties}})


def last_event(api, url, name):
    event = api.get(f"{url}/resources/{name}/events?sort_dir=desc")["events"][0]
    return event["resource_status"], event["resource_status_reason"]


def test_the_root_is_the_version_document_unless_a_browser_asks(db):
    for accept in ({}, {"Accept": "*/*"}, {"Accept": "application/json"}):
        answer = Client().get("/", headers=accept)
        assert (answer.status_code, answer.json()["versions"][0]["id"]) == (300, "v1.0")
    assert Client().get("/", headers={"Accept": "text/html,*/*;q=0.8"}).status_code == 302


def test_a_rollback_brings_back_the_tags_and_the_timeout(api):
    def options():
        shown = api.get(url)["stack"]
        return shown["stack_status"], shown["tags"], shown["timeout_mins"]

    url = api.create(trial(value="a"), tags="old", timeout_mins=5)
    failing = {"template": trial(value="b", fail=True), "tags": "new", "timeout_mins": 9, "disable_rollback": False}
    api.ok("PUT", url, failing, 202)
    assert options() == ("ROLLBACK_COMPLETE", ["old"], 5)

    api.ok("PATCH", url, {"tags": "only"}, 202)
    assert options() == ("UPDATE_COMPLETE", ["only"], 5)
    assert [row["tags"] for row in api.get(f"{url}/revisions")["revisions"]] == [["only"], ["new"], ["old"]]
    assert "Timeout in minutes" in page_of(api, url, "compare")


def test_a_suspended_stack_takes_no_signal(api):
    url = api.create(hot({"handle": HANDLE}))
    api.ok("POST", f"{url}/actions", {"suspend": None})
    api.ok("POST", f"{url}/actions", {"check": None})
    assert api.refused("POST", f"{url}/resources/handle/signal", {})[:2] == (400, "NotSupported")
    assert api.get(f"{url}/resources/handle/metadata")["metadata"] == {}

    api.ok("PATCH", url, {}, 202)
    assert api.status(url) == "UPDATE_COMPLETE"
    api.ok("POST", f"{url}/actions", {"resume": None})
    api.ok("POST", f"{url}/resources/handle/signal", {})


def test_a_check_fails_the_resource_whose_create_failed(api):
    url = api.create(trial(fail=True))
    cause = api.resources(url)["gate"]["resource_status_reason"]
    for _ in range(2):
        api.ok("POST", f"{url}/actions", {"check": None})
        assert api.resources(url)["gate"]["resource_status"] == api.status(url) == "CHECK_FAILED"
        assert last_event(api, url, "gate")[1] == f"It has not been made. Its create failed: {cause}"

    api.ok("PUT", url, {"template": trial()}, 202)
    assert api.status(url) == "UPDATE_COMPLETE"


@pytest.mark.parametrize("action", ["update", "replace"])
def test_a_restricted_action_leaves_an_event_and_the_resource_as_it_was(api, action):
    url = api.create(trial(value="a"))
    environment = {"resource_registry": {"resources": {"gate": {"restricted_actions": action}}}}
    api.ok(
        "PUT", url, {"template": trial(value="b", update_replace=action == "replace"), "environment": environment}, 202
    )

    status, reason = last_event(api, url, "gate")
    assert status == api.status(url) == "UPDATE_FAILED" and reason.startswith(f"{action} is restricted")
    assert api.resources(url)["gate"]["resource_status"] == "CREATE_COMPLETE"


def test_an_export_has_each_nested_stacks_template_unless_it_could_not_be_adopted_then(api, monkeypatch):
    inner = hot({"leaf": VALUE}, parameters={"n": {"type": "string"}})
    members = group({"type": "inner.yaml", "properties": {"n": "%index%"}})
    url = api.create(hot({"all": members}), files={"inner.yaml": json.dumps(inner)})
    whole = api.get(f"{url}/export")
    nested = whole["resources"]["all"]
    assert nested["template"]["resources"]["1"] == {"type": "inner.yaml", "properties": {"n": "1"}}
    assert (nested["resources"]["1"]["template"], nested["resources"]["1"]["environment"]) == (
        inner,
        {"parameters": {"n": "1"}},
    )

    tight = Limits(total_size=len(json.dumps(whole)) - 200)
    monkeypatch.setattr(handover, "limits", lambda: tight)
    assert "template" not in api.ok("DELETE", f"{url}/abandon")["resources"]["all"]
    assert api.status(adopt(api, whole)) == "ADOPT_COMPLETE"


@pytest.mark.parametrize(
    "text", ['{"heat_template_version": "rocky", "resources": {"a": {"type": "OS::No"}}}', '{"a": NaN}', '{"a": [']
)
def test_json_on_one_line_has_no_line_number(api, text):
    for body in ({"template": text}, {"template": hot({"a": {"type": "a.yaml"}}), "files": {"a.yaml": text}}):
        problems = api.send("POST", "/validate", body).json()["error"]["problems"]
        assert {problem["line"] for problem in problems} == {0}


def test_the_keys_of_a_hidden_map_are_hidden_wherever_they_go(api, viewer, cloud):
    hidden = {"type": "json", "hidden": True}
    parameters = {"given": hidden, "in_file": hidden, "text": hidden, "own": hidden | {"default": {"k3y-own": "x"}}}
    merged = {"map_merge": [{"get_param": name} for name in parameters]}
    resources = {
        "disk": {"type": "OS::Cinder::Volume", "properties": {"size": 1, "metadata": merged}},
        "keys": {
            "type": "OS::Heat::Value",
            "properties": {"value": {"yaql": {"expression": "$.data", "data": merged}}},
        },
        "spelt": {"type": "OS::Heat::Value", "properties": {"value": {"get_param": ["given", "properties"]}}},
    }
    given = {"given": {"k3y-given": "x", "properties": "x", "type": "x"}, "text": '{"k3y-text": "x"}'}
    files = {"env.yaml": "parameters: {in_file: {k3y-file: x}}"}
    url = api.create(
        hot(resources, parameters=parameters), parameters=given, files=files, environment_files=["env.yaml"]
    )

    assert sum(key.startswith("k3y") for key in cloud.get("volume", *cloud.ids("volume"))["metadata"]) == 4
    shown = [api.get(url + below) for below in (*BELOW, "/resources/disk")] + [page_of(viewer, url, "template")]
    assert "k3y" not in json.dumps(shown)
    assert api.get(f"{url}/template")["resources"] == resources


def test_a_hidden_value_that_a_guest_sends_back_is_hidden(api):
    inner = hot({"word": {"type": "OS::Heat::RandomString"}}, outputs={"word": attr("word", "value")})
    deployment = {"type": "OS::Heat::SoftwareDeployment", "properties": {"server": "any"}}
    wait = {"type": "OS::Heat::WaitCondition", "properties": {"handle": {"get_resource": "handle"}, "timeout": 60}}
    parameters = {"password": {"type": "string", "hidden": True}, "pin": {"type": "number", "hidden": True}}
    resources = {
        "handle": HANDLE,
        "wait": wait,
        "run": deployment,
        "inner": {"type": "inner.yaml", "depends_on": "wait"},
    }
    url = api.create(
        hot(resources, parameters=parameters, outputs={"data": attr("wait", "data")}),
        parameters={"password": "hunter2", "pin": 86753091},
        files={"inner.yaml": json.dumps(inner)},
    )
    api.ok(
        "POST", f"{url}/resources/handle/signal", {"id": "hunter2", "reason": "set hunter2", "data": {"pin": 86753091}}
    )
    word = api.outputs(link(api.resources(url)["inner"], "nested"))["word"]
    api.ok("POST", f"{url}/resources/run/signal", {"deploy_stdout": f"made {word}", "deploy_stderr": "none"})

    shown = [api.get(url + below) for below in (*BELOW[1:], "/resources/handle/metadata", "/resources/wait")]
    shown.append(api.get("/software_deployments"))
    assert not [text for text in ("hunter2", "86753091", word) if text in json.dumps(shown)]
    attributes = api.get(f"{url}/resources/run")["resource"]["attributes"]
    assert (attributes["deploy_stdout"], attributes["deploy_stderr"]) == (MASK, "none")
    assert json.loads(api.outputs(url)["data"]) == {"hunter2": {"pin": 86753091}}


def test_a_preview_warns_of_a_step_that_would_fail(api):
    def disk(size):
        return hot({"disk": {"type": "OS::Cinder::Volume", "properties": {"size": size}}})

    [warning] = api.ok("PUT", f"{api.create(disk(2))}/preview", {"template": disk(1)})["plan"]["warnings"]
    assert warning.startswith("It would fail at disk: ")


def test_a_nested_templates_reference_leads_to_its_stack_and_to_what_is_in_it(api):
    template = hot({"inner": {"type": "inner.yaml"}}, outputs={"arn": {"value": {"get_resource": "inner"}}})
    url = api.create(template, files={"inner.yaml": json.dumps(hot({"a b": VALUE}))})
    arn, nested = api.outputs(url)["arn"], link(api.resources(url)["inner"], "nested")
    for rest in ("", "/resources", "/resources/a%20b"):
        assert api.send("GET", f"/stacks/{arn}{rest}")["Location"] == nested + rest


def test_a_key_that_is_made_from_a_hidden_maps_key_is_hidden_too(api):
    given = {"get_param": "users"}
    renamed = {"yaql": {"expression": "dict($.data.keys().select([$.toUpper(), 1]))", "data": given}}
    resources = {
        "renamed": {"type": "OS::Heat::Value", "properties": {"value": renamed}},
        "box": {"type": "OS::Swift::Container", "properties": {"X-Container-Meta": given}},
    }
    template = hot(resources, parameters={"users": {"type": "json", "hidden": True}})
    url = api.create(template, parameters={"users": {"Zebra": "hunter22"}})

    shown = [api.get(f"{url}/resources/{name}")["resource"]["attributes"] for name in resources]

    assert "zebra" not in str(shown).lower()
    assert shown[1]["x-container-object-count"] == "0"
