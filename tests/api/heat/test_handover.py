import json

import pytest

from stacks.models import Leftover, Project
from tests.api.client import Api, hot, member

LAN = hot(
    {
        "net": {"type": "OS::Neutron::Net", "properties": {"name": "lan"}},
        "subnet": {
            "type": "OS::Neutron::Subnet",
            "properties": {"network": {"get_resource": "net"}, "cidr": "10.0.0.0/24"},
        },
    }
)
POOL = {"min_size": 2, "max_size": 3, "resource": {"type": "OS::Heat::RandomString"}}
WHOLE = {
    "template": hot(
        {
            "lan": {"type": "lan.yaml"},
            "word": {"type": "OS::Heat::RandomString"},
            "said": {
                "type": "OS::Heat::Value",
                "properties": {"value": [{"get_attr": ["word", "value"]}, {"get_param": "p"}]},
            },
            "pool": {"type": "OS::Heat::AutoScalingGroup", "properties": POOL},
            "handle": {"type": "OS::Heat::WaitConditionHandle"},
        },
        parameters={"p": {"type": "string", "hidden": True}},
        outputs={
            "said": {"value": {"get_attr": ["said", "value"]}},
            "curl": {"value": {"get_attr": ["handle", "curl_cli"]}},
        },
    ),
    "files": {"lan.yaml": json.dumps(LAN)},
    "parameters": {"p": "hunter2"},
}


def ids(api, url):
    return {name: row["physical_resource_id"] for name, row in api.resources(url, "nested_depth=3").items()}


def adopt(api, export, name="again"):
    body = {"stack_name": name, "adopt_stack_data": json.dumps(export)}
    return api.ok("POST", "/stacks", body, 201)["stack"]["links"][0]["href"]


def by_heat(**resources):
    """An export as Heat writes it, of resources given as (type, id, data)."""
    template = hot({name: {"type": kind} for name, (kind, _, _) in resources.items()})
    rows = {
        name: {"type": kind, "resource_id": id_, "resource_data": data} for name, (kind, id_, data) in resources.items()
    }
    return {"template": template, "resources": rows}


def test_only_the_secret_part_of_an_adopted_attribute_is_secret(api):
    net = {"type": "OS::Neutron::Net", "properties": {"name": {"get_param": "p"}}}
    template = hot({"net": net}, parameters={"p": {"type": "string", "hidden": True}})
    export = api.ok("DELETE", f"{api.create(template, parameters={'p': 'hunter2'})}/abandon")

    shown = api.get(f"{adopt(api, export)}/resources/net?with_attr=show")["resource"]["attributes"]["show"]

    assert (shown["name"], shown["status"]) == ("******", "ACTIVE")


def test_an_abandoned_stack_is_adopted_whole_and_the_cloud_is_not_touched(api, cloud):
    url = api.create(**WHOLE)
    before, outputs = ids(api, url), api.outputs(url)
    cloud.clear_calls()

    export = api.ok("DELETE", f"{url}/abandon")
    assert api.status(url) == "DELETE_COMPLETE"
    again = adopt(api, export)

    assert (api.status(again), ids(api, again), api.outputs(again)) == ("ADOPT_COMPLETE", before, outputs)
    assert outputs["said"][0] not in json.dumps(api.resources(again, "with_detail=true"))
    api.ok("PUT", again, WHOLE, 202)
    assert (api.status(again), ids(api, again), cloud.writes()) == ("UPDATE_COMPLETE", before, [])

    api.ok("DELETE", again, status=204)
    assert cloud.get("network", before["net"]) is None


def test_what_a_stack_still_owns_is_not_adopted(api):
    export = api.get(f"{api.create(**WHOLE)}/export")
    status, _, message = api.refused("POST", "/stacks", {"stack_name": "again", "adopt_stack_data": export})
    assert status == 409 and "of stack web" in message
    assert [row["stack_name"] for row in api.get("/stacks")["stacks"]] == ["web"]


def test_an_export_gives_another_project_no_hold_on_the_records(api):
    url = api.create(hot({"word": {"type": "OS::Heat::RandomString"}}))
    other = Project.objects.create(name="other")
    adopt(Api(member(other), other, api.settle), api.get(f"{url}/export"))
    assert api.resources(url)["word"]["resource_status"] == "CREATE_COMPLETE"


def test_heats_export_is_adopted_with_its_generated_secrets(api, cloud):
    network = cloud.add_network()
    export = by_heat(net=("OS::Neutron::Net", network, {}), word=("OS::Heat::RandomString", "w", {"value": "kept"}))
    export["template"]["outputs"] = {"word": {"value": {"get_attr": ["word", "value"]}}}
    url = adopt(api, export)
    assert (ids(api, url), api.outputs(url)) == ({"net": network, "word": "w"}, {"word": "kept"})


def test_a_scaling_group_of_heats_keeps_its_members_and_its_size(api):
    members = by_heat(**{name: ("OS::Heat::RandomString", name, {"value": name}) for name in ("xq", "ab", "mm")})
    template = hot({"pool": {"type": "OS::Heat::AutoScalingGroup", "properties": POOL}})
    url = adopt(api, {"template": template, "resources": {"pool": members}})
    assert api.status(url) == "ADOPT_COMPLETE"
    api.ok("PATCH", url, {}, 202)
    assert [id_ for name, id_ in ids(api, url).items() if name != "pool"] == ["xq", "ab", "mm"]


def test_a_missing_thing_is_adopted_as_missing_and_the_next_update_makes_it(api, cloud):
    gone = "11111111-1111-4111-8111-111111111111"
    url = adopt(api, by_heat(net=("OS::Neutron::Net", gone, {})))
    assert "no longer exists" in api.resources(url)["net"]["resource_status_reason"]
    api.ok("PATCH", url, {}, 202)
    assert cloud.get("network", ids(api, url)["net"])


@pytest.mark.parametrize("resource", [("OS::Neutron::Net", None, {}), ("OS::Heat::RandomString", "w", {})])
def test_an_adoption_fails_rather_than_make_anything(api, cloud, resource):
    cloud.clear_calls()
    assert (api.status(adopt(api, by_heat(one=resource))), cloud.writes()) == ("ADOPT_FAILED", [])


@pytest.mark.parametrize(
    "damage",
    [{"template": None}, {"resources": {}}, {"resources": {"one": 1}}, {"files": [1]}, {"environment": {"x": 1}}]
    + [{"resources": {"one": entry}} for entry in ({"resource_id": [1]}, {"resource_data": {"anneal": "{}"}})],
)
def test_damaged_data_is_refused(api, damage):
    export = by_heat(one=("OS::Heat::None", "n", {})) | damage
    assert api.refused("POST", "/stacks", {"stack_name": "again", "adopt_stack_data": export})[0] == 400


def test_abandoning_lists_what_was_still_to_be_cleaned_up(api, cloud):
    url = api.create(LAN)
    before = ids(api, url)
    cloud.add_stray_port(before["net"])
    api.ok("PUT", url, {"template": hot({"net": LAN["resources"]["net"]})}, 202)

    assert list(api.ok("DELETE", f"{url}/abandon")["resources"]) == ["net"]
    assert [row.physical_id for row in Leftover.objects.all()] == [before["subnet"]]


def test_an_export_cannot_take_another_stacks_thing_by_misnaming_its_type(api, cloud):
    network = ids(api, api.create(LAN))["net"]
    export = by_heat(net=("OS::Neutron::Net", network, {}))
    export["resources"]["net"]["type"] = "OS::Heat::None"
    thief = adopt(api, export)
    assert api.status(thief) == "ADOPT_FAILED"
    api.ok("DELETE", thief, status=204)
    assert cloud.ids("network") == [network]


def test_what_a_queued_adoption_names_is_not_adopted_again(project, cloud):
    hasty = Api(member(project), project)
    export = by_heat(net=("OS::Neutron::Net", cloud.add_network(), {}))
    adopt(hasty, export, "first")
    assert (
        hasty.send("POST", "/stacks", {"stack_name": "second", "adopt_stack_data": json.dumps(export)}).status_code
        == 409
    )
