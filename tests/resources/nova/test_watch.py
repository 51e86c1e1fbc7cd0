import json
from collections import Counter
from types import SimpleNamespace
from unittest.mock import Mock

from resources.contract import Context, NotYet
from resources.nova import addresses
from resources.nova.servers import watch
from tests.benchmarks.fleet import Fleet
from tests.engine.templates import LAN
from tests.fixtures.stack import DrivenStack


class Listing:
    """A cloud in which these servers are building."""

    def __init__(self, building):
        self.building = building
        self.asked = 0

    def rows(self, service, path, key, params, microversion):
        assert params == {"status": "BUILD"}
        self.asked += 1
        return [{"id": name} for name in self.building]


def after(seconds, cloud, progress=None):
    return Context(cloud, None, None, "token", "name", now=seconds, progress=progress or {})


def test_many_building_servers_share_one_listing(monkeypatch):
    monkeypatch.setattr(watch, "FRESH", 3600)
    ctx = after(0, Listing("abcdefgh"))
    for name in "ab":
        assert not watch.still_building(ctx, name), "a few servers look for themselves"

    assert [name for name in "abcdefghz"[::-1] if watch.still_building(ctx, name)] == list("hgfedcba")
    assert ctx.cloud.asked == 1
    assert watch.still_building(ctx, "y"), "a newcomer waits for a list that could have it"


def test_an_old_listing_is_not_used(monkeypatch):
    monkeypatch.setattr(watch, "FRESH", 1e-9)
    ctx = after(0, Listing("abc"))
    assert [watch.still_building(ctx, name) for name in "abc"][-1]

    ctx.cloud.building = "ab"

    assert not watch.still_building(ctx, "c")


def test_shared_polls_back_off_and_a_server_looks_for_itself_once_a_minute(monkeypatch):
    monkeypatch.setattr(watch, "CROWD", 1)
    monkeypatch.setattr(watch, "time", SimpleNamespace(monotonic=lambda: 0.0))
    cloud = Listing("a")
    pauses = [watch.still_building(after(seconds, Listing("a")), "a").seconds for seconds in (0, 20, 30, 59)]
    assert pauses == [0.75, 0.75, 1.5, 1.5]

    assert not watch.still_building(after(61, cloud), "a")

    progress = watch.looked(after(61, cloud), NotYet()).progress
    assert watch.still_building(after(65, cloud, progress), "a")


def test_a_fleet_resolves_each_name_once_and_an_update_of_nothing_asks_nothing(stack, cloud):
    template = json.dumps(Fleet(8).template)
    assert stack.create(template) == "CREATE_COMPLETE"
    lookups = Counter(call.rpartition("/")[2] for call in cloud.calls("GET"))
    assert [lookups[name] for name in ("images", "flavors", "networks")] == [2, 2, 2], "to validate, and to run"

    cloud.clear_calls()
    assert stack.update(template) == "UPDATE_COMPLETE"

    assert cloud.calls() == []


def test_each_further_server_with_its_port_and_address_costs_a_fixed_number_of_calls(actor, cloud, monkeypatch):
    monkeypatch.setattr(watch, "of", lambda cloud: watch.Watch())  # nothing is shared: that depends on timing

    def calls(servers):
        stack, counts = DrivenStack(actor, f"of{servers}"), []
        for action in (lambda: stack.create(json.dumps(Fleet(servers).template)), stack.delete):
            cloud.clear_calls()
            assert action().endswith("COMPLETE")
            counts.append(len(cloud.calls()))
        return counts

    calls(1)
    to_create, to_delete = ((many - few) / 5 for few, many in zip(calls(2), calls(7), strict=True))
    assert (to_create, to_delete) == (8, 8), "three of those for a delete are looks, to tell what goes along"


def test_servers_that_began_together_read_their_network_and_subnet_once():
    cloud = Mock(call=Mock(return_value={"network": {"id": "n"}, "subnet": {"id": "s"}}))
    for address in ("10.0.0.1", "10.0.0.2"):
        fixed = [{"subnet_id": "s", "ip_address": address}]
        port = {"id": "p", "network_id": "n", "mac_address": "m", "fixed_ips": fixed}
        found = addresses.by_network(after(60, cloud), {"addresses": {}}, [port], [], shared=True)
        assert found["networks"] == {"n": [address]}

    assert [call.args[2] for call in cloud.call.call_args_list] == ["/networks/n", "/subnets/s"]


def test_a_new_server_sees_the_name_that_its_network_has_just_been_given(stack, monkeypatch):
    def with_servers(name, *servers):
        template = LAN.replace("OS::Neutron::Net}", f"OS::Neutron::Net, properties: {{name: {name}}}}}")
        boot = "image: cirros, flavor: m1.tiny, networks: [subnet: {get_resource: subnet}]"
        return template + "".join(f"  {s}: {{type: OS::Nova::Server, properties: {{{boot}}}}}\n" for s in servers)

    monkeypatch.setattr(watch, "FRESH", 3600)
    stack.create(with_servers("old", "first"))
    assert stack.update(with_servers("new", "first", "second")) == "UPDATE_COMPLETE"
    assert set(stack["second"].attributes["networks"]) == {"new", stack["net"].physical_id}
