import time

from tests.resources.heat.guest import Guest

SERVERS = """
parameters: {count: {type: number, default: 3}, key: {type: string, default: a}, gone: {type: json, default: []}}
resources:
  group:
    type: OS::Heat::ResourceGroup
    update_policy: {rolling_update: {max_batch_size: 1, min_in_service: 3}}
    properties:
      count: {get_param: count}
      removal_policies: [resource_list: {get_param: gone}]
      resource_def:
        type: OS::Nova::Server
        properties:
          name: web-%index%
          image: cirros
          flavor: m1.tiny
          user_data: {get_param: key}
          networks: [allocate_network: none]
outputs:
  refs: {value: {get_attr: [group, refs]}}
  names: {value: {get_attr: [group, name]}}
"""
SCALING = """
parameters: {word: {type: string, default: one}, fail: {type: boolean, default: false}}
resources:
  group:
    type: OS::Heat::AutoScalingGroup
    properties:
      min_size: 1
      max_size: 4
      desired_capacity: 2
      rolling_updates: {min_in_service: 2}
      resource:
        type: OS::Heat::TestResource
        properties: {value: {get_param: word}, fail: {get_param: fail}, update_replace: true}
  up:
    type: OS::Heat::ScalingPolicy
    properties:
      {auto_scaling_group_id: {get_resource: group}, adjustment_type: change_in_capacity, scaling_adjustment: 1}
  down:
    type: OS::Heat::ScalingPolicy
    properties:
      auto_scaling_group_id: {get_resource: group}
      adjustment_type: exact_capacity
      scaling_adjustment: 0
      cooldown: 600
  size: {type: OS::Heat::Value, properties: {value: {get_attr: [group, current_size]}}}
outputs:
  up: {value: {get_attr: [up, alarm_url]}}
  size: {value: {get_attr: [size, value]}}
  words: {value: {get_attr: [group, outputs_list, output]}}
"""
INSTANCES = """
parameters: {flavor: {type: string, default: m1.tiny}, subnet: {type: string}}
resources:
  launch:
    type: AWS::AutoScaling::LaunchConfiguration
    metadata: {role: web}
    properties: {ImageId: cirros, InstanceType: {get_param: flavor}}
  group:
    type: AWS::AutoScaling::AutoScalingGroup
    update_policy: {AutoScalingRollingUpdate: {MaxBatchSize: 1}}
    properties:
      AvailabilityZones: []
      LaunchConfigurationName: {get_resource: launch}
      MinSize: 2
      MaxSize: 3
      VPCZoneIdentifier: [get_param: subnet]
  up:
    type: AWS::AutoScaling::ScalingPolicy
    properties: {AutoScalingGroupName: {get_resource: group}, AdjustmentType: ChangeInCapacity, ScalingAdjustment: 1}
outputs: {addresses: {value: {get_attr: [group, InstanceList]}}}
"""


def members(stack):
    return {path: id for path, id in stack.ids().items() if path.startswith("group/")}


def test_a_roll_replaces_every_server_and_never_has_fewer_than_promised(stack, cloud):
    stack.create(SERVERS)
    before = cloud.ids("server")
    cloud.clear_calls()

    assert stack.update(SERVERS, parameters={"key": "b"}) == "UPDATE_COMPLETE"

    calls = [call.split()[0] for call in cloud.writes()]
    assert calls == ["POST", "POST", "DELETE", "POST", "DELETE", "POST", "DELETE", "DELETE"]
    assert sorted(stack.outputs()["refs"]) == cloud.ids("server")
    assert not set(before) & set(cloud.ids("server"))
    assert stack.outputs()["names"] == ["web-0", "web-1", "web-2"]


def test_a_removal_policy_removes_that_server_and_no_other(stack, cloud):
    stack.create(SERVERS)
    first, second, third = stack.outputs()["refs"]

    stack.update(SERVERS, parameters={"count": 2, "gone": [second]})
    assert cloud.ids("server") == sorted([first, third])

    stack.update(SERVERS, parameters={"count": 3})
    assert stack.outputs()["names"] == ["web-0", "web-2", "web-3"]


def test_batches_of_nested_templates_pause_only_when_they_change_something(stack):
    template = """
    resources:
      group:
        type: OS::Heat::ResourceGroup
        update_policy: {rolling_update: {pause_time: 600}}
        properties: {count: 2, resource_def: {type: member.yaml}}
    """
    member = "resources: {it: {type: OS::Heat::Value, properties: {value: %s}}}"
    stack.create(template, files={"member.yaml": member % "one"})
    assert stack.update(template, files={"member.yaml": member % "one" + " # a remark"}) == "UPDATE_COMPLETE"

    stack.update(template, files={"member.yaml": member % "two"}, wait=False)

    assert stack.work() == "UPDATE_IN_PROGRESS"
    assert [stack[f"group/{n}/it"].attributes["value"] for n in "01"] == ["two", "one"]
    assert stack.row.due_at > time.time() + 500


def test_scaling_reaches_what_uses_the_group_and_survives_an_update(stack, client):
    stack.create(SCALING)

    assert Guest(client).send(stack.outputs()["up"], {"current": "alarm"}) == 200
    stack.finish()
    assert stack.outputs()["size"] == 3

    assert stack.update(SCALING, parameters={"word": "two"}) == "UPDATE_COMPLETE"
    assert stack.outputs()["words"] == ["two"] * 3


def test_a_request_during_the_cooldown_is_ignored(stack):
    stack.create(SCALING)
    for policy in ("down", "up"):
        stack.signal(policy)
        stack.finish()
    assert len(members(stack)) == 1
    assert stack.row.events.filter(reason__contains="cooldown").exists()


def test_going_back_from_a_failed_roll_keeps_the_original_members(stack):
    stack.create(SCALING)
    before = members(stack)

    assert stack.update(SCALING, parameters={"word": "two", "fail": True}) == "UPDATE_FAILED"
    assert stack.roll_back() == "ROLLBACK_COMPLETE"

    assert members(stack) == before
    assert stack.outputs()["words"] == ["one", "one"]


def test_a_preview_of_a_roll_changes_nothing(stack):
    stack.create(SCALING)
    before = stack.records()
    stack.preview(SCALING, parameters={"word": "two"})
    assert stack.records() == before


def test_an_aws_group_scales_and_follows_its_launch_configuration(stack, cloud):
    cloud.add_network("10.9.0.0/24")
    parameters = {"subnet": cloud.ids("subnet")[0]}
    assert stack.create(INSTANCES, parameters=parameters) == "CREATE_COMPLETE"
    stack.signal("up")
    stack.finish()

    assert stack.update(INSTANCES, parameters=parameters | {"flavor": "m1.small"}) == "UPDATE_COMPLETE"

    [small] = (flavor["id"] for flavor in cloud.find("flavor") if flavor["name"] == "m1.small")
    assert [server["flavor"]["id"] for server in cloud.find("server")] == [small] * 3
    assert [address[:7] for address in stack.outputs()["addresses"].split(",")] == ["10.9.0."] * 3
    assert [stack[path].metadata for path in members(stack)] == [{"role": "web"}] * 3
    assert stack.delete() == "DELETE_COMPLETE"
    assert cloud.ids("server") == []


def test_a_chain_stops_at_the_link_that_fails(stack):
    template = """
    resources:
      group:
        type: OS::Heat::ResourceChain
        properties:
          resources: [OS::Heat::None, OS::Heat::TestResource, OS::Heat::None]
          resource_properties: {fail: true}
    """
    assert stack.create(template) == "CREATE_FAILED"
    assert list(members(stack)) == ["group/0"]


def test_a_member_that_is_to_be_retained_outlives_its_group(stack, cloud):
    stack.create("""
    resources:
      group:
        type: OS::Heat::AutoScalingGroup
        properties: {min_size: 1, max_size: 1, resource: {type: OS::Neutron::Net, deletion_policy: Retain}}
    """)
    networks = list(members(stack).values())
    assert stack.delete() == "DELETE_COMPLETE"
    assert cloud.ids("network") == networks
