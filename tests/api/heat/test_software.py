from urllib.parse import urlsplit

import pytest

from resources.values import MASK
from stacks.models import Project
from tests.api.client import Api, hot, member

DEPLOYED = hot(
    {
        "server": {"type": "OS::Heat::DeployedServer"},
        "config": {"type": "OS::Heat::SoftwareConfig", "properties": {"config": "true"}},
        "deploy": {
            "type": "OS::Heat::SoftwareDeployment",
            "properties": {"config": {"get_resource": "config"}, "server": {"get_resource": "server"}},
        },
    },
    outputs={
        "said": {"value": {"get_attr": ["deploy", "deploy_stdout"]}},
        "agent": {"value": {"get_attr": ["server", "os_collect_config"]}},
    },
)


def signal_url(metadata):
    [config] = metadata["deployments"]
    return next(item["value"] for item in config["inputs"] if item["name"] == "deploy_signal_id")


@pytest.fixture
def waiting(api):
    url = api.create(DEPLOYED)
    assert api.status(url) == "CREATE_IN_PROGRESS"
    return url


@pytest.fixture
def signal(api, waiting):
    return urlsplit(signal_url(api.get(f"{waiting}/resources/server/metadata")["metadata"])).path


@pytest.mark.parametrize(("method", "content_type"), [("POST", "application/x-www-form-urlencoded"), ("PUT", "")])
def test_a_guest_signals_without_a_token(api, client, waiting, signal, method, content_type):
    answer = client.generic(method, signal, '{"deploy_stdout": "hi"}', content_type, headers={"X-Auth-Token": "dummy"})
    api.settle()
    assert (answer.status_code, api.status(waiting), api.outputs(waiting)["said"]) == (200, "CREATE_COMPLETE", "hi")


def test_a_bad_signal_changes_nothing(api, client, waiting, signal, settings):
    def status(path, body):
        return client.generic("POST", path, body).status_code

    assert status(signal[:-1], "{}") == 404
    assert client.get(signal.replace("/signal/", "/metadata/")).status_code == 404
    assert status(signal, "{") == status(signal, "[" * 500 + "]" * 500) == 400
    assert status(signal, " " * (2**20 + 1)) == 413
    settings.ANNEAL_MAX_SIGNAL_SIZE = 10
    assert status(signal, '{"status": "SUCCESS"}') == 413
    api.settle()
    assert api.status(waiting) == "CREATE_IN_PROGRESS"


def test_a_viewer_does_not_get_the_signal_address(viewer, waiting):
    assert signal_url(viewer.get(f"{waiting}/resources/server/metadata")["metadata"]) == MASK


def test_a_guest_polls_its_metadata(api, client, waiting, signal):
    client.generic("POST", signal, "")
    api.settle()
    path = urlsplit(api.outputs(waiting)["agent"]["request"]["metadata_url"]).path

    answer = client.get(path)

    assert signal_url(answer.json()).endswith(signal)
    assert client.head(path).status_code == 200
    assert client.get(path, headers={"If-None-Match": answer["ETag"]}).status_code == 304


def test_completing_a_deployment_through_the_api_wakes_its_stack(api, waiting):
    [deployment] = api.get("/software_deployments")["software_deployments"]
    body = {"status": "COMPLETE", "output_values": {"deploy_stdout": "put"}}
    api.ok("PUT", f"/software_deployments/{deployment['id']}", body)
    assert api.outputs(waiting)["said"] == "put"


def test_a_config_outlives_its_deployment_and_is_its_projects_alone(api):
    made = api.ok("POST", "/software_configs", {"name": "c", "group": "script", "inputs": [{"name": "a"}]})
    config_id = made["software_config"]["id"]
    config, body = f"/software_configs/{config_id}", {"config_id": config_id, "server_id": "s"}
    deployment = f"/software_deployments/{api.ok('POST', '/software_deployments', body)['software_deployment']['id']}"
    assert [row["group"] for row in api.get("/software_deployments/metadata/s")["metadata"]] == ["script"]

    other = Project.objects.create(name="other")
    stranger = Api(member(other), other)
    assert {stranger.send(m, path).status_code for m in ("GET", "DELETE") for path in (config, deployment)} == {404}
    assert stranger.refused("POST", "/software_deployments", body)[0] == 404
    assert stranger.get("/software_configs") == {"software_configs": []}

    assert api.refused("DELETE", config)[0] == 400
    api.ok("DELETE", deployment, status=204)
    api.ok("DELETE", config, status=204)
    assert api.get("/software_configs") == {"software_configs": []}


def test_a_viewer_does_not_get_values_that_were_sent_to_the_api(api, viewer):
    config = api.ok("POST", "/software_configs", {"name": "c", "options": {"key": "hunter2"}})["software_config"]["id"]
    api.ok("POST", "/software_deployments", {"config_id": config, "server_id": "s", "input_values": {"p": "hunter2"}})
    for path in (f"/software_configs/{config}", "/software_deployments"):
        assert ("hunter2" in str(api.get(path)), "hunter2" in str(viewer.get(path))) == (True, False)
