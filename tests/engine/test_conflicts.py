"""What is in a step's way gives way, whatever else the operation is doing and whether or not a type foretold it."""

import pytest

from resources.contract import InUse, NotYet
from resources.neutron.networks.net import Net
from resources.neutron.ports.port import Port
from stacks.operations.stacks.waiting import waits_of
from tests.engine.templates import LAN, WAIT

ADDRESSED = """  %s:
    type: OS::Neutron::Port
    depends_on: [%s]
    properties: {network: {get_resource: net}, fixed_ips: [ip_address: 10.0.0.%d]}
"""
NETS = "resources:\n  a: {type: OS::Neutron::Net, properties: {name: %s}}\n"


def ports(*hosts):
    return LAN + "".join(ADDRESSED % (f"p{n}", "subnet", host) for n, host in enumerate(hosts))


def addresses(stack, cloud, count):
    rows = (cloud.get("port", stack[f"p{n}"].physical_id) for n in range(count))
    return [int(fixed["ip_address"].rpartition(".")[2]) for row in rows for fixed in row["fixed_ips"]]


@pytest.mark.parametrize(("before", "after"), [((5, 6), (6, 5)), ((5, 6, 7), (6, 7, 5))], ids=["swap", "rotate"])
def test_ports_trade_addresses_while_something_else_waits(stack, cloud, before, after):
    stack.create(ports(*before))
    stack.update(ports(*after) + WAIT, wait=False)
    assert (stack.work(), addresses(stack, cloud, len(after))) == ("UPDATE_IN_PROGRESS", list(after))


def test_a_step_says_which_path_it_waits_for(stack, cloud):
    stack.create(ports(5))
    stack.update(LAN + WAIT + ADDRESSED % ("p0", "wait", 6) + ADDRESSED % ("p1", "subnet", 5), wait=False)
    stack.work()
    [reason] = [wait.reason for wait in waits_of(stack.row, stack.row.operation) if wait.path == "p1"]
    assert reason.startswith("It waits for p0, which holds the ")
    stack.signal("handle", {})
    assert (stack.finish(), addresses(stack, cloud, 2)) == ("UPDATE_COMPLETE", [6, 5])


@pytest.mark.parametrize("outgoing", [True, False])
def test_what_the_cloud_blames_gives_way_only_if_it_is_outgoing(stack, cloud, monkeypatch, outgoing):
    old = "  old: {type: OS::Neutron::Net}\n"
    stack.create(NETS % "one" + old)
    blamed, update = stack["old"].physical_id, Net.update

    def refusing(self, ctx, thing, change):
        if cloud.get("network", blamed):
            raise InUse(f"It is in use by {blamed}.", status=409)
        return update(self, ctx, thing, change)

    monkeypatch.setattr(Net, "update", refusing)
    assert stack.update(NETS % "two" + old * (not outgoing)) == ("UPDATE_COMPLETE" if outgoing else "UPDATE_FAILED")
    assert cloud.get("network", stack["a"].physical_id)["name"] == ("two" if outgoing else "one")
    assert (cloud.get("network", blamed) is None) == outgoing


@pytest.mark.parametrize("longest_held_wait", [2, 0], ids=["in one slice", "over many"])
def test_steps_on_one_parent_take_turns(stack, cloud, monkeypatch, longest_held_wait):
    stack.create(ports(5, 6, 7))
    calls, update = [], Port.update

    def slow(self, ctx, thing, change):
        calls.append(thing.physical_id)
        return update(self, ctx, thing, change) if calls.count(thing.physical_id) > 2 else NotYet(seconds=0.02)

    monkeypatch.setattr(Port, "update", slow)
    monkeypatch.setattr(Port, "acts_on", ("network",))
    monkeypatch.setattr("stacks.engine.runtime.lease.LONGEST_HELD_WAIT", longest_held_wait)
    assert (stack.update(ports(15, 16, 17)), addresses(stack, cloud, 3)) == ("UPDATE_COMPLETE", [15, 16, 17])
    assert calls == sorted(calls, key=calls.index)
