"""Servers and volumes handing things over, through the engine."""

import pytest

FIXED = """
parameters: {network: {type: string}, script: {type: string, default: old}}
resources:
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_param: network}, cidr: 10.43.0.0/24}}
  server:
    type: OS::Nova::Server
    properties:
      image: cirros
      flavor: m1.tiny
      user_data: {get_param: script}
      networks: [{%s, fixed_ip: 10.43.0.9}]
  data: {type: OS::Cinder::Volume, properties: {size: 1}}
  attachment:
    type: OS::Cinder::VolumeAttachment
    properties: {instance_uuid: {get_resource: server}, volume_id: {get_resource: data}, mountpoint: /dev/vdb}
outputs: {address: {value: {get_attr: [server, first_address]}}}
"""
ON_VOLUME = """
parameters: {script: {type: string, default: old}}
resources:
  root: {type: OS::Cinder::Volume, properties: {size: 1, image: cirros}}
  server:
    type: OS::Nova::Server
    properties:
      flavor: m1.tiny
      user_data: {get_param: script}
      block_device_mapping_v2: [{volume_id: {get_resource: root}, delete_on_termination: true}]
"""
KEYED = """
parameters: {save: {type: boolean, default: false}}
resources:
  key: {type: OS::Nova::KeyPair, properties: {name: door, save_private_key: {get_param: save}}}
outputs: {public: {value: {get_attr: [key, public_key]}}}
"""


@pytest.fixture(params=["network: {get_param: network}", "subnet: {get_resource: subnet}"], ids=["nova's port", "own"])
def fixed(request, stack, cloud):
    """Launches FIXED, and gives a function that updates it."""
    template, network = FIXED % request.param, cloud.add_network()
    assert stack.create(template, parameters={"network": network}) == "CREATE_COMPLETE"
    return lambda **parameters: stack.update(template, parameters={"network": network, **parameters})


def assert_equipped(stack, cloud):
    server = stack["server"].physical_id
    [port] = cloud.find("port", device_id=server)
    assert port["fixed_ips"][0]["ip_address"] == stack.outputs()["address"] == "10.43.0.9"
    assert [row["server_id"] for row in cloud.get("volume", stack["data"].physical_id)["attachments"]] == [server]


@pytest.mark.parametrize("mishap", ["new script", "error", "deleted"])
def test_a_replacement_takes_over_the_address_and_the_volume(stack, cloud, fixed, mishap):
    old = stack["server"].physical_id
    if mishap == "error":
        cloud.tamper("server", old, status="ERROR")
    elif mishap == "deleted":
        cloud.remove("server", old)
    stack.check()

    assert fixed(script="new" if mishap == "new script" else "old") == "UPDATE_COMPLETE", stack.reason

    assert cloud.ids("server") == [stack["server"].physical_id] != [old]
    assert_equipped(stack, cloud)
    assert stack.check() == "CHECK_COMPLETE"
    assert stack.delete() == "DELETE_COMPLETE"
    assert list(cloud.everything()) == ["network"]


def test_a_replacement_that_fails_to_build_gives_the_address_back(stack, cloud, fixed):
    old = stack["server"].physical_id
    cloud.fault("POST", "/servers", "error")

    assert fixed(script="new") == "UPDATE_FAILED"
    assert stack["server"].physical_id == old
    assert_equipped(stack, cloud)
    assert stack.roll_back() == "ROLLBACK_COMPLETE"

    assert cloud.ids("server") == [old]
    assert len(cloud.ids("port")) == 1
    assert_equipped(stack, cloud)


def test_an_update_that_changes_nothing_asks_the_cloud_nothing(cloud, fixed):
    cloud.clear_calls()

    assert fixed() == "UPDATE_COMPLETE"

    assert cloud.calls() == []


def test_a_replacement_boots_from_the_same_volume_although_it_was_to_go_with_its_server(stack, cloud):
    assert stack.create(ON_VOLUME) == "CREATE_COMPLETE"
    before = stack.ids()

    assert stack.update(ON_VOLUME, parameters={"script": "new"}) == "UPDATE_COMPLETE", stack.reason

    assert cloud.ids("server") == [stack["server"].physical_id] != [before["server"]]
    assert [row["server_id"] for row in cloud.get("volume", before["root"])["attachments"]] == cloud.ids("server")
    assert stack.delete() == "DELETE_COMPLETE"
    assert cloud.everything() == {}


def test_a_key_is_replaced_under_its_own_name(stack, cloud):
    assert stack.create(KEYED) == "CREATE_COMPLETE"
    old = stack.outputs()["public"]

    assert stack.update(KEYED, parameters={"save": True}) == "UPDATE_COMPLETE"

    assert cloud.get("keypair", "door")["public_key"] == stack.outputs()["public"] != old


def test_a_volume_that_stays_reserved_fails_the_delete_instead_of_hanging_it(stack, cloud, monkeypatch):
    monkeypatch.setattr("resources.nova.volumes.STUCK_AFTER", 0)
    assert stack.create("resources: {data: {type: OS::Cinder::Volume, properties: {size: 1}}}") == "CREATE_COMPLETE"
    volume = stack["data"].physical_id
    cloud.tamper("volume", volume, status="reserved")

    assert stack.delete() == "DELETE_FAILED"

    assert "stuck in reserved" in stack.reason
    assert cloud.ids("volume") == [volume]


@pytest.mark.parametrize(
    "association",
    [
        "{type: OS::Nova::FloatingIPAssociation, properties: {server_id: SERVER, floating_ip: ADDRESS}}",
        "{type: AWS::EC2::EIPAssociation, properties: {InstanceId: SERVER, AllocationId: ADDRESS}}",
    ],
    ids=["nova", "ec2"],
)
def test_a_floating_ip_outlives_a_change_of_the_router_under_it(stack, cloud, association):
    def routed_by(router):
        gateway = "{type: OS::Neutron::Router, properties: {external_gateway_info: {network: public}}}"
        return f"""
        resources:
          net: {{type: OS::Neutron::Net}}
          subnet: {{type: OS::Neutron::Subnet, properties: {{network: {{get_resource: net}}, cidr: 10.44.0.0/24}}}}
          one: {gateway}
          other: {gateway}
          interface:
            type: OS::Neutron::RouterInterface
            properties: {{router: {{get_resource: {router}}}, subnet: {{get_resource: subnet}}}}
          server:
            type: OS::Nova::Server
            properties: {{image: cirros, flavor: m1.tiny, networks: [network: {{get_resource: net}}]}}
          address: {{type: OS::Nova::FloatingIP}}
          association: {association}
        """.replace("SERVER", "{get_resource: server}").replace("ADDRESS", "{get_resource: address}")

    assert stack.create(routed_by("one")) == "CREATE_COMPLETE"
    before = stack.ids()

    assert stack.update(routed_by("other")) == "UPDATE_COMPLETE", stack.reason

    address = cloud.get("floatingip", before["address"])
    assert (address["router_id"], [address["port_id"]]) == (before["other"], cloud.ports_of(before["server"]))


def test_a_flavor_gives_way_for_the_id_that_it_kept_when_that_was_left_out(stack, cloud, project):
    project.sandbox_admin = True
    project.save()
    flavor = "resources: {%s: {type: OS::Nova::Flavor, properties: {ram: %d, vcpus: 1, flavorid: %s}}}"
    stack.create(flavor % ("old", 64, cloud.tenant))
    assert stack.update(flavor % ("old", 64, "null")) == "UPDATE_COMPLETE"

    assert stack.update(flavor % ("new", 128, cloud.tenant)) == "UPDATE_COMPLETE", stack.reason

    assert cloud.get("flavor", cloud.tenant)["ram"] == 128
