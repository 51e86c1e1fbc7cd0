"""Holds a preview's quota figures against a real Nova, Neutron and Cinder, which must enforce their quotas.

It runs only if ANNEAL_TEST_CLOUD and ANNEAL_TEST_ADMIN_CLOUD name a member's and an admin's entry of clouds.yaml, and
works in a tenant of its own. With what a preview says is needed, each operation must succeed, and with one less, fail.
"""

import os
from contextlib import closing

import pytest
from openstack.config import OpenStackConfig

from resources.cloud import OpenStack
from resources.cloud.quotas import read_limits
from stacks.models import Project, Role
from stacks.operations.access import Actor
from stacks.operations.stacks import quotas
from tests.fixtures.stack import DrivenStack
from tests.histories.every_type.tenants import entry_named, new_tenant
from tests.operations.stacks.test_quotas import FILES, FLEET

pytestmark = pytest.mark.skipif(not os.environ.get("ANNEAL_TEST_ADMIN_CLOUD"), reason="needs a real cloud")

ROOMY = {
    "compute": dict.fromkeys(("instances", "cores", "key_pairs", "server_groups"), 50) | {"ram": 50_000},
    "network": dict.fromkeys(
        ("network", "subnet", "port", "router", "floatingip", "security_group", "security_group_rule"), 50
    ),
    "block-storage": dict.fromkeys(("volumes", "gigabytes", "gigabytes___DEFAULT__"), 50),
}
MORE = """
  router: {type: OS::Neutron::Router, properties: {external_gateway_info: {network: public}}}
  interface:
    type: OS::Neutron::RouterInterface
    properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}
  address: {type: OS::Neutron::FloatingIP, properties: {floating_network: public}}
  firewall: {type: OS::Neutron::SecurityGroup, properties: {rules: [protocol: icmp]}}
  key: {type: OS::Nova::KeyPair, properties: {name: anneal-quota-trial}}
  apart: {type: OS::Nova::ServerGroup}
  disk: {type: OS::Cinder::Volume, properties: {size: 1}}
"""
FIRST = FLEET + MORE
GROWN = FIRST.replace("size: 1", "size: 3").replace("protocol: icmp", "protocol: udp")
ROLLED = GROWN.replace("update_policy: {}", "update_policy: {rolling_update: {max_batch_size: 1}}")
# What is asked for, and the quotas of which one less is tried first. Nova's is tried with one boot at a time: its API
# lets boots that race all pass, and leaves the second check to its conductor.
CHANGES = {
    "create": (FIRST, {"count": 2}, []),
    "replace": (FIRST, {"count": 2, "data": "b"}, ["port"]),
    "resize": (GROWN, {"count": 2, "data": "b", "flavor": "m1.medium"}, ["gigabytes"]),
    "roll": (ROLLED, {"count": 2, "data": "c", "flavor": "m1.medium"}, ["instances"]),
}


def entry(variable):
    name = os.environ[variable]
    config = OpenStackConfig().get_one(name).config
    return entry_named(name) | {key: value for key, value in config.items() if key.endswith("_endpoint_override")}


class Quotas:
    def __init__(self, admin, tenant):
        self.admin, self.tenant = admin, tenant

    def set(self, service, limits):
        path, key = ("/quotas", "quota") if service == "network" else ("/os-quota-sets", "quota_set")
        self.admin.call(service, "PUT", f"{path}/{self.tenant}", {key: limits})

    def leave(self, needs, *, one_less_of=""):
        for service, roomy in ROOMY.items():
            tight = {n.name: n.used + n.needed - (n.name == one_less_of) for n in needs if n.service == service}
            self.set(service, roomy | tight)


@pytest.fixture
def tenant(transactional_db, monkeypatch):
    monkeypatch.setattr(quotas, "PATIENCE", 60)
    admin = entry("ANNEAL_TEST_ADMIN_CLOUD")
    with new_tenant(admin, entry("ANNEAL_TEST_CLOUD"), "member") as own, closing(OpenStack(admin)) as cloud:
        limits = Quotas(cloud, own["auth"]["project_id"])
        project = Project.objects.create(name="trial", cloud=own, cloud_tenant=limits.tenant)
        stack = DrivenStack(Actor("tester", project, Role.ADMIN))
        stack.create("resources: {}")
        yield stack, limits, OpenStack(own)
        stack.delete(wait=False)
        assert done(stack) == "DELETE_COMPLETE", stack.reason
        for service in ROOMY:
            cloud.call(service, "DELETE", f"/{'quotas' if service == 'network' else 'os-quota-sets'}/{limits.tenant}")


def done(stack):
    return stack.work(longest_wait=60)


def test_an_operation_takes_just_what_its_preview_says(tenant):
    stack, limits, cloud = tenant
    for name, (template, parameters, tried) in CHANGES.items():
        inputs = {"files": FILES, "parameters": parameters}
        for quota in [*tried, ""]:
            limits.leave([])
            needs = stack.preview(template, **inputs).quotas
            limits.leave(needs, one_less_of=quota)
            preview = stack.preview(template, **inputs)
            print(name, f"with one less of {quota}" if quota else "", [need.text for need in preview.quotas])
            assert ([need.name for need in preview.quotas if need.short], preview.quota_gaps) == (quota.split(), ())
            stack.update(template, **inputs, wait=False)
            status = done(stack)
            print(" ", stack.reason)
            assert status == ("UPDATE_FAILED" if quota else "UPDATE_COMPLETE")
            if quota:
                assert "quota" in stack.reason.lower() or "exceeded" in stack.reason.lower()
                limits.leave([])
                stack.roll_back(wait=False)
                assert done(stack) == "ROLLBACK_COMPLETE", stack.reason
        if name == "create":  # nothing is made only for a while, so the services' own counts grow by as much
            now = {n: row.used for each in ROOMY for n, row in read_limits(cloud, each, key_pairs=True).items()}
            assert {need.name: now[need.name] - need.used for need in needs} == {n.name: n.needed for n in needs}
