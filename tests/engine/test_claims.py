from resources.contract import InUse
from resources.nova.servers.server import Server
from stacks.plan.decide import Action
from tests.engine.templates import FAILING, LAN, PORT, SERVER

WIDER = ("10.0.0.0/24", "10.0.0.0/23")
ROUTED = (
    SERVER.replace(
        "{network: {get_resource: net}}}",
        "{network: {get_resource: net}, fixed_ips: [subnet: {get_resource: subnet}]}}",
    )
    + """  router: {type: OS::Neutron::Router, properties: {external_gateway_info: {network: public}}}
  link:
    type: OS::Neutron::RouterInterface
    properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}
  address: {type: OS::Neutron::FloatingIP, properties: {floating_network: public, port_id: {get_resource: port}}}
"""
)
TWO_SERVERS = (
    PORT
    + """  port2: {type: OS::Neutron::Port, properties: {network: {get_resource: net}}}
  a: {type: OS::Nova::Server, properties: {flavor: 1, image: cirros, networks: [port: {get_resource: %s}]}}
  b: {type: OS::Nova::Server, properties: {flavor: 1, image: cirros, networks: [port: {get_resource: %s}]}}
"""
)


def test_a_renamed_subnet_is_moved_and_moves_back_on_rollback(stack, cloud):
    stack.create(PORT)
    subnet, renamed = stack["subnet"].physical_id, PORT.replace("  subnet:", "  range:")
    assert [(s.path, s.moved_from) for s in stack.preview(renamed).steps if s.action is Action.MOVE] == [
        ("range", "subnet")
    ]
    assert stack.update(renamed + FAILING % "range", rollback=True) == "ROLLBACK_COMPLETE"
    assert cloud.ids("subnet") == [subnet] == [stack["subnet"].physical_id]


def test_an_overlapping_subnet_takes_down_only_what_cannot_outlive_the_old_one(stack, cloud):
    stack.create(ROUTED)
    before, preview = stack.ids(), stack.preview(ROUTED.replace(*WIDER))
    assert sorted(step.path for step in preview.steps if step.irreversible) == ["link", "port", "subnet"]

    assert stack.update(ROUTED.replace(*WIDER), confirmed=preview) == "UPDATE_COMPLETE"

    port = stack["port"].physical_id
    assert cloud.ports_of(before["server"]) == [port]
    assert cloud.get("floatingip", before["address"])["port_id"] == port
    assert [cloud.get("subnet", subnet)["cidr"] for subnet in cloud.ids("subnet")] == ["10.0.0.0/23"]


def test_a_server_gets_its_own_port_again_on_a_subnet_that_had_to_go_first(stack, cloud):
    template = SERVER.replace("port: {get_resource: port}", "network: {get_resource: net}")
    stack.create(template)
    server = stack["server"].physical_id
    assert stack.update(template.replace(*WIDER)) == "UPDATE_COMPLETE"
    [port] = cloud.find("port", device_id=server)
    assert port["fixed_ips"][0]["subnet_id"] == stack["subnet"].physical_id


def test_an_outside_blocker_is_found_before_anything_is_taken_apart(stack, cloud):
    stack.create(ROUTED)
    junk = cloud.add_stray_port(stack["net"].physical_id)
    cloud.clear_calls()
    assert stack.update(ROUTED.replace(*WIDER)) == "UPDATE_FAILED"
    assert cloud.writes() == []
    assert junk in stack.reason


def test_something_retained_is_deleted_first_only_when_that_is_confirmed(stack, cloud):
    template = LAN.replace("OS::Neutron::Subnet,", "OS::Neutron::Subnet, deletion_policy: Retain,")
    stack.create(template)
    [subnet], wider = cloud.ids("subnet"), template.replace(*WIDER)
    assert stack.update(wider) == "UPDATE_FAILED"
    assert cloud.ids("subnet") == [subnet]
    assert stack.update(wider, confirmed=stack.preview(wider)) == "UPDATE_COMPLETE"
    assert cloud.get("subnet", subnet) is None


def test_a_failed_replacement_gives_the_port_back(stack, cloud):
    stack.create(SERVER)
    before = stack.ids()
    cloud.fault("POST", "/servers", "error")
    stack.mark("server")
    assert stack.update(SERVER) == "UPDATE_FAILED"
    assert cloud.ports_of(before["server"]) == [before["port"]]


def test_a_failed_boot_that_will_not_let_go_is_deleted_before_the_next_try(stack, cloud, monkeypatch):
    def refuse(*_):
        raise InUse("It keeps what it has until it is deleted.")

    cloud.fault("POST", "/servers", "error", count=1)
    assert stack.create(SERVER) == "CREATE_FAILED"
    monkeypatch.setattr(Server, "release", refuse)
    assert stack.retry() == "UPDATE_COMPLETE", stack.reason
    assert cloud.ports_of(*cloud.ids("server")) == [stack["port"].physical_id]


def test_a_rollback_revives_the_replaced_server_with_its_port(stack, cloud):
    stack.create(SERVER)
    before = stack.ids()
    replaced = SERVER.replace("flavor:", "user_data: new, flavor:") + FAILING % "server"
    assert stack.update(replaced, rollback=True) == "ROLLBACK_COMPLETE"
    assert cloud.ids("server") == [before["server"]]
    assert cloud.ports_of(before["server"]) == [before["port"]]


def test_two_servers_can_swap_their_ports(stack, cloud):
    stack.create(TWO_SERVERS % ("port", "port2"))
    ids = stack.ids()
    assert stack.update(TWO_SERVERS % ("port2", "port")) == "UPDATE_COMPLETE"
    assert (cloud.ports_of(ids["a"]), cloud.ports_of(ids["b"])) == ([ids["port2"]], [ids["port"]])


def test_a_key_pair_is_replaced_under_its_name_and_its_server_stays(stack, cloud):
    template = SERVER.replace("flavor:", "key_name: {get_resource: key}, flavor:")
    template += "  key: {type: OS::Nova::KeyPair, properties: {name: door}}"
    stack.create(template)
    server, old = stack["server"].physical_id, cloud.get("keypair", "door")["public_key"]
    stack.mark("key")
    assert stack.update(template) == "UPDATE_COMPLETE"
    assert cloud.get("keypair", "door")["public_key"] != old
    assert cloud.ids("server") == [server]
