"""Changes to a routed network, carried out by the engine, that only work if claims and dependencies are right."""

import copy
import time

import pytest
import yaml

from resources.neutron.unique import UniqueObject
from resources.registry import all_types
from resources.schema import Text
from stacks.engine.runtime import clouds


def ref(name):
    return {"get_resource": name}


ROUTE = {"destination": "10.30.0.0/24", "nexthop": "10.20.0.9"}
SITE = {
    "net": ("Net", {}),
    "subnet": ("Subnet", {"network": ref("net"), "cidr": "10.20.0.0/24"}),
    "router": ("Router", {}),
    "gateway": ("RouterGateway", {"router_id": ref("router"), "network": "public"}),
    "interface": ("RouterInterface", {"router": ref("router"), "subnet": ref("subnet")}),
    "routes": ("ExtraRouteSet", {"router": ref("router"), "routes": [ROUTE]}),
    "group": ("SecurityGroup", {"rules": [{"protocol": "icmp"}]}),
    "rule": ("SecurityGroupRule", {"security_group": ref("group"), "protocol": "udp"}),
    "port": (
        "Port",
        {"network": ref("net"), "fixed_ips": [{"ip_address": "10.20.0.10"}], "security_groups": [ref("group")]},
    ),
    "ip": ("FloatingIP", {"floating_network": "public"}),
    "link": ("FloatingIPAssociation", {"floatingip_id": ref("ip"), "port_id": ref("port")}),
}
DIRECT = {
    **{name: entry for name, entry in SITE.items() if name != "link"},
    "ip": ("FloatingIP", {"floating_network": "public", "port_id": ref("port")}),
}
sites = pytest.mark.parametrize("site", [SITE, DIRECT], ids=["association", "port_id"])


def template(site, **changes):
    resources = {
        name: {"type": f"OS::Neutron::{kind}", "properties": {**copy.deepcopy(properties), **changes.get(name, {})}}
        for name, (kind, properties) in site.items()
    }
    return yaml.safe_dump({"resources": resources})


def assert_reachable(stack, cloud, floating_ip):
    ids = stack.ids()
    row = cloud.get("floatingip", floating_ip)
    assert (row["port_id"], row["router_id"], row["fixed_ip_address"]) == (ids["port"], ids["router"], "10.20.0.10")
    assert cloud.get("router", ids["router"])["routes"] == [ROUTE]
    rules = cloud.get("security_group", ids["group"])["security_group_rules"]
    assert {rule["protocol"] for rule in rules} == {None, "icmp", "udp"}
    assert stack.check() == "CHECK_COMPLETE", stack.reason


@sites
@pytest.mark.parametrize("path", ["net", "subnet", "router", "gateway", "interface", "routes", "group", "rule", "port"])
def test_any_part_can_be_replaced_and_the_floating_ip_stays(stack, cloud, site, path):
    assert stack.create(template(site)) == "CREATE_COMPLETE", stack.reason
    floating_ip = stack.ids()["ip"]

    stack.mark(path)
    assert stack.update(template(site)) == "UPDATE_COMPLETE", stack.reason

    assert_reachable(stack, cloud, floating_ip)
    assert stack.delete() == "DELETE_COMPLETE", stack.reason
    assert cloud.find("port") == []


@sites
def test_a_failed_replacement_gives_back_the_address_and_its_floating_ip(stack, cloud, site):
    assert stack.create(template(site)) == "CREATE_COMPLETE", stack.reason
    before = stack.ids()
    cloud.fault("POST", "/ports", status=400)

    assert stack.update(template(site, port={"mac_address": "fa:16:3e:00:00:01"})) == "UPDATE_FAILED"

    assert cloud.get("floatingip", before["ip"])["port_id"] == before["port"]


def test_an_association_can_become_a_property_and_back(stack, cloud):
    assert stack.create(template(SITE)) == "CREATE_COMPLETE", stack.reason
    floating_ip = stack.ids()["ip"]
    for site in (DIRECT, SITE):
        assert stack.update(template(site)) == "UPDATE_COMPLETE", stack.reason
        assert_reachable(stack, cloud, floating_ip)


@pytest.mark.parametrize(
    ("path", "written"),
    [
        ("/qos/policies", "{type: OS::Neutron::QoSPolicy}"),
        ("/address-scopes", "{type: OS::Neutron::AddressScope}"),
        (
            "/rbac-policies",
            "{type: OS::Neutron::RBACPolicy, properties: "
            "{object_type: network, object_id: {get_resource: net}, action: access_as_shared, target_tenant: other}}",
        ),
    ],
    ids=["qos", "address scope", "grant"],
)
def test_a_type_whose_extension_is_missing_says_so_and_can_be_deleted(
    stack, cloud, monkeypatch, settings, path, written
):
    settings.ANNEAL_OPEN_TYPES = ["OS::Neutron::QoS*"]
    for method in ("GET", "POST"):
        cloud.fault(method, f"{path}*", status=404, type="HTTPNotFound", message="The resource could not be found.")
    assert clouds.cloud_for(stack.actor.project).supports("network", extension="qos")  # validation remembers this
    monkeypatch.setattr("stacks.sandbox.neutron.about.EXTENSIONS", ("router",))
    template = f"resources: {{net: {{type: OS::Neutron::Net}}, extra: {written}}}"
    assert stack.create(template) == "CREATE_FAILED"
    reason = stack.reason
    assert (stack.delete(), cloud.everything()) == ("DELETE_COMPLETE", {})
    assert "lacks the extension" in reason


def test_a_subnet_pool_leaves_its_address_scope_for_its_successor(stack, cloud):
    stack.create("""
resources:
  scope: {type: OS::Neutron::AddressScope}
  pool: {type: OS::Neutron::SubnetPool, properties: {prefixes: [10.40.0.0/24], address_scope: {get_resource: scope}}}
""")
    ids = stack.ids()
    stack.mark("pool")
    cloud.fault("POST", "/subnetpools", status=403, count=1)
    assert stack.retry() == "UPDATE_FAILED"
    assert cloud.get("subnetpool", ids["pool"])["address_scope_id"] == ids["scope"]

    assert stack.retry() == "UPDATE_COMPLETE", stack.reason

    [pool] = cloud.find("subnetpool", address_scope_id=ids["scope"])
    assert cloud.ids("subnetpool") == [pool["id"]] != [ids["pool"]]


def test_a_preview_stops_at_a_subnet_that_a_port_which_stays_was_put_on(stack, cloud):
    without = """
resources:
  net: {type: OS::Neutron::Net}
  port: {type: OS::Neutron::Port, properties: {network: {get_resource: net}}}
"""
    subnet = "  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.41.0.0/24}}"
    stack.create(without + subnet)
    things = cloud.everything()

    [stop] = [step for step in stack.preview(without).steps if step.action == "stop"]

    assert (stop.path, "while port is on it" in stop.because) == ("subnet", True)
    assert (stack.update(without), cloud.everything()) == ("UPDATE_FAILED", things)


def test_a_grant_that_has_drifted_is_not_taken_over_by_another_of_the_same_stack(stack, cloud, monkeypatch):
    shared = "object_type: network, object_id: {get_resource: net}, action: access_as_shared"
    grant = f"  to_%s: {{type: OS::Neutron::RBACPolicy, properties: {{{shared}, target_tenant: %s}}}}\n"
    template = "resources:\n  net: {type: OS::Neutron::Net}\n" + grant % ("one", "a" * 32)
    stack.create(template)
    cloud.change("rbac_policy", stack["to_one"].physical_id, target_tenant="b" * 32)

    assert stack.update(template + grant % ("two", "b" * 32)) == "UPDATE_FAILED"
    assert "which to_one keeps" in stack.reason

    def observe_slowly(*given):
        """The second look is to_two's. It is taken before to_one has been put back, and is answered after that."""
        seen = observe(*given)
        time.sleep(next(delays, 0))
        return seen

    policies = type(all_types()["OS::Neutron::RBACPolicy"])
    observe, delays = policies.observe, iter([0, 0.6])
    monkeypatch.setattr(policies, "observe", observe_slowly)
    cloud.fault("PUT", "/rbac-policies/*", "delay", seconds=0.2)
    assert stack.retry() == "UPDATE_COMPLETE", stack.reason

    grants = [cloud.get("rbac_policy", stack[path].physical_id) for path in ("to_one", "to_two")]
    assert [grant["target_tenant"] for grant in grants] == ["a" * 32, "b" * 32]


GRANT_BY_NAME = """
resources:
  net: {type: OS::Neutron::Net, properties: {name: shop}}
  grant:
    type: OS::Neutron::RBACPolicy
    depends_on: net
    properties: {object_type: network, object_id: shop, action: access_as_shared, target_tenant: %s}
""" % ("a" * 32)


@pytest.mark.parametrize("earlier", [False, True], ids=["made now", "recorded by name"])
def test_a_grant_follows_the_name_to_the_network_that_replaces_its_own(stack, cloud, monkeypatch, earlier):
    with monkeypatch.context() as release:
        if earlier:
            policies, body = type(all_types()["OS::Neutron::RBACPolicy"]), UniqueObject.create_body

            def looked_up(self, ctx, values):
                return body(self, ctx, values) | {"object_id": cloud.ids("network")[0]}

            release.setitem(policies.properties, "object_id", Text())
            release.setattr(policies, "create_body", looked_up)
        assert stack.create(GRANT_BY_NAME) == "CREATE_COMPLETE", stack.reason
    grants = cloud.ids("rbac_policy")
    namesake = cloud.add_network(name="shop")
    assert (stack.update(GRANT_BY_NAME), cloud.ids("rbac_policy")) == ("UPDATE_COMPLETE", grants)
    cloud.remove("network", namesake)
    stack.mark("net")
    preview = stack.preview(GRANT_BY_NAME)

    assert stack.update(GRANT_BY_NAME, confirmed=preview) == "UPDATE_COMPLETE", stack.reason

    assert [cloud.get("rbac_policy", id)["object_id"] for id in cloud.ids("rbac_policy")] == cloud.ids("network")
    assert {(step.path, step.action) for step in preview.changes} >= {("grant", "replace"), ("net", "replace")}


TRUNKED = """
resources:
  net: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: %s}}
  parent: {type: OS::Neutron::Port, properties: {network: {get_resource: net}}}
  tagged: {type: OS::Neutron::Port, properties: {network: {get_resource: net}}}
  trunk:
    type: OS::Neutron::Trunk
    properties:
      port: {get_resource: parent}
      sub_ports: [{port: {get_resource: tagged}, segmentation_type: vlan, segmentation_id: 10}]
"""


def test_a_trunk_goes_before_its_parent_port_when_their_subnet_is_widened(stack, cloud):
    stack.create(TRUNKED % "10.20.0.0/24")

    assert stack.update(TRUNKED % "10.20.0.0/23") == "UPDATE_COMPLETE", stack.reason

    [trunk] = cloud.find("trunk")
    held = [trunk["port_id"], *(sub["port_id"] for sub in trunk["sub_ports"])]
    assert held == [stack["parent"].physical_id, stack["tagged"].physical_id]


@sites
def test_a_retained_floating_ip_is_not_shown_to_stop_the_delete_of_what_it_led_through(stack, cloud, site):
    retaining = yaml.safe_load(template(site))
    retaining["resources"]["ip"]["deletion_policy"] = "Retain"
    stack.create(yaml.safe_dump(retaining))
    address = stack["ip"].physical_id

    assert "stop" not in {step.action for step in stack.preview("resources: {}").steps}

    assert (stack.update("resources: {}"), cloud.everything()) == ("UPDATE_COMPLETE", {"floatingip": [address]})


def test_a_preview_says_that_ports_lose_the_addresses_that_a_subnet_gave_them_unasked(stack, cloud):
    automatic = {"network": ref("net"), "cidr": "fd00:1::/64", "ip_version": 6, "ipv6_address_mode": "slaac"}
    plain = {"net": SITE["net"], "subnet": SITE["subnet"], "port": ("Port", {"network": ref("net")})}
    stack.create(template(plain | {"six": ("Subnet", automatic)}))

    [going] = [step for step in stack.preview(template(plain)).changes if step.path == "six"]

    assert going.interrupts
    assert stack.update(template(plain)) == "UPDATE_COMPLETE"
    assert len(cloud.get("port", stack["port"].physical_id)["fixed_ips"]) == 1


def test_subnets_move_to_another_pool_together(stack, cloud):
    def from_pool(name):
        taken = ("Subnet", {"network": ref("net"), "subnetpool": ref(name), "prefixlen": 26})
        pool = ("SubnetPool", {"prefixes": ["10.40.0.0/24"]})
        return template({"net": SITE["net"], name: pool, "one": taken, "other": copy.deepcopy(taken)})

    stack.create(from_pool("old"))

    assert stack.update(from_pool("new")) == "UPDATE_COMPLETE", stack.reason

    assert [cloud.get("subnet", id)["subnetpool_id"] for id in cloud.ids("subnet")] == cloud.ids("subnetpool") * 2


def test_a_router_keeps_its_own_gateway_when_a_resource_that_shared_it_goes(stack, cloud):
    own = {"router": ("Router", {"external_gateway_info": {"network": "public"}})}
    stack.create(template(own | {"gateway": SITE["gateway"]}))

    assert stack.update(template(own)) == "UPDATE_COMPLETE"

    assert cloud.get("router", stack["router"].physical_id)["external_gateway_info"]["network_id"] == cloud.public


def test_a_preview_says_that_a_new_port_would_land_on_the_subnet_that_goes(stack, cloud):
    stack.create(template({"net": SITE["net"], "subnet": SITE["subnet"]}))
    instead = template({"net": SITE["net"], "port": ("Port", {"network": ref("net")})})

    [stop] = [step for step in stack.preview(instead).steps if step.action == "stop"]

    assert (stop.path, "while port is on it" in stop.because) == ("subnet", True)
    assert (stack.update(instead), len(cloud.ids("subnet"))) == ("UPDATE_FAILED", 1)
