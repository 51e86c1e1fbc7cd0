"""The five failures that the engine's rules come from."""

import pytest

from tests.engine.templates import FAILING, LAN

SPLIT = """
resources:
  network: {type: My::Network}
  access: {type: My::Access, depends_on: network}
"""
NAMED_LAN = LAN.replace("{type: OS::Neutron::Net}", "{type: OS::Neutron::Net, properties: {name: office}}")
ACCESS = "resources: {port: {type: OS::Neutron::Port, properties: {network: office}}}"
FULL = {"registry": {"My::Network": "a.yaml", "My::Access": "b.yaml"}, "files": {"a.yaml": NAMED_LAN, "b.yaml": ACCESS}}
EMPTY = {**FULL, "files": {"a.yaml": "{}", "b.yaml": "{}"}}


@pytest.mark.parametrize("template", [SPLIT, SPLIT.replace(", depends_on: network", "")], ids=["edge", "edge gone"])
def test_emptied_containers_are_cleaned_up_in_the_order_that_they_were_built_in(stack, cloud, template):
    stack.create(SPLIT, **FULL)
    cloud.clear_calls()
    assert stack.update(template, **EMPTY) == "UPDATE_COMPLETE"
    assert [call.split("/")[1] for call in cloud.calls("DELETE")] == ["ports", "subnets", "networks"]
    assert cloud.everything() == {}


def test_going_back_keeps_a_subnet_whose_delete_was_refused(stack, cloud):
    stack.create(SPLIT, **FULL)
    subnet = stack["network/subnet"].physical_id
    cloud.add_stray_port(stack["network/net"].physical_id)
    assert stack.update(SPLIT, **EMPTY) == "UPDATE_FAILED"

    assert stack.roll_back() == "ROLLBACK_COMPLETE"

    assert cloud.ids("subnet") == [subnet] == [stack["network/subnet"].physical_id]
    assert cloud.get("port", stack["access/port"].physical_id)["fixed_ips"][0]["subnet_id"] == subnet
    assert "JUNK" in stack.reason


def test_deleting_needs_no_registry_entry(stack, cloud):
    stack.create(SPLIT, **FULL)
    junk = cloud.add_stray_port(stack["network/net"].physical_id)
    assert stack.update("{}") == "UPDATE_FAILED"
    cloud.remove("port", junk)
    assert stack.delete() == "DELETE_COMPLETE"
    assert cloud.everything() == {}


@pytest.mark.parametrize("way_out", ["forward", "back"])
def test_a_new_mandatory_parameter_is_never_asked_of_old_properties(stack, cloud, way_out):
    old = "resources:\n  one: {type: lan.yaml}\n  two: {type: lan.yaml}\n"
    new = """
resources:
  one: {type: lan.yaml, properties: {label: a}}
  two: {type: lan.yaml, depends_on: gate, properties: {label: b}}
"""
    files = {"lan.yaml": "parameters: {label: {type: string}}" + NAMED_LAN.replace("office", "{get_param: label}")}
    stack.create(old, files={"lan.yaml": NAMED_LAN})
    networks = cloud.ids("network")
    assert stack.update(new + FAILING % "one", files=files) == "UPDATE_FAILED"

    if way_out == "back":
        assert stack.roll_back() == "ROLLBACK_COMPLETE"
    else:
        assert stack.update(new + (FAILING % "one").replace("true", "false"), files=files) == "UPDATE_COMPLETE"

    names = sorted(cloud.get("network", network)["name"] for network in networks)
    assert names == (["office", "office"] if way_out == "back" else ["a", "b"])


def test_another_spelling_of_a_type_keeps_the_group_and_its_members(stack, cloud):
    server = cloud.add("server")
    template = f"""
    resources:
      config: {{type: OS::Heat::SoftwareConfig, properties: {{config: "true"}}}}
      group:
        type: OS::Heat::SoftwareDeployments
        properties: {{config: {{get_resource: config}}, servers: {{a: {server}}}, signal_transport: NO_SIGNAL}}
    """
    stack.create(template)
    before = stack.ids()
    assert stack.update(template.replace("Deployments", "DeploymentGroup")) == "UPDATE_COMPLETE"
    assert (stack["group"].physical_id, stack["group/a"].physical_id) == (before["group"], before["group/a"])
    assert stack["group"].type_name == "OS::Heat::SoftwareDeploymentGroup"


def test_a_server_is_moved_from_its_old_port_to_the_new_one(stack, cloud):
    template = """
    parameters: {network: {type: string}}
    resources:
      port: {type: OS::Neutron::Port, properties: {network: {get_param: network}}}
      server: {type: OS::Nova::Server, properties: {flavor: 1, image: cirros, networks: [port: {get_resource: port}]}}
    """
    first, second = cloud.add_network("10.1.0.0/24"), cloud.add_network("10.2.0.0/24")
    stack.create(template, parameters={"network": first})
    server = stack["server"].physical_id

    assert stack.update(template, parameters={"network": second}) == "UPDATE_COMPLETE"

    [port] = cloud.ids("port")
    assert (cloud.ports_of(server), cloud.get("port", port)["network_id"]) == ([port], second)


@pytest.mark.parametrize("trouble", ["none", "unreachable"])
def test_a_check_keeps_the_outputs_that_the_next_update_needs(stack, cloud, trouble):
    files = {"lan.yaml": LAN + "outputs: {range: {value: {get_attr: [subnet, cidr]}}}"}
    template = """
    resources:
      lan: {type: lan.yaml}
      named: {type: OS::Neutron::Net, properties: {name: {get_attr: [lan, range]}}}
    """
    stack.create(template, files=files)
    if trouble == "unreachable":
        cloud.fault("GET", "/subnets/*", status=503)
    assert stack.check() == ("CHECK_COMPLETE" if trouble == "none" else "CHECK_FAILED")
    assert stack["lan/subnet"].health == ("healthy" if trouble == "none" else "unknown")
    cloud.clear_faults()

    assert stack.update(template, files=files) == "UPDATE_COMPLETE"
    assert cloud.get("network", stack["named"].physical_id)["name"] == "10.0.0.0/24"
