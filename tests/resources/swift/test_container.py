from urllib.parse import quote

import pytest

from resources.contract import Failure, InUse

CONTAINER = "OS::Swift::Container"


def path(cloud, *names):
    return "/".join([f"/object-store/v1/AUTH_{cloud.tenant}", *map(quote, names)])


def test_a_container_that_is_not_empty_is_deleted_only_with_purge_on_delete(bench, cloud, monkeypatch):
    monkeypatch.setattr("resources.swift.container.PURGED_AT_ONCE", 2)
    made, names = bench.create(CONTAINER, {"name": "photos"}), ["2020/é ?.jpg", "a/../b", "c%2F"]
    for name in names:
        cloud.call("PUT", path(cloud, "photos", name), b"12345")
    assert [bench.attribute(made, name) for name in ("ObjectCount", "BytesUsed")] == [3, 15]

    with pytest.raises(InUse, match="not empty"):
        bench.delete(made)
    assert [blocker.name for blocker in bench.blockers(made)] == names

    bench.delete(bench.update(made, {"name": "photos", "PurgeOnDelete": True}))
    assert cloud.everything() == {}


def test_somebody_elses_container_is_not_taken_over(bench, cloud):
    cloud.call("PUT", path(cloud, "backups"))

    with pytest.raises(Failure, match='already a container "backups"'):
        bench.create(CONTAINER, {"name": "backups", "X-Container-Read": ".r:*"})

    assert "x-container-read" not in cloud.request("HEAD", path(cloud, "backups")).headers


def test_another_container_that_has_taken_its_name_is_not_purged(bench, cloud):
    made = bench.create(CONTAINER, {"name": "logs", "PurgeOnDelete": True})
    cloud.call("DELETE", path(cloud, "logs"))
    cloud.call("PUT", path(cloud, "logs"))
    cloud.call("PUT", path(cloud, "logs", "theirs"), b"1")

    assert bench.observe(made).health == "missing"
    bench.delete(made)

    assert cloud.request("HEAD", path(cloud, "logs", "theirs")).status == 200


def test_account_metadata_is_set_watched_and_taken_back(bench, cloud):
    made = bench.create(CONTAINER, {"X-Account-Meta": {"Temp-URL-Key": "one", "quota": 5}})
    assert cloud.request("HEAD", path(cloud)).headers["x-account-meta-quota"] == "5"

    cloud.call("POST", path(cloud), headers={"X-Account-Meta-Temp-URL-Key": "two", "X-Account-Meta-Other": "theirs"})
    assert bench.drift(made) == {"X-Account-Meta": {"Temp-URL-Key": "two", "quota": "5"}}

    bench.update(made, {})
    assert [name.lower() for name in cloud.request("HEAD", path(cloud)).headers if "meta" in name.lower()] == [
        "x-account-meta-other"
    ]


def test_its_url_is_where_it_is_served(bench, cloud):
    made = bench.create(CONTAINER, {"name": "my site"})
    urls = [bench.attribute(made, name) for name in ("DomainName", "RootURL", "WebsiteURL")]
    assert urls == ["127.0.0.1", cloud.url + path(cloud), cloud.url + path(cloud, "my site")]
    assert made.ctx.token not in str(made.thing.attributes)


@pytest.mark.parametrize(
    "properties",
    [
        {"name": "a/b"},
        {"name": ".."},
        {"X-Container-Read": "a\r\nX-Container-Write: *"},
        {"X-Container-Meta": {"a: b": "c"}},
        {"X-Account-Meta": {"a": "b\nc"}},
    ],
)
def test_text_that_would_change_the_request_is_refused(bench, properties):
    assert [flaw.where[0] for flaw in bench.flaws(CONTAINER, properties)] == list(properties)


def test_going_back_takes_away_the_access_that_a_failed_update_gave(stack, cloud):
    private = "resources: {box: {type: OS::Swift::Container, properties: {name: box}}}"
    stack.create(private)
    cloud.fault("POST", "*/box", "lose_reply")
    assert stack.update(private.replace("name: box", "name: box, X-Container-Read: '.r:*'")) == "UPDATE_FAILED"
    cloud.clear_faults()

    assert stack.roll_back() == "ROLLBACK_COMPLETE"

    assert "x-container-read" not in cloud.request("HEAD", f"/object-store/v1/AUTH_{cloud.tenant}/box").headers
