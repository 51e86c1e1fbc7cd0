import pytest

from resources.registry import all_types
from tests.processes.services import free_port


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
