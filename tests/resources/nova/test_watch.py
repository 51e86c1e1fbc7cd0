from resources.nova import watch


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
