"""What `get_resource` gives, and what a launch configuration passes to a template."""

from stacks.models import StoredRecord
from stacks.operations.stacks import handover
from stacks.operations.stacks.adoption import adopt_stack
from stacks.operations.stacks.changes import DEFAULTS
from tests.fixtures.stack import source

MAIN = """
parameters: {zone: {type: string, default: nova}, size: {type: number, default: 1}}
resources:
  inner: {type: inner.yaml}
  pause: {type: OS::Heat::Delay}
  launch: {type: AWS::AutoScaling::LaunchConfiguration, properties: {ImageId: cirros, InstanceType: m1.tiny}}
  group:
    type: OS::Heat::InstanceGroup
    properties:
      LaunchConfigurationName: {get_resource: launch}
      Size: {get_param: size}
      AvailabilityZones: [get_param: zone]
  user:
    type: OS::Neutron::Net
    properties: {name: {list_join: [" ", [get_resource: inner, get_resource: launch, get_resource: pause]]}}
"""
INSTANCE = """
parameters: {ImageId: {type: string}, InstanceType: {type: string}, Tags: {type: comma_delimited_list}%s}
resources: {net: {type: OS::Neutron::Net, properties: {name: {get_param: ImageId}}}}
"""


def inputs(more=""):
    files = {"inner.yaml": "resources: {}", "instance.yaml": INSTANCE % more}
    return {"files": files, "registry": {"AWS::EC2::Instance": "instance.yaml"}}


def names(cloud):
    return {net: cloud.get("network", net)["name"] for net in cloud.ids("network")}


def members(stack):
    return [record.values for record in stack.records() if record.template == "instance.yaml"]


def create_as_an_earlier_release(stack, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("stacks.engine.evaluate.place.with_reference", lambda record, _: record)
        earlier.setattr("resources.heat.groups.instance_group._passes_names", lambda group: False, raising=False)
        stack.create(MAIN, **inputs())


def test_references_are_heats_and_a_template_gets_the_launch_configuration_as_written(stack, cloud):
    assert stack.create(MAIN, **inputs()) == "CREATE_COMPLETE"
    arn = f"arn:openstack:heat::{cloud.tenant}:stacks/{stack['inner'].name}/{stack['inner'].physical_id}"
    assert sorted(names(cloud).values()) == [f"{arn} web-launch-{stack['launch'].id[-12:]} pause", "cirros"]

    assert stack.update(MAIN, parameters={"zone": "east", "size": 2}, **inputs()) == "UPDATE_COMPLETE"
    assert [member["InstanceType"] for member in members(stack)] == ["m1.tiny"] * 2

    stack.update(MAIN, parameters={"zone": "east"}, **inputs(", AvailabilityZone: {type: string}"))
    assert [member["AvailabilityZone"] for member in members(stack)] == ["east"]


def test_what_an_earlier_release_made_keeps_its_references_through_an_update_and_an_adoption(stack, cloud, monkeypatch):
    create_as_an_earlier_release(stack, monkeypatch)
    before = names(cloud)
    assert set(before.values()) == {" ".join(stack[name].id for name in ("inner", "launch", "pause")), cloud.cirros}
    assert not any("reference" in row.body for row in StoredRecord.objects.all())
    cloud.clear_calls()

    assert stack.update(MAIN, converge=True, **inputs()) == "UPDATE_COMPLETE"
    export = handover.abandon(stack.actor, stack.row)
    stack.id = adopt_stack(stack.actor, "web", export, source(MAIN), DEFAULTS).id
    assert stack.finish() == "ADOPT_COMPLETE"
    assert stack.update(MAIN, converge=True, **inputs()) == "UPDATE_COMPLETE"

    assert (cloud.writes(), names(cloud)) == ([], before)


def test_a_nested_stack_by_url_is_referred_to_by_its_arn(stack, cloud):
    template = """
    resources: {inner: {type: AWS::CloudFormation::Stack, properties: {TemplateURL: inner.yaml}}}
    outputs: {inner: {value: {get_resource: inner}}}
    """
    stack.create(template, **inputs())
    inner = stack["inner"]
    assert stack.outputs() == {"inner": f"arn:openstack:heat::{cloud.tenant}:stacks/{inner.name}/{inner.physical_id}"}


def test_members_get_the_launch_configuration_when_it_their_type_and_their_group_all_change(stack):
    stack.create(MAIN, files=inputs()["files"])
    larger = MAIN.replace("m1.tiny", "m1.small")
    scaling = larger.replace("OS::Heat::InstanceGroup", "AWS::AutoScaling::AutoScalingGroup")
    scaling = scaling.replace("Size: {get_param: size}", "MinSize: 2\n      MaxSize: 2").replace("small", "tiny")

    for template, flavors in ((larger, ["m1.small"]), (scaling, ["m1.tiny"] * 2)):
        assert stack.update(template, parameters={"zone": "east"}, **inputs()) == "UPDATE_COMPLETE"
        assert [(member["ImageId"], member["InstanceType"]) for member in members(stack)] == [
            ("cirros", flavor) for flavor in flavors
        ]


def test_an_earlier_releases_group_goes_on_passing_ids_when_its_launch_configuration_is_replaced(
    stack, cloud, monkeypatch
):
    create_as_an_earlier_release(stack, monkeypatch)
    [net] = (net for net, name in names(cloud).items() if name == cloud.cirros)

    assert stack.update(MAIN.replace("m1.tiny", "m1.small"), parameters={"size": 2}, **inputs()) == "UPDATE_COMPLETE"

    assert names(cloud)[net] == cloud.cirros
    assert [member["ImageId"] for member in members(stack)] == [cloud.cirros] * 2


def test_old_and_new_members_of_one_group_are_removed_by_id_or_by_arn(stack, monkeypatch):
    template = """
parameters: {count: {type: number}, out: {type: json, default: []}}
resources:
  group:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: count}
      resource_def: {type: inner.yaml}
      removal_policies: [resource_list: {get_param: out}]
outputs: {refs: {value: {get_attr: [group, refs_map]}}}
"""
    with monkeypatch.context() as earlier:
        earlier.setattr("stacks.engine.evaluate.place.with_reference", lambda record, _: record)
        stack.create(template, parameters={"count": 2}, **inputs())
    stack.update(template, parameters={"count": 5}, **inputs())
    refs = stack.outputs()["refs"]

    out = [refs["0"], refs["2"], refs["3"].rpartition("/")[2]]
    assert stack.update(template, parameters={"count": 2, "out": out}, **inputs()) == "UPDATE_COMPLETE"

    assert stack.outputs()["refs"] == {"1": refs["1"], "4": refs["4"]}
