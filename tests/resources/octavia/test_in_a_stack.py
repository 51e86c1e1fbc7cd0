import pytest

FRONT = """
parameters:
  protocol: {type: string, default: HTTP}
  cidr: {type: string, default: 10.0.0.0/24}
  broken: {type: boolean, default: false}
resources:
  net: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: {get_param: cidr}}}
  balancer: {type: OS::Octavia::LoadBalancer, properties: {vip_subnet: {get_resource: subnet}}}
  listener:
    type: OS::Octavia::Listener
    properties: {loadbalancer: {get_resource: balancer}, protocol: HTTP, protocol_port: 80}
  pool:
    type: OS::Octavia::Pool
    properties: {listener: {get_resource: listener}, protocol: {get_param: protocol}, lb_algorithm: ROUND_ROBIN}
  monitor:
    type: OS::Octavia::HealthMonitor
    properties: {pool: {get_resource: pool}, type: TCP, delay: 5, timeout: 3, max_retries: 2}
  members:
    type: OS::Heat::ResourceGroup
    properties:
      count: 3
      resource_def:
        type: OS::Octavia::PoolMember
        properties: {pool: {get_resource: pool}, address: 10.0.0.1%index%, protocol_port: 80}
  third: {type: OS::Octavia::L7Policy, properties: {listener: {get_resource: listener}, action: REJECT, position: 30}}
  second: {type: OS::Octavia::L7Policy, properties: {listener: {get_resource: listener}, action: REJECT, position: 20}}
  first: {type: OS::Octavia::L7Policy, properties: {listener: {get_resource: listener}, action: REJECT, position: 10}}
  rule:
    type: OS::Octavia::L7Rule
    properties: {l7policy: {get_resource: first}, type: PATH, compare_type: EQUAL_TO, value: /admin}
  last:
    type: OS::Heat::TestResource
    depends_on: [members, monitor]
    properties: {fail: {get_param: broken}}
"""
MEMBER = """
parameters: {pool: {type: string}}
resources:
  member: {type: OS::Octavia::PoolMember, properties: {pool: {get_param: pool}, address: 10.0.0.99, protocol_port: 80}}
"""
BEHIND = """
parameters: {cidr: {type: string, default: 10.1.0.0/24}, same_network: {type: boolean, default: false}}
conditions: {same: {get_param: same_network}}
resources:
  net: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.0.0.0/24}}
  back: {type: OS::Neutron::Net}
  back_subnet:
    type: OS::Neutron::Subnet
    properties: {network: {if: [same, get_resource: net, get_resource: back]}, cidr: {get_param: cidr}}
  balancer: {type: OS::Octavia::LoadBalancer, properties: {vip_subnet: {get_resource: subnet}}}
  pool:
    type: OS::Octavia::Pool
    properties: {loadbalancer: {get_resource: balancer}, protocol: TCP, lb_algorithm: ROUND_ROBIN}
  member:
    type: OS::Octavia::PoolMember
    properties: {pool: {get_resource: pool}, subnet: {get_resource: back_subnet}, address: 10.1.0.9, protocol_port: 80}
"""


def shown(cloud, path):
    [row] = cloud.call("GET", f"/load-balancer/v2/lbaas/{path}").values()
    return row


def served(cloud):
    """The pool that the one listener sends traffic to, and its members' addresses."""
    [listener] = shown(cloud, "listeners")
    pool = listener["default_pool_id"]
    return pool, sorted(member["address"] for member in shown(cloud, f"pools/{pool}/members"))


@pytest.fixture
def front(stack):
    assert stack.create(FRONT) == "CREATE_COMPLETE"
    return stack


def test_siblings_take_turns_at_a_busy_load_balancer(stack, cloud, sandbox_server, monkeypatch):
    monkeypatch.setattr(sandbox_server.app, "pace", 0.03)

    assert stack.create(FRONT) == "CREATE_COMPLETE"

    assert 409 not in {call["status"] for call in cloud.call("GET", "/control/calls")["calls"]}
    assert served(cloud) == (stack["pool"].physical_id, ["10.0.0.10", "10.0.0.11", "10.0.0.12"])
    order = [policy["id"] for policy in sorted(shown(cloud, "l7policies"), key=lambda policy: policy["position"])]
    assert order == [stack[name].physical_id for name in ("first", "second", "third")]
    assert stack.check() == "CHECK_COMPLETE"
    assert {record.health for record in stack.records() if "Octavia" in record.type_name} == {"healthy"}
    assert stack.delete() == "DELETE_COMPLETE"
    assert cloud.everything() == {}


def test_going_back_gives_the_listener_its_old_pool_with_the_same_members(front, cloud):
    before, members = served(cloud), cloud.ids("member")

    assert front.update(FRONT, parameters={"protocol": "PROXY", "broken": True}) == "UPDATE_FAILED"
    assert served(cloud)[0] != before[0]
    assert front.roll_back() == "ROLLBACK_COMPLETE"

    assert (served(cloud), cloud.ids("member"), cloud.ids("pool")) == (before, members, [before[0]])


def test_the_subnet_under_a_load_balancer_can_be_replaced(front, cloud):
    assert front.update(FRONT, parameters={"cidr": "10.0.0.0/23"}) == "UPDATE_COMPLETE", front.reason

    [balancer] = shown(cloud, "loadbalancers")
    assert [balancer["vip_subnet_id"]] == cloud.ids("subnet")
    assert len(served(cloud)[1]) == 3


@pytest.mark.parametrize("same_network", [False, True])
def test_the_subnet_under_a_member_is_replaced_and_the_load_balancer_stays(stack, cloud, same_network):
    assert stack.create(BEHIND, parameters={"same_network": same_network}) == "CREATE_COMPLETE"
    before = cloud.ids("loadbalancer"), cloud.ids("pool")

    wider = {"same_network": same_network, "cidr": "10.1.0.0/23"}
    assert stack.update(BEHIND, parameters=wider) == "UPDATE_COMPLETE", stack.reason

    [member] = shown(cloud, f"pools/{stack['pool'].physical_id}/members")
    assert cloud.get("subnet", member["subnet_id"])["cidr"] == "10.1.0.0/23"
    assert (cloud.ids("loadbalancer"), cloud.ids("pool")) == before


def test_the_port_that_outlives_a_deleted_pool_goes_with_the_load_balancer(stack, cloud):
    assert stack.create(BEHIND) == "CREATE_COMPLETE"
    cloud.call("DELETE", f"/load-balancer/v2/lbaas/pools/{stack['pool'].physical_id}")

    assert stack.delete() == "DELETE_COMPLETE", stack.reason
    assert cloud.everything() == {}


def test_a_member_that_is_refused_while_its_pool_is_busy_is_not_taken_for_gone(front, bench, cloud):
    pool = front["pool"].physical_id
    member = bench.create("OS::Octavia::PoolMember", {"pool": pool, "address": "10.0.0.99", "protocol_port": 80})
    cloud.tamper("pool", pool, status="PENDING_UPDATE")

    waiting = member.kind.delete(member.ctx, member.thing)

    cloud.tamper("pool", pool, status="ACTIVE")
    assert (waiting.reason, waiting.progress) == ("the load balancer is busy with another change", None)
    assert member.id in cloud.ids("member")


@pytest.mark.parametrize(("kind", "path"), [("pool", "pool"), ("l7policy", "first")])
def test_a_pool_or_policy_in_error_is_replaced_with_its_parts_and_can_be_deleted(front, cloud, kind, path):
    old, balancers = front[path].physical_id, cloud.ids("loadbalancer")
    cloud.tamper(kind, old, status="ERROR")

    assert front.update(FRONT, converge=True) == "UPDATE_COMPLETE", front.reason

    assert old not in cloud.ids(kind)
    assert (len(served(cloud)[1]), len(cloud.ids("l7rule")), cloud.ids("loadbalancer")) == (3, 1, balancers)
    cloud.tamper(kind, front[path].physical_id, status="ERROR")
    assert front.delete() == "DELETE_COMPLETE", front.reason
    assert cloud.everything() == {}


def test_an_option_that_the_provider_lacks_is_asked_for_once(stack, cloud):
    assert stack.create(BEHIND.replace("ROUND_ROBIN", "SOURCE_IP_PORT")) == "CREATE_FAILED"

    assert "does not support a requested option" in stack.reason
    assert cloud.calls("POST").count("POST /lbaas/pools") == 1


def test_a_subnet_is_not_replaced_at_the_cost_of_somebody_elses_member(front, cloud):
    body = {"member": {"address": "10.0.0.99", "protocol_port": 80}}
    cloud.call("POST", f"/load-balancer/v2/lbaas/pools/{front['pool'].physical_id}/members", body)
    before = cloud.everything()

    assert front.update(FRONT, parameters={"cidr": "10.0.0.0/23"}) == "UPDATE_FAILED"
    assert cloud.everything() == before


def test_a_stack_whose_load_balancer_is_in_error_can_be_deleted(front, cloud):
    cloud.tamper("loadbalancer", front["balancer"].physical_id, status="ERROR")

    assert front.delete() == "DELETE_COMPLETE", front.reason
    assert cloud.everything() == {}


def test_a_load_balancer_in_error_is_replaced_with_all_its_parts(front, cloud):
    old = front["balancer"].physical_id
    cloud.tamper("loadbalancer", old, status="ERROR")

    assert front.update(FRONT, converge=True) == "UPDATE_COMPLETE", front.reason

    assert cloud.ids("loadbalancer") == [front["balancer"].physical_id] != [old]
    assert len(served(cloud)[1]) == len(cloud.ids("member")) == 3


def test_a_part_does_not_wait_for_another_stacks_load_balancer_in_error_nor_delete_it(front, cloud):
    other, balancer = type(front)(front.actor, "other"), front["balancer"].physical_id
    assert other.create(MEMBER, parameters={"pool": front["pool"].physical_id}) == "CREATE_COMPLETE"
    cloud.tamper("loadbalancer", balancer, status="ERROR")

    assert other.delete() == "DELETE_FAILED"

    assert f"load balancer {balancer} is in ERROR" in other.reason
    assert (cloud.ids("loadbalancer"), len(cloud.ids("member"))) == ([balancer], 4)


def test_somebody_elses_listener_keeps_the_load_balancer(front, cloud):
    body = {"loadbalancer_id": front["balancer"].physical_id, "protocol": "TCP", "protocol_port": 22}
    stray = cloud.call("POST", "/load-balancer/v2/lbaas/listeners", {"listener": body})["listener"]["id"]

    assert front.delete() == "DELETE_FAILED"

    assert stray in front.reason
    assert cloud.ids("listener") == [stray]


def test_a_duplicate_is_a_failure_that_names_the_original_and_not_a_wait(front, cloud):
    other, pool = type(front)(front.actor, "other"), front["pool"].physical_id
    body = {"member": {"address": "10.0.0.99", "protocol_port": 80, "weight": 7}}
    original = cloud.call("POST", f"/load-balancer/v2/lbaas/pools/{pool}/members", body)["member"]["id"]

    assert other.create(MEMBER, parameters={"pool": pool}) == "CREATE_FAILED"

    assert "already using ip 10.0.0.99" in other.reason
    assert original in str(other.causes)


def test_another_stacks_member_is_not_taken_over(front, cloud):
    other, members = type(front)(front.actor, "other"), cloud.ids("member")
    twin = MEMBER.replace("10.0.0.99", "10.0.0.10")

    assert other.create(twin, parameters={"pool": front["pool"].physical_id}) == "CREATE_FAILED"

    assert "members/0 of stack web" in other.reason
    assert (other.delete(), cloud.ids("member")) == ("DELETE_COMPLETE", members)


@pytest.mark.parametrize(
    ("name", "properties", "where"),
    [
        (
            "Listener",
            {"loadbalancer": "b", "protocol": "TERMINATED_HTTPS", "protocol_port": 1},
            "default_tls_container_ref",
        ),
        ("Pool", {"protocol": "TCP", "lb_algorithm": "SOURCE_IP"}, "listener"),
        (
            "Pool",
            {
                "listener": "l",
                "protocol": "TCP",
                "lb_algorithm": "SOURCE_IP",
                "session_persistence": {"type": "APP_COOKIE"},
            },
            "cookie_name",
        ),
        (
            "HealthMonitor",
            {"pool": "p", "type": "TCP", "delay": 1, "timeout": 1, "max_retries": 1, "url_path": "/"},
            "url_path",
        ),
        ("L7Policy", {"listener": "l", "action": "REDIRECT_TO_URL"}, "redirect_url"),
        ("L7Policy", {"listener": "l", "action": "REJECT", "redirect_pool": "p"}, "redirect_pool"),
        ("L7Rule", {"l7policy": "p", "type": "COOKIE", "compare_type": "EQUAL_TO", "value": "v"}, "key"),
    ],
)
def test_what_octavia_would_refuse_is_found_beforehand(bench, name, properties, where):
    assert [flaw.where[-1] for flaw in bench.flaws(f"OS::Octavia::{name}", properties)] == [where]


def test_a_member_whose_tags_change_keeps_its_token(stack, cloud):
    tagged = FRONT.replace("protocol_port: 80}\n  third", "protocol_port: 80, tags: [blue]}\n  third")
    stack.create(FRONT)

    assert stack.update(tagged) == "UPDATE_COMPLETE"

    member = stack["members/0"]
    url = f"/load-balancer/v2/lbaas/pools/{member.values['pool']}/members/{member.physical_id}"
    assert sorted(cloud.call("GET", url)["member"]["tags"]) == [f"anneal:{member.id}", "blue"]


@pytest.mark.parametrize("change", ["position: 25", None], ids=["updated", "deleted"])
def test_a_retry_finds_that_the_load_balancer_above_a_refused_part_is_in_error(front, cloud, change):
    old = front["balancer"].physical_id
    cloud.tamper("loadbalancer", old, status="ERROR")
    lines = [line for line in FRONT.splitlines() if change or not line.startswith("  second:")]
    assert front.update("\n".join(lines).replace("position: 20", change or "")) == "UPDATE_FAILED"

    assert front.retry() == "UPDATE_COMPLETE", front.reason

    assert cloud.ids("loadbalancer") == [front["balancer"].physical_id] != [old]
