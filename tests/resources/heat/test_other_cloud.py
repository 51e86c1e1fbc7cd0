"""An OS::Heat::Stack with a credential_secret_id. The live server, with a project of its own, plays the other cloud."""

import json
import ssl
import time
from urllib.parse import urlsplit

import pytest

from resources.contract import Failure
from resources.contract.orchestration import OtherCloud
from stacks.engine.runtime.clouds import cloud_of
from stacks.hot import Invalid
from stacks.models import Project, Stack
from stacks.operations.accounts.credentials import cloud_entry, make_secret
from stacks.operations.clouds.other_clouds import other_cloud
from tests.api.client import member
from tests.api.heat.test_fetching import forbidden  # noqa: F401 (a fixture)
from tests.resources.cloud.conftest import serve  # noqa: F401 (a fixture)
from tests.resources.cloud.test_identity import certificate
from tests.resources.on_any_cloud import stacks  # noqa: F401 (a fixture)

OUTER = """
parameters: {credential: {type: string, hidden: true}, word: {type: string, default: one}}
resources:
  secret: {type: OS::Barbican::Secret, properties: {payload: {get_param: credential}}}
  far:
    type: OS::Heat::Stack
    properties:
      context: {credential_secret_id: {get_resource: secret}}
      template: {get_file: far.yaml}
      parameters: {word: {get_param: word}}
outputs: {said: {value: {get_attr: [far, outputs, said]}}}
"""
FILES = {"far.yaml": "parameters: {word: {type: string}}\noutputs: {said: {value: {get_param: word}}}"}


@pytest.fixture
def credential_for(transactional_db, live_server, settings):
    settings.ANNEAL_URL, settings.ANNEAL_SLICE_SECONDS = live_server.url, 0.2
    settings.ANNEAL_ALLOWED_URL_HOSTS = [urlsplit(live_server.url).netloc]
    users = {}

    def make(name):
        project, _ = Project.objects.get_or_create(id=name, name=name)
        user = users[name] = users.get(name) or member(project, name=name)
        entry = cloud_entry(user, project, make_secret(user, project)[1])
        return json.dumps({"auth_type": entry.get("auth_type", "v3password"), "auth": entry["auth"]})

    return make


def ended(stack):
    deadline = time.time() + 60
    while stack.row.busy and time.time() < deadline:
        time.sleep(0.05)
    return stack.row.full_status


def test_its_stack_is_made_there_and_outlasts_a_lost_secret(stacks, credential_for, request, ungated_calls):  # noqa: F811
    stack, first, second = stacks(), credential_for("north"), credential_for("north")
    request.getfixturevalue("worker")

    def updated(credential, word):
        stack.update(OUTER, files=FILES, parameters={"credential": credential, "word": word}, wait=False)
        return ended(stack)

    stack.create(OUTER, files=FILES, parameters={"credential": first}, wait=False)
    assert (ended(stack), stack.outputs()) == ("CREATE_COMPLETE", {"said": "one"}), stack.reason
    far = Stack.objects.get(project_id="north")
    assert json.loads(first)["auth"]["password"] not in json.dumps([vars(stack["far"]), far.parameters], default=str)

    cloud_of(stack.row).call("key-manager", "DELETE", "/v1/secrets/" + stack["secret"].physical_id.rpartition("/")[2])
    ungated_calls.pop()
    stack.delete(wait=False)
    assert ended(stack) == "DELETE_FAILED" and "Barbican has no secret" in stack.reason

    assert updated(credential_for("south"), "two") == "UPDATE_FAILED"
    assert "do not see its stack" in stack.reason
    assert (updated(second, "two"), stack.outputs()) == ("UPDATE_COMPLETE", {"said": "two"}), stack.reason
    assert list(Stack.objects.live().exclude(id=stack.id)) == [far]

    stack.delete(wait=False)
    assert (ended(stack), Stack.objects.live().count()) == ("DELETE_COMPLETE", 0)


def test_neither_the_secret_nor_its_catalog_leads_to_another_host(credential_for, settings, forbidden):  # noqa: F811
    credential = credential_for("north")
    with pytest.raises(Failure, match="not in ANNEAL_ALLOWED_URL_HOSTS"):
        other_cloud(OtherCloud(credential.replace(settings.ANNEAL_URL, f"http://{forbidden.host}")), "RegionOne")

    settings.ANNEAL_URL = f"http://{forbidden.host}"  # which its catalog then names
    with pytest.raises(Failure, match="not in ANNEAL_ALLOWED_URL_HOSTS"):
        other_cloud(OtherCloud(credential), "RegionOne").call("orchestration", "GET", "/stacks")
    assert forbidden.asked == []


@pytest.mark.parametrize(
    ("payload", "said"),
    [
        ("hunter22", "must be JSON"),
        ('["hunter22"]', "must be JSON"),
        ('{"auth_type": "hunter22", "auth": {}}', "auth_type must be one of"),
        ('{"auth_type": "password", "auth": {"password": ["hunter22"]}}', "password must be text"),
        ('{"auth_type": "password", "auth": {"password": "hunter22"}}', "auth_url is missing"),
    ],
)
def test_a_bad_secret_is_explained_and_not_quoted(payload, said):
    with pytest.raises(Failure, match=said) as refused:
        other_cloud(OtherCloud(payload), "RegionOne")
    assert "hunter22" not in str(refused.value)


@pytest.mark.parametrize("setting", ["insecure: true", "ca_cert: text"])
def test_a_template_cannot_change_how_the_projects_own_credentials_are_sent(stack, setting):
    with pytest.raises(Invalid, match="needs a credential_secret_id"):
        template = OUTER.replace("credential_secret_id: {get_resource: secret}", setting)
        stack.create(template, files=FILES, parameters={"credential": "none"})


def test_its_certificate_is_checked_as_the_context_says(serve, tmp_path, settings):  # noqa: F811
    ours, theirs = certificate(tmp_path / "ours.pem"), certificate(tmp_path / "theirs.pem")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "ours.pem")
    stub = serve(tls)
    stub.catalog["orchestration"], settings.ANNEAL_ALLOWED_URL_HOSTS = "/heat", [urlsplit(stub.url).netloc]
    auth = {"auth_url": stub.url, "application_credential_id": "id", "application_credential_secret": "hunter22"}
    credential = json.dumps({"auth_type": "v3applicationcredential", "auth": auth})

    for ca_cert in ("", theirs):
        with pytest.raises(Failure, match="certificate is not trusted"):
            other_cloud(OtherCloud(credential, ca_cert), "One")
    assert not stub.sign_ins
    assert other_cloud(OtherCloud(credential, ours), "One").endpoint("orchestration") == f"{stub.url}/heat"
    with pytest.warns(match="Unverified HTTPS"):
        assert other_cloud(OtherCloud(credential, theirs, insecure=True), "Two").region == "Two"
