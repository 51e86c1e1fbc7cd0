from tests.engine.templates import LAN, SERVER

CHAIN = """
parameters: {word: {type: string}}
resources:
  first: {type: OS::Heat::Value, properties: {value: {get_param: word}}}
  second: {type: OS::Heat::TestResource, properties: {value: {get_attr: [first, value]}}}
  secret: {type: OS::Heat::RandomString}
outputs: {word: {value: {get_attr: [second, output]}}}
"""


def test_values_flow_down_a_chain_and_an_update_follows_them(stack):
    assert stack.create(CHAIN, parameters={"word": "one"}) == "CREATE_COMPLETE"
    before = stack.ids()
    assert stack.update(CHAIN, parameters={"word": "two"}) == "UPDATE_COMPLETE"
    assert stack.outputs() == {"word": "two"}
    assert stack.ids() == before
    assert stack.delete() == "DELETE_COMPLETE"


def test_an_update_that_changes_nothing_calls_no_cloud_and_logs_no_resource(stack, cloud):
    assert stack.create(SERVER) == "CREATE_COMPLETE"
    calls, events = cloud.calls(), len(stack.events())
    assert stack.update(SERVER) == "UPDATE_COMPLETE"
    assert cloud.calls() == calls
    assert stack.events()[events:] == [("", "UPDATE_IN_PROGRESS"), ("", "UPDATE_COMPLETE")]


def test_delete_leaves_nothing(stack, cloud):
    stack.create(SERVER)
    assert stack.delete() == "DELETE_COMPLETE"
    assert not any(cloud.everything().values())


def test_a_failure_stops_only_what_depends_on_it(stack):
    template = """
    resources:
      bad: {type: OS::Heat::TestResource, properties: {fail: true}}
      after: {type: OS::Heat::RandomString, depends_on: bad}
      apart: {type: OS::Heat::RandomString}
    """
    assert stack.create(template) == "CREATE_FAILED"
    assert list(stack.ids()) == ["apart"]
    assert [(cause.path, cause.line > 0) for cause in stack.causes] == [("bad", True)]
    assert stack.row.operation.skipped == ["after"]


def test_a_failed_create_rolls_back_to_nothing_and_keeps_its_cause_on_show(stack, cloud):
    template = LAN + "  bad: {type: OS::Heat::TestResource, depends_on: subnet, properties: {fail: true}}"
    assert stack.create(template, rollback=True) == "ROLLBACK_COMPLETE"
    assert cloud.ids("network") == []
    assert "bad" in stack.reason


def test_any_earlier_revision_can_be_gone_back_to(stack):
    for word in ("one", "two", "three"):
        (stack.update if stack.id else stack.create)(CHAIN, parameters={"word": word})
    assert stack.roll_back(1) == "ROLLBACK_COMPLETE"
    assert stack.outputs() == {"word": "one"}


def test_a_written_property_that_is_left_out_is_reset(stack, cloud):
    stack.create(LAN.replace("cidr:", "dns_nameservers: [10.0.0.53], cidr:"))
    assert stack.update(LAN) == "UPDATE_COMPLETE"
    assert cloud.get("subnet", stack["subnet"].physical_id)["dns_nameservers"] == []


def test_retain_on_a_container_covers_what_is_in_it(stack, cloud):
    stack.create("resources: {lan: {type: lan.yaml, deletion_policy: Retain}}", files={"lan.yaml": LAN})
    subnet = stack["lan/subnet"].physical_id
    assert stack.delete() == "DELETE_COMPLETE"
    assert cloud.ids("subnet") == [subnet]
    assert sorted(stack.actor.project.leftovers.values_list("path", flat=True)) == ["lan/net", "lan/subnet"]


def test_an_external_resource_is_used_and_never_touched(stack, cloud):
    network = cloud.add_network(name="theirs")
    template = LAN.replace("{type: OS::Neutron::Net}", f"{{type: OS::Neutron::Net, external_id: {network}}}")
    assert stack.create(template) == "CREATE_COMPLETE"
    assert cloud.get("subnet", stack["subnet"].physical_id)["network_id"] == network
    assert stack.delete() == "DELETE_COMPLETE"
    assert cloud.get("network", network)["name"] == "theirs"


def test_a_volatile_attribute_is_read_again_before_outputs_are_stored(stack):
    stack.create(LAN + "outputs: {subnets: {value: {get_attr: [net, subnets]}}}")
    assert stack.outputs() == {"subnets": [stack["subnet"].physical_id]}


def test_an_unchanged_name_keeps_its_id_when_another_thing_takes_the_name(stack, cloud):
    first = cloud.add_network("10.9.0.0/24", name="shared")
    template = "resources: {port: {type: OS::Neutron::Port, properties: {network: shared}}}"
    stack.create(template)
    cloud.change("network", first, name="renamed")
    cloud.add_network("10.9.1.0/24", name="shared")
    assert stack.update(template, converge=True) == "UPDATE_COMPLETE"
    assert cloud.get("port", stack["port"].physical_id)["network_id"] == first


def test_a_name_follows_its_target_when_the_stack_replaces_that(stack, cloud):
    template = """
    resources:
      net: {type: OS::Neutron::Net, properties: {name: inner}}
      port: {type: OS::Neutron::Port, depends_on: net, properties: {network: inner}}
    """
    stack.create(template)
    stack.mark("net")
    assert stack.update(template) == "UPDATE_COMPLETE"
    assert cloud.ids("network") == [cloud.get("port", stack["port"].physical_id)["network_id"]]
