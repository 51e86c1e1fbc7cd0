"""Restoring a snapshot through Heat's route, and as a previewed repair."""

import pytest

from tests.api.client import hot

NET = {"type": "OS::Neutron::Net", "properties": {"name": "before"}}
RENAMED = {"type": "OS::Neutron::Net", "properties": {"name": "after"}}
VOLUME = {"type": "OS::Cinder::Volume", "properties": {"size": 1}}


@pytest.fixture
def saved(api):
    """A stack's address, and a snapshot from before its network was renamed and it got a volume."""
    url = api.create(hot({"net": NET}))
    snapshot = api.ok("POST", f"{url}/snapshots", {})["id"]
    api.ok("PUT", url, {"template": hot({"net": RENAMED, "data": VOLUME})}, 202)
    return url, snapshot


def network_name(cloud):
    return cloud.get("network", *cloud.ids("network"))["name"]


def test_a_restore_is_previewed_and_held_to_its_checksum(api, saved, cloud):
    url, request = saved[0], {"name": "restore", "snapshot": saved[1]}
    proposal = api.ok("POST", f"{url}/repairs/preview", request)["proposal"]
    steps = {step["path"]: (step["action"], step["loses_data"]) for step in proposal["plan"]["steps"]}
    assert (proposal["starts"], steps) == ("restore", {"net": ("update", False), "data": ("delete", True)})

    api.ok("PUT", url, {"template": hot({"net": RENAMED, "data": VOLUME, "more": VOLUME})}, 202)
    assert api.refused("POST", f"{url}/repairs", request | {"reason": "x", "checksum": proposal["checksum"]})[0] == 409
    assert len(cloud.ids("volume")) == 2

    checksum = api.ok("POST", f"{url}/repairs/preview", request)["proposal"]["checksum"]
    api.ok("POST", f"{url}/repairs", request | {"reason": "x", "checksum": checksum}, 202)
    assert (api.status(url), cloud.ids("volume"), network_name(cloud)) == ("RESTORE_COMPLETE", [], "before")


@pytest.mark.parametrize("path", ["", "data"])
def test_a_restore_that_protection_would_stop_does_not_start(api, saved, cloud, path):
    url, snapshot = saved
    api.ok("PUT", f"{url}/protection", {"protected": True, "path": path}, 204)
    request = {"name": "restore", "snapshot": snapshot}

    status, _, message = api.refused("POST", f"{url}/snapshots/{snapshot}/restore")
    assert (status, "data is protected" in message) == (409, True)
    assert api.ok("POST", f"{url}/repairs/preview", request)["proposal"]["refusal"] == message
    assert api.refused("POST", f"{url}/repairs", request | {"reason": "x"})[0] == 409
    assert (api.status(url), len(cloud.ids("volume")), network_name(cloud)) == ("UPDATE_COMPLETE", 1, "after")


def test_a_restore_that_spares_what_is_protected_runs(api, saved, cloud):
    url, snapshot = saved
    api.ok("PUT", f"{url}/protection", {"protected": True, "path": "net"}, 204)
    api.ok("POST", f"{url}/snapshots/{snapshot}/restore", status=202)
    assert (api.status(url), network_name(cloud)) == ("RESTORE_COMPLETE", "before")
