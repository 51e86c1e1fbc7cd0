import pytest

from resources.registry import all_types
from stacks.models import Project, Stack
from tests.api.client import hot
from tests.processes.services import free_port

FLAVOR = {"type": "OS::Nova::Flavor", "properties": {"ram": 64, "vcpus": 1}}


@pytest.fixture(autouse=True)
def cloud_admin(project):
    Project.objects.update(sandbox_admin=True)


def test_types_are_filtered_by_name_and_status(api):
    def listed(query):
        return api.get(f"/resource_types?{query}")["resource_types"]

    assert listed("") == list(all_types())
    assert listed("name=^OS::Neutron::.*Port$") == ["OS::Neutron::Port"]
    assert "OS::Heat::SoftwareDeployments" in listed("support_status=DEPRECATED")
    assert listed("name=Heat::Value&with_description=true")[0]["description"]


def test_a_schema_comes_from_the_declaration(api):
    length = api.get("/resource_types/OS::Heat::RandomString")["properties"]["length"]
    assert (length["type"], length["default"], length["update_allowed"]) == ("integer", 32, False)
    assert length["constraints"] == [{"range": {"min": 1, "max": 512}}]
    assert 'Did you mean "OS::Heat::Value"' in api.refused("GET", "/resource_types/OS::Heat::Valeu")[2]


@pytest.mark.parametrize("form", ["hot", "cfn"])
def test_the_template_of_every_type_is_valid(api, form):
    for name in all_types():
        template = api.get(f"/resource_types/{name}/template?template_type={form}")
        answer = api.send("POST", "/validate", {"template": template})
        assert answer.status_code == 200, (name, answer.json()["error"]["message"])


def test_each_version_lists_its_functions(api):
    for row in api.get("/template_versions")["template_versions"]:
        assert api.get(f"/template_versions/{row['version']}/functions")["template_functions"]
    assert api.refused("GET", "/template_versions/none/functions")[0] == 404


def test_a_type_that_the_cloud_cannot_make_is_not_listed(api, monkeypatch):
    monkeypatch.setattr(all_types()["OS::Neutron::Trunk"], "extension", "absent")
    monkeypatch.setattr(all_types()["OS::Designate::Zone"], "service", "absent")

    hidden = all_types().keys() - api.get("/resource_types")["resource_types"]

    assert hidden == {"OS::Neutron::Trunk", "OS::Designate::Zone"}


def test_a_cloud_that_does_not_answer_hides_no_type(api, settings):
    settings.ANNEAL_SANDBOX_URL = f"http://127.0.0.1:{free_port()}"

    assert api.get("/resource_types")["resource_types"] == list(all_types())


@pytest.mark.parametrize(
    ("sandbox_admin", "service", "refusal"),
    [(False, "compute", (403, "Forbidden")), (True, "absent", (400, "ResourceTypeUnavailable"))],
)
def test_what_cannot_be_made_is_hidden_and_refused_before_anything_is_made(
    api, cloud, monkeypatch, sandbox_admin, service, refusal
):
    Project.objects.update(sandbox_admin=sandbox_admin)
    monkeypatch.setattr(all_types()["OS::Nova::Flavor"], "service", service)
    group = {"type": "OS::Heat::ResourceGroup", "properties": {"resource_def": FLAVOR}}
    body = {"stack_name": "web", "template": hot({"net": {"type": "OS::Neutron::Net"}, "sizes": group})}

    assert "OS::Nova::Flavor" not in api.get("/resource_types")["resource_types"]
    for path in ("/resource_types/OS::Nova::Flavor", "/resource_types/OS::Nova::Flavor/template"):
        assert api.refused("GET", path)[:2] == refusal
    for path in ("/validate", "/stacks/preview", "/stacks"):
        *said, message = api.refused("POST", path, body)
        assert (tuple(said), "resources.sizes" in message, "OS::Nova::Flavor" in message) == (refusal, True, True)
    assert (Stack.objects.count(), cloud.everything()) == (0, {})
    assert api.refused("PUT", api.create(), body)[:2] == refusal


def test_a_member_may_name_an_admins_thing_and_use_a_type_that_is_opened(api, settings):
    Project.objects.update(sandbox_admin=False)
    assert api.status(api.create(hot({"size": {"type": FLAVOR["type"], "external_id": "1"}}))) == "CREATE_COMPLETE"

    settings.ANNEAL_OPEN_TYPES = ["OS::Nova::*"]

    assert api.get("/resource_types?name=Nova::Flavor")["resource_types"] == ["OS::Nova::Flavor"]
    api.ok("POST", "/validate", {"template": hot({"size": FLAVOR})})
