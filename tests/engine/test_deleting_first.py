"""What is deleted ahead of clean-up passes the same gate, and is seen through over slices and crashes."""

import pytest

from stacks.engine.runtime.errors import LeaseLost
from stacks.engine.runtime.lease import Lease
from stacks.models import Stack
from stacks.operations.stacks.waiting import waits_of
from stacks.plan.decide import Action
from tests.engine.templates import ATTACHED, BALANCED, BOOT_VOLUME, BOOTED, LAN, ON_A_ROUTER, PORT, SERVER, VOLUME, WAIT
from tests.fixtures.stack import shown_as_going


def restricting(path, action):
    return {"registry": {"resources": {path: {"restricted_actions": action}}}}


@pytest.mark.parametrize("how", ["restricted", "retained"])
def test_what_the_new_template_says_to_keep_is_not_deleted_first(stack, cloud, how):
    stack.create(PORT)
    port, wider = stack["port"].physical_id, PORT.replace("/24", "/23")
    if how == "restricted":
        stack.update(wider, **restricting("port", "replace"))
    else:
        stack.update(wider.replace("Port,", "Port, deletion_policy: Retain,"))
    assert cloud.get("port", port), stack.reason


INNER_PORT = """
parameters: {net: {type: string}}
resources:
  port: {type: OS::Neutron::Port, properties: {network: {get_param: net}}}
"""
HOLDERS = {
    "inner/port": "{type: inner.yaml, depends_on: subnet, properties: %s}",
    "inner/0/port": """
    type: OS::Heat::ResourceGroup
    depends_on: subnet
    properties: {resource_def: {type: inner.yaml, properties: %s}}""",
}


@pytest.mark.parametrize("path", HOLDERS)
@pytest.mark.parametrize("how", ["restricted", "retained"])
def test_nor_is_it_inside_a_container_that_waits_for_the_step(stack, cloud, how, path):
    template = f"{LAN}  inner: {HOLDERS[path] % '{net: {get_resource: net}}'}"
    stack.create(template, files={"inner.yaml": INNER_PORT})
    port, wider = stack[path].physical_id, template.replace("/24", "/23")
    if how == "restricted":
        rule = {"restricted_actions": "replace"}
        for name in reversed(path.split("/")):
            rule = {name: rule}
        stack.update(wider, files={"inner.yaml": INNER_PORT}, registry={"resources": rule})
    else:
        stack.update(wider, files={"inner.yaml": INNER_PORT.replace("Port,", "Port, deletion_policy: Retain,")})
    assert cloud.get("port", port), stack.reason


def test_a_preview_shows_what_gives_way_when_a_router_gets_the_same_range_on_another_network(stack, cloud):
    routed = LAN + ON_A_ROUTER.replace("port: %s", "subnet: {get_resource: subnet}")
    routed += """  route:
    type: OS::Neutron::ExtraRoute
    depends_on: interface
    properties: {router_id: {get_resource: router}, destination: 10.8.0.0/24, nexthop: 10.0.0.9}
"""
    assert stack.create(routed) == "CREATE_COMPLETE", stack.reason
    moved = routed.replace("net:", "other:").replace(": net}", ": other}").replace("subother", "subnet")
    preview = stack.preview(moved)
    assert [step.path for step in preview.steps if step.irreversible] == ["interface"]
    assert [step.path for step in preview.steps if step.interrupts] == ["route"]
    assert stack.update(moved, confirmed=preview) == "UPDATE_COMPLETE", stack.reason
    assert [route["nexthop"] for route in cloud.get("router", stack["router"].physical_id)["routes"]] == ["10.0.0.9"]


def test_a_server_whose_update_is_restricted_is_not_left_without_its_port(stack, cloud):
    restricted = restricting("server", "update")
    stack.create(SERVER, **restricted)
    stack.update(SERVER.replace("/24", "/23"), **restricted)
    assert cloud.ports_of(stack["server"].physical_id), stack.reason


def test_a_volume_whose_replacement_is_restricted_does_not_give_way_to_a_nested_template(stack, cloud):
    stack.create(VOLUME)
    volume = stack["volume"].physical_id
    nested = "resources:\n  volume: {type: inner.yaml}\n"
    stack.update(nested, files={"inner.yaml": VOLUME}, **restricting("volume", "replace"))
    assert cloud.get("volume", volume), stack.reason


def test_a_port_that_was_previewed_as_retained_is_not_deleted_first(stack, cloud):
    retained = PORT.replace("Port,", "Port, deletion_policy: Retain,")
    stack.create(retained)
    port = cloud.get("port", stack["port"].physical_id)
    pinned = f"{{fixed_ips: [ip_address: {port['fixed_ips'][0]['ip_address']}], replacement_policy: REPLACE_ALWAYS, "
    template = retained.replace("Retain, properties: {", "Retain, properties: " + pinned)
    preview = stack.preview(template)
    assert Action.RETAIN in [step.action for step in preview.steps] and port["id"] not in shown_as_going(preview)
    stack.update(template, confirmed=preview)
    assert cloud.get("port", port["id"]), stack.reason


def test_a_server_that_boots_from_a_volume_is_replaced_although_a_data_volume_is_attached(stack, cloud):
    template = BOOT_VOLUME + BOOTED % "volume_id: {get_resource: boot}" + ATTACHED
    assert stack.create(template) == "CREATE_COMPLETE", stack.reason
    old, volumes = stack["server"].physical_id, cloud.ids("volume")
    stack.update(template.replace("first", "second"))
    assert (cloud.get("server", old), cloud.ids("volume")) == (None, volumes), stack.reason


def test_data_is_not_lost_ahead_of_the_successor_unless_that_was_confirmed(stack, cloud):
    own_disk = "{image: cirros, volume_size: 1, boot_index: -1, delete_on_termination: true}"
    template = BOOT_VOLUME + BOOTED % f"{{volume_id: {{get_resource: boot}}}}, {own_disk}"
    assert stack.create(template) == "CREATE_COMPLETE", stack.reason
    volumes = cloud.ids("volume")
    cloud.fault("POST", "/servers", status=400)
    assert stack.update(template.replace("first", "second")) == "UPDATE_FAILED"
    assert cloud.ids("volume") == volumes, stack.reason


def test_a_boot_volume_outlives_a_server_whose_create_failed_at_its_last_step(stack, cloud):
    volume, network = cloud.add("volume", imageRef=cloud.cirros), cloud.add_network("10.9.0.0/24")
    unrouted = f"{{network: {network}, floating_ip: {cloud.add('floatingip')}}}"
    plain = "resources:\n" + BOOTED % f"{{volume_id: {volume}, delete_on_termination: true}}"
    assert stack.create(plain.replace("allocate_network: none", unrouted)) == "CREATE_FAILED"
    assert cloud.get("volume", volume)
    stack.update(plain.replace("first", "second"))
    assert cloud.get("volume", volume), stack.reason


def test_a_port_that_was_deleted_first_just_before_a_crash_is_made_again(stack, cloud, monkeypatch):
    stack.create(PORT)
    port, commit = stack["port"].physical_id, Lease._commit

    def crashing(self, **named):
        if not cloud.get("port", port):
            monkeypatch.setattr(Lease, "_commit", commit)
            Stack.objects.update(lease_until=0)
            raise LeaseLost
        return commit(self, **named)

    monkeypatch.setattr(Lease, "_commit", crashing)
    assert stack.update(PORT.replace("/24", "/23")) == "UPDATE_COMPLETE"
    assert cloud.get("port", stack["port"].physical_id), stack["port"].reason


def test_a_subnet_under_a_load_balancer_is_widened_over_many_slices(stack, cloud, in_slices):
    stack.create(LAN + BALANCED)
    wider = LAN.replace("/24", "/23") + BALANCED + WAIT
    preview = stack.preview(wider)
    in_slices()
    stack.update(wider, confirmed=preview, wait=False)
    stack.work()
    stack.signal("handle", {})
    stack.finish()
    assert [cloud.get("subnet", subnet)["cidr"] for subnet in cloud.ids("subnet")] == ["10.0.0.0/23"], stack.reason


def test_a_listener_is_replaced_over_many_slices_while_something_else_waits(stack, cloud, in_slices):
    stack.create(LAN + BALANCED)
    in_slices()
    stack.update(LAN + BALANCED.replace("HTTP", "TCP") + WAIT, wait=False)
    stack.work()
    listeners = cloud.call("GET", "/load-balancer/v2/lbaas/listeners")["listeners"]
    assert [listener["protocol"] for listener in listeners] == ["TCP"]


def test_a_wait_that_is_over_is_no_longer_shown(stack, cloud, in_slices):
    server = BOOTED.replace("block_device_mapping_v2: [%s]", "image: cirros")
    second = (
        (server + ATTACHED).replace("server", "server2").replace("data", "data2").replace("user_data2", "user_data")
    )
    both = "resources:\n" + server + ATTACHED + second.replace("attachment:", "attachment2:")
    stack.create(both)
    swapped = both.replace("resource: data}", "?").replace("resource: data2}", "resource: data}")
    in_slices()
    stack.update(swapped.replace("?", "resource: data2}") + WAIT, wait=False)
    stack.work()
    [attachment] = cloud.get("volume", stack["data"].physical_id)["attachments"]
    assert attachment["server_id"] == stack["server2"].physical_id
    assert [wait.path for wait in waits_of(stack.row, stack.row.operation) if "attachment" in wait.path] == []


def test_an_interface_by_port_moves_to_another_router(stack, cloud):
    template = PORT + ON_A_ROUTER % "{get_resource: port}" + "  second: {type: OS::Neutron::Router}\n"
    stack.create(template)
    moved = template.replace("resource: router}", "resource: second}")
    stack.update(moved, confirmed=stack.preview(moved))
    assert cloud.find("port", device_id=stack["second"].physical_id), stack.reason


def test_an_address_comes_back_to_a_server_that_was_moved_off_its_subnet_over_many_slices(stack, cloud, in_slices):
    template = (
        LAN
        + """  router: {type: OS::Neutron::Router, properties: {external_gateway_info: {network: public}}}
  link:
    type: OS::Neutron::RouterInterface
    properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}
  server:
    type: OS::Nova::Server
    properties: {flavor: m1.tiny, image: cirros, networks: [network: {get_resource: net}]}
  address: {type: AWS::EC2::EIP, properties: {InstanceId: {get_resource: server}}}
"""
    )
    stack.create(template)
    in_slices()
    assert stack.update(template.replace("10.0.0.0/24", "10.20.0.0/24")) == "UPDATE_COMPLETE", stack.reason
    [port] = cloud.ports_of(stack["server"].physical_id)
    assert cloud.get("floatingip", stack["address"].physical_id)["port_id"] == port
