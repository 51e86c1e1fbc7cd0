"""Calls that need agents or a service role, which no test cloud has: checked as they are sent."""

from resources.contract import Change, Thing
from resources.registry import all_types
from tests.resources.bench import Bench


class Recorder:
    def __init__(self, row):
        self.row, self.changes = row, []

    def rows(self, service, path, key):
        return [{"id": "old"}, {"id": "kept"}]

    def call(self, service, method, path, body=None, *, microversion=None):
        if method != "GET":
            self.changes.append((method, path, body))
        return dict.fromkeys(("network", "router", "port"), self.row)


def changes_of(name, old, new, **row):
    cloud = Recorder({"id": "x", **row})
    ctx = Bench(cloud).prepare("OS::Neutron::Net", {}).ctx
    all_types()[f"OS::Neutron::{name}"].update(ctx, Thing("x", old), Change(new, frozenset(new)))
    return cloud.changes


def test_only_the_agents_that_differ_are_touched():
    assert changes_of("Net", {}, {"dhcp_agent_ids": ["kept", "new"]}) == [
        ("DELETE", "/agents/old/dhcp-networks/x", None),
        ("POST", "/agents/new/dhcp-networks", {"network_id": "x"}),
    ]
    assert changes_of("Router", {}, {"l3_agent_ids": ["kept", "new"]}) == [
        ("DELETE", "/agents/old/l3-routers/x", None),
        ("POST", "/agents/new/l3-routers", {"router_id": "x"}),
    ]


def test_a_binding_profile_keeps_novas_keys():
    old, new = ({"value_specs": {"binding:profile": profile}} for profile in ({"a": 1, "b": 1}, {"a": 2}))
    changes = changes_of("Port", old, new, **{"binding:profile": {"a": 1, "b": 1, "pci_slot": "0"}})
    assert changes == [("PUT", "/ports/x", {"port": {"binding:profile": {"pci_slot": "0", "a": 2}}})]
