import json
from collections import Counter

from resources.nova import watch
from tests.benchmarks.fleet import Fleet
from tests.fixtures.stack import DrivenStack


class Listing:
    """A cloud that ignores the filter, as Nova does with some."""

    def __init__(self, statuses):
        self.statuses = statuses
        self.asked = 0

    def rows(self, service, path, key, params):
        self.asked += 1
        return [{"id": name, "status": status} for name, status in self.statuses.items()]


def test_many_building_servers_share_one_listing(monkeypatch):
    monkeypatch.setattr(watch, "FRESH", 3600)
    cloud = Listing({**dict.fromkeys("abcdefgh", "BUILD"), "z": "ACTIVE"})
    for name in "ab":
        assert not watch.still_building(cloud, name), "a few servers look for themselves"

    assert [name for name in "abcdefghz"[::-1] if watch.still_building(cloud, name)] == list("hgfedcba")
    assert cloud.asked == 1


def test_an_old_listing_is_not_used(monkeypatch):
    monkeypatch.setattr(watch, "FRESH", 0)
    cloud = Listing(dict.fromkeys("abc", "BUILD"))
    assert [watch.still_building(cloud, name) for name in "abc"][-1]

    cloud.statuses["c"] = "ACTIVE"

    assert not watch.still_building(cloud, "c")


def test_a_fleet_resolves_each_name_once_and_an_update_of_nothing_asks_nothing(stack, cloud):
    template = json.dumps(Fleet(8).template)
    assert stack.create(template) == "CREATE_COMPLETE"
    lookups = Counter(call.rpartition("/")[2] for call in cloud.calls("GET"))
    assert [lookups[name] for name in ("images", "flavors", "networks")] == [2, 2, 2], "to validate, and to run"

    cloud.clear_calls()
    assert stack.update(template) == "UPDATE_COMPLETE"

    assert cloud.calls() == []


def test_each_further_server_with_its_port_and_address_costs_a_fixed_number_of_calls(actor, cloud, monkeypatch):
    monkeypatch.setattr(watch, "CROWD", 100)  # what sharing saves depends on timing
    monkeypatch.setattr(watch, "FRESH", 3600)

    def calls(servers):
        stack, counts = DrivenStack(actor, f"of{servers}"), []
        for action in (lambda: stack.create(json.dumps(Fleet(servers).template)), stack.delete):
            cloud.clear_calls()
            assert action().endswith("COMPLETE")
            counts.append(len(cloud.calls()))
        return counts

    calls(1)
    assert [(many - few) / 5 for few, many in zip(calls(2), calls(7), strict=True)] == [6, 5]
