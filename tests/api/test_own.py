import re

import pytest

from resources.schema import clean
from stacks.api.own.routes import ROUTES
from stacks.models import Role
from stacks.operations.leftovers import remove
from tests.api.client import VALUE, Api, hot, member

NET = {"type": "OS::Neutron::Net", "properties": {"name": "lan"}}
SUBNET = {"type": "OS::Neutron::Subnet", "properties": {"network": {"get_resource": "net"}, "cidr": "10.0.0.0/24"}}


class Held(Api):
    """Holds every answer of Anneal's own routes to the fields that the schema promises."""

    def send(self, method, path, body=None):
        response = super().send(method, path, body)
        for address, endpoints in ROUTES.items():
            ours = re.search(f"(^|{self.base})/{re.sub('{.*?}', '[^/]+', address)}$", path.partition("?")[0])
            if ours and response.status_code < 300 and response.content and method in endpoints:
                clean(endpoints[method].gives, response.json(), flaws := [])
                assert flaws == []
        return response


@pytest.fixture
def admin(api):
    return Held(member(api.project, Role.ADMIN), api.project, api.settle)


@pytest.fixture
def blocked(admin, cloud):
    """The address of a stack whose subnet could not be deleted, the subnet, and the port in the way."""
    url = admin.create(hot({"net": NET, "subnet": SUBNET}))
    ids = {name: row["physical_resource_id"] for name, row in admin.resources(url).items()}
    port = cloud.add_stray_port(ids["net"])
    admin.ok("PUT", url, {"template": hot({"net": NET})}, 202)
    return url, ids["subnet"], port


def test_a_failure_is_diagnosed_and_mended_by_an_offered_repair(admin, blocked):
    url, subnet, port = blocked
    found = admin.get(f"{url}/diagnosis")["diagnosis"]
    [cause] = found["failure"]["causes"]
    assert (cause["path"], [obstacle["id"] for obstacle in cause["obstacles"]]) == ("subnet", [port])

    request = next(offer["request"] for offer in found["offers"] if offer["request"]["name"] == "roll-back")
    proposal = admin.ok("POST", f"{url}/repairs/preview", request)["proposal"]
    assert admin.refused("POST", f"{url}/repairs", request | {"reason": "x", "checksum": "old"})[0] == 409
    made = admin.ok("POST", f"{url}/repairs", request | {"reason": "not yet", "checksum": proposal["checksum"]}, 202)

    operation = admin.get(f"{url}/operations/{made['operation']['id']}")["operation"]
    assert (operation["outcome"], operation["reason"], operation["revision"]) == ("succeeded", "not yet", 1)
    assert admin.resources(url)["subnet"]["physical_resource_id"] == subnet
    assert admin.get(f"{url}/diagnosis")["diagnosis"]["sound"]


def test_a_check_changes_heats_status_and_not_the_verdict(admin, blocked, client):
    url, _, _ = blocked
    admin.ok("POST", f"{url}/actions", {"check": None})
    found = admin.get(f"{url}/diagnosis")["diagnosis"]

    assert admin.get(url)["stack"]["stack_status"] == "CHECK_COMPLETE"
    assert [found["verdict"][name] for name in ("action", "status", "condition")] == ["UPDATE", "FAILED", "failed"]
    assert [offer["request"]["name"] for offer in found["offers"] if offer["recommended"]] == ["roll-back"]
    assert 'anneal_stacks_by_condition{condition="failed"} 1.0' in client.get("/metrics").text


def test_an_admin_skips_a_thing_and_later_deletes_the_leftover(api, admin, blocked, cloud):
    url, subnet, port = blocked
    skip = {"name": "skip", "paths": ["subnet"], "go_on": True, "reason": "in use"}
    assert api.refused("POST", f"{url}/repairs", skip)[0] == 403
    admin.ok("POST", f"{url}/repairs", skip, 202)
    [leftover] = admin.get("/leftovers")["leftovers"]
    assert (admin.status(url), leftover["physical_id"]) == ("UPDATE_COMPLETE", subnet)
    repair = next(row for row in admin.get(f"{url}/operations")["operations"] if row["kind"] == "repair")
    assert [edit["path"] for edit in admin.get(f"{url}/operations/{repair['id']}")["operation"]["edits"]] == ["subnet"]

    cloud.remove("port", port)
    admin.ok("POST", f"/leftovers/{leftover['id']}/delete", {"reason": "free now"}, 202)
    remove(leftover["id"])
    assert (cloud.get("subnet", subnet), admin.get("/leftovers")["leftovers"]) == (None, [])


def test_drift_is_listed_after_a_check(admin, cloud):
    url = admin.create(hot({"net": NET}))
    cloud.change("network", admin.resources(url)["net"]["physical_resource_id"], name="edited")
    admin.ok("POST", f"{url}/actions", {"check": None})
    [row] = admin.get(f"{url}/drift")["resources"]
    assert row["drift"] == [{"name": "name", "wanted": "lan", "seen": "edited"}]


def test_revisions_are_paged_and_hide_what_was_hidden(admin):
    url = admin.create(hot(parameters={"p": {"type": "string", "hidden": True}}), parameters={"p": "hunter2"})
    admin.ok("PUT", url, {"template": hot({"one": VALUE})}, 202)
    page = admin.get(f"{url}/revisions?limit=1")
    assert [(row["id"], row["reached"]) for row in page["revisions"]] == [(2, True)]
    assert [row["id"] for row in admin.get(page["links"][0]["href"])["revisions"]] == [1]
    assert admin.get(f"{url}/revisions/1")["revision"]["environment"]["parameters"] == {"p": "******"}


def test_a_protected_stack_is_neither_deleted_nor_abandoned(api, admin):
    url = api.create()
    api.ok("PUT", f"{url}/protection", {"protected": True}, 204)
    assert admin.get(f"{url}/protection") == {"protected": [""]}
    assert api.refused("DELETE", url)[0] == api.refused("DELETE", f"{url}/abandon")[0] == 409
    assert api.refused("PUT", f"{url}/protection", {"protected": False})[0] == 403


def test_a_watch_is_set_and_read_back(admin):
    url = admin.create()
    admin.ok("PUT", f"{url}/watch", {"check_minutes": 30})
    assert admin.get(f"{url}/watch")["watch"]["check_minutes"] == 30
    assert len(admin.get("/repairs")["repairs"]) > 5


def test_the_schema_and_its_page_show_every_route(client, db):
    paths = client.get("/api/openapi.json").json()["paths"]
    page = client.get("/api/").content.decode()
    for address, endpoints in ROUTES.items():
        assert set(paths[f"/v1/{{project_id}}/{address}"]) == {method.lower() for method in endpoints}
        assert address in page
    assert all(operation["summary"] for item in paths.values() for operation in item.values())
    assert not re.search(r"style=|<style|<script(?![^>]* src=)|https?://", page)
