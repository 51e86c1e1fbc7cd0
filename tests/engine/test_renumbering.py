"""A subnet is replaced by one that does not overlap it."""

import time

import pytest

from stacks.engine.task import process_stack
from stacks.plan.decide import Action
from tests.engine.templates import FAILING, LAN, PORT, SERVER
from tests.engine.test_claims import ROUTED

ELSEWHERE = ("10.0.0.0/24", "10.0.4.0/24")
OWN_PORT = SERVER.replace("port: {get_resource: port}", "network: {get_resource: net}")
ASSOCIATED = ROUTED.replace(", port_id: {get_resource: port}}}", "}}")
JOINTS = [
    "type: OS::Neutron::FloatingIPAssociation, properties: {floatingip_id: {get_resource: address}, "
    "port_id: {get_resource: port}}",
    "type: OS::Nova::FloatingIPAssociation, properties: {floating_ip: {get_resource: address}, "
    "server_id: {get_resource: server}}",
]


def changing(preview):
    return sorted({step.path for step in preview.steps if step.action is not Action.KEEP})


@pytest.mark.parametrize("template", [SERVER, OWN_PORT])
def test_what_names_only_the_network_moves_to_the_new_subnet(stack, cloud, template):
    stack.create(template)
    server, preview = stack["server"].physical_id, stack.preview(template.replace(*ELSEWHERE))
    assert changing(preview) == ["port", "server", "subnet"]

    assert stack.update(template.replace(*ELSEWHERE), confirmed=preview) == "UPDATE_COMPLETE"

    [port] = cloud.find("port", device_id=server)
    assert [ip["subnet_id"] for ip in port["fixed_ips"]] == cloud.ids("subnet") == [stack["subnet"].physical_id]


def test_nothing_moves_until_the_whole_build_has_succeeded(stack, cloud):
    stack.create(PORT)
    before = cloud.everything()
    assert stack.update(PORT.replace(*ELSEWHERE) + FAILING % "port", rollback=True) == "ROLLBACK_COMPLETE"
    assert cloud.everything() == before


@pytest.mark.parametrize("wanted", [(".0.0.9", ELSEWHERE), ("", (LAN.splitlines()[-1], ""))])
def test_a_port_that_has_nowhere_to_go_is_left_alone(stack, cloud, wanted):
    address, edit = wanted
    template = PORT.removesuffix("}}\n") + (f", fixed_ips: [ip_address: 10{address}]" if address else "") + "}}\n"
    stack.create(template)
    port = cloud.get("port", stack["port"].physical_id)
    assert stack.update(template.replace(*edit)) == "UPDATE_FAILED"
    assert cloud.get("port", port["id"]) == port


@pytest.mark.parametrize("template", [ROUTED, *(f"{ASSOCIATED}  joint: {{{j}, depends_on: link}}\n" for j in JOINTS)])
def test_a_floating_ip_follows_its_port_to_the_new_subnet(stack, cloud, template):
    stack.create(template)
    before, preview = stack.ids(), stack.preview(template.replace(*ELSEWHERE))
    assert changing(preview) == sorted(["joint" if "joint" in before else "address", "link", "port", "subnet"])
    assert not any(step.irreversible for step in preview.steps)

    assert stack.update(template.replace(*ELSEWHERE), confirmed=preview) == "UPDATE_COMPLETE"

    address = cloud.get("floatingip", before["address"])
    assert (address["port_id"], address["fixed_ip_address"][:7]) == (before["port"], "10.0.4.")


def test_a_port_that_cannot_move_gives_its_floating_ip_back(stack, cloud):
    stack.create(ROUTED)
    cloud.fault("PUT", "/ports/*", status=403)
    assert stack.update(ROUTED.replace(*ELSEWHERE)) == "UPDATE_FAILED"
    assert cloud.get("floatingip", stack["address"].physical_id)["port_id"] == stack["port"].physical_id


def test_a_floating_ip_that_the_stack_does_not_own_is_named_and_left_alone(stack, cloud):
    template = ROUTED.partition("  address:")[0]
    stack.create(template)
    port = stack["port"].physical_id
    outsider = cloud.add("floatingip", port_id=port)
    assert stack.update(template.replace(*ELSEWHERE)) == "UPDATE_FAILED"
    assert outsider in stack.reason
    assert cloud.get("floatingip", outsider)["port_id"] == port


def test_floating_ips_stay_with_two_ports_that_swap_addresses(stack, cloud):
    def pair(first, second):
        return ROUTED + "".join(
            f"""  {name}:
    type: OS::Neutron::Port
    properties: {{network: {{get_resource: net}}, fixed_ips: [ip_address: 10.0.0.{host}]}}
  {name}_ip: {{type: OS::Neutron::FloatingIP, properties: {{floating_network: public, port_id: {{get_resource: {name}}}}}}}
"""  # noqa: E501
            for name, host in (("a", first), ("b", second))
        )

    stack.create(pair(50, 60))
    assert stack.update(pair(60, 50)) == "UPDATE_COMPLETE"
    leads = [cloud.get("floatingip", stack[name].physical_id)["fixed_ip_address"] for name in ("a_ip", "b_ip")]
    assert leads == ["10.0.0.60", "10.0.0.50"]


@pytest.mark.parametrize("template", [SERVER, OWN_PORT], ids=["lent", "own"])
def test_a_move_goes_on_in_the_next_slice(stack, sandbox_server, monkeypatch, template):
    stack.create(template)
    monkeypatch.setattr(sandbox_server.app, "pace", 0.2)
    monkeypatch.setattr("stacks.engine.runtime.lease.LONGEST_HELD_WAIT", 0)
    stack.update(template.replace(*ELSEWHERE), wait=False)
    for _ in range(25):
        time.sleep(0.25 if stack.row.busy else 0)
        process_stack(stack.id)
    assert (stack.row.full_status, stack.events().count(("server", "UPDATE_COMPLETE"))) == ("UPDATE_COMPLETE", 1)


def test_a_range_of_the_other_family_is_nowhere_to_go(stack, cloud):
    four = LAN.splitlines()[-1]
    template = SERVER + four.replace("subnet:", "six:").replace("10.0.0.0/24", "'fd00::/64', ip_version: 6")
    stack.create(template)
    port = cloud.get("port", stack["port"].physical_id)
    assert stack.update(template.replace(four, "")) == "UPDATE_FAILED"
    assert cloud.get("port", port["id"]) == port


def test_addresses_that_are_known_after_apply_do_not_stop_a_preview(stack):
    template = PORT.removesuffix("}}\n") + ", fixed_ips: {get_attr: [wanted, value]}}}\n"
    template += """  word: {type: OS::Heat::RandomString, properties: {length: 8}}
  wanted:
    type: OS::Heat::Value
    properties: {value: {yaql: {expression: $.data.a, data: {a: [ip_address: 10.0.0.9], b: {get_attr: [word, value]}}}}}
"""
    assert stack.create(template) == "CREATE_COMPLETE"
    steps = stack.preview(template.replace("length: 8", "length: 9")).steps
    assert [step.action for step in steps if step.path == "port"] == [Action.UPDATE]


def test_a_port_that_may_not_be_replaced_is_left_alone(stack, cloud):
    registry = {"resources": {"port": {"restricted_actions": "replace"}}}
    stack.create(PORT, registry=registry)
    port = cloud.get("port", stack["port"].physical_id)
    assert stack.update(PORT.replace(*ELSEWHERE), registry=registry) == "UPDATE_FAILED"
    assert cloud.get("port", port["id"]) == port


def test_an_address_that_only_applying_reveals_does_not_stop_a_preview(stack, cloud):
    def addressed(salt):
        fixed = "ip_address: {str_replace: {template: 10.0.0.9, params: {x: {get_attr: [salt, value]}}}}"
        template = ROUTED.partition("  address:")[0].replace("[subnet: {get_resource: subnet}]", f"[{fixed}]")
        return template + f"  salt: {{type: OS::Heat::RandomString, properties: {{salt: {salt}}}}}\n"

    stack.create(addressed("a"))
    outsider = cloud.add("floatingip", port_id=stack["port"].physical_id)
    assert Action.STOP not in {step.action for step in stack.preview(addressed("b")).steps}
    assert stack.update(addressed("b")) == "UPDATE_COMPLETE"
    assert cloud.get("floatingip", outsider)["port_id"] == stack["port"].physical_id


MEMBER = """
parameters: {cidr: {type: string}}
resources:
  net: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: {get_param: cidr}}}
  server:
    type: OS::Nova::Server
    properties: {image: cirros, flavor: m1.tiny, networks: [{network: {get_resource: net}}]}
"""
ROLLING = """
resources:
  sites:
    type: OS::Heat::ResourceGroup
    update_policy: {rolling_update: {max_batch_size: 1}}
    properties: {count: 3, resource_def: {type: member.yaml, properties: {cidr: %s}}}
"""


@pytest.mark.parametrize("sliced", [False, True], ids=["at once", "in slices"])
def test_each_batch_of_a_rolling_update_moves_its_servers_to_the_new_subnet(stack, cloud, in_slices, sliced):
    files = {"member.yaml": MEMBER}
    assert stack.create(ROLLING % "10.40.0.0/24", files=files) == "CREATE_COMPLETE"
    servers = {server["id"] for server in cloud.find("server")}
    preview = stack.preview(ROLLING % "10.20.0.0/24", files=files)
    if sliced:
        in_slices()

    assert stack.update(ROLLING % "10.20.0.0/24", files=files, confirmed=preview) == "UPDATE_COMPLETE", stack.reason

    assert {f"sites/{n}/server" for n in range(3)} <= {step.path for step in preview.changes}
    addresses = {port["device_id"]: port["fixed_ips"][0]["ip_address"][:8] for port in cloud.find("port")}
    assert addresses == dict.fromkeys(servers, "10.20.0.")
