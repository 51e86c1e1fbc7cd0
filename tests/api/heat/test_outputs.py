import json
import threading

from django.test import Client
from django.urls import reverse

from resources.cinder.volume import Volume
from resources.values import MASK
from stacks.engine.runtime import volatile
from tests.api.client import VALUE, hot, link

DISK = {"type": "OS::Cinder::Volume", "properties": {"size": 1}}
BAD = {"type": "OS::Heat::TestResource", "depends_on": "good", "properties": {"fail": True}}


def attr(*path):
    return {"value": {"get_attr": list(path)}}


def group(member, count=2):
    return {"type": "OS::Heat::ResourceGroup", "properties": {"count": count, "resource_def": member}}


def with_a_nested_disk(api, cloud):
    files = {"disk.yaml": json.dumps(hot({"disk": DISK}, outputs={"status": attr("disk", "status")}))}
    template = hot({"disks": group({"type": "disk.yaml"}, 1)}, outputs={"statuses": attr("disks", "status")})
    url = api.create(template, files=files)
    cloud.tamper("volume", *cloud.ids("volume"), status="maintenance")
    return url


def page_of(api, url, name="outputs"):
    browser = Client()
    browser.force_login(api.user)
    return browser.get(reverse(name, args=[url.rpartition("/")[2]])).text


def test_volatile_attributes_are_read_afresh_and_lists_and_pages_ask_nothing(api, cloud):
    url = with_a_nested_disk(api, cloud)
    cloud.clear_calls()
    rows = api.resources(url, "nested_depth=2&with_detail=true")
    assert rows["disk"]["attributes"]["status"] == "available"
    assert api.get("/stacks/detail") and api.get(f"{url}/outputs") and api.get(f"{url}?resolve_outputs=false")
    assert "available" in page_of(api, url)
    assert cloud.calls() == []

    assert api.outputs(url) == {"statuses": ["maintenance"]}
    assert api.outputs(link(rows["0"], "nested")) == {"status": "maintenance"}
    assert api.get(link(rows["disk"], "self"))["resource"]["attributes"]["status"] == "maintenance"
    assert api.get(f"{url}/resources/disks?with_attr=status")["resource"]["attributes"]["status"] == ["maintenance"]

    cloud.fault("GET", "/volumes/*", status=403)
    assert api.outputs(url) == {"statuses": ["available"]}


def test_a_cloud_that_hangs_is_not_waited_for_and_not_asked_again_meanwhile(api, cloud, monkeypatch):
    url, release, reads = with_a_nested_disk(api, cloud), threading.Event(), []
    monkeypatch.setattr(volatile, "PATIENCE", 0.3)
    monkeypatch.setattr(Volume, "read", lambda *_: reads.append(release) or (release.wait(60) and {}))
    try:
        assert [api.outputs(url) for _ in range(3)] == [{"statuses": ["available"]}] * 3
        assert len(reads) == 1
    finally:
        release.set()


def test_so_many_reads_and_no_more_hang_at_once_whoever_asks(api, cloud, monkeypatch):
    url, release, reads = with_a_nested_disk(api, cloud), threading.Event(), []
    monkeypatch.setattr(volatile, "PATIENCE", 0.05)
    monkeypatch.setattr(volatile, "_room", threading.Semaphore(2), raising=False)
    monkeypatch.setattr(volatile, "_count_until_done", lambda *_: None)  # as if each were another project's
    monkeypatch.setattr(Volume, "read", lambda *_: reads.append(release) or (release.wait(60) and {}))
    try:
        assert [api.outputs(url) for _ in range(4)] == [{"statuses": ["available"]}] * 4
        assert len(reads) <= 2
    finally:
        release.set()


def test_a_half_built_stack_and_its_members_have_the_outputs_that_can_be_worked_out(api):
    late = {"type": "OS::Heat::Value", "depends_on": "bad", "properties": {"value": "y"}}
    outputs = {
        "OS::stack_id": {"value": {"get_resource": "good"}},
        "x": attr("good", "value"),
        "y": attr("late", "value"),
    }
    files = {"node.yaml": json.dumps(hot({"good": VALUE, "bad": BAD, "late": late}, outputs=outputs))}
    joined = {"value": {"list_join": ["-", {"get_attr": ["nodes", "y"]}]}}
    template = hot({"nodes": group({"type": "node.yaml"}, 1)}, outputs={"xs": attr("nodes", "x"), "ys": joined})
    url = api.create(template, files=files)
    rows = api.resources(url, "nested_depth=2")
    good = rows["good"]["physical_resource_id"]

    assert api.status(url) == "CREATE_FAILED"
    assert api.outputs(url) == {"xs": ["x"], "ys": None}
    assert api.outputs(link(rows["0"], "nested")) == {"OS::stack_id": good, "x": "x", "y": None}
    assert api.outputs(link(rows["nodes"], "nested")) == {"x": ["x"], "y": [None], "refs_map": {"0": good}}
    assert ">xs<" in page_of(api, url)


def test_outputs_show_while_a_stack_waits_and_keep_their_values_when_an_update_fails(api):
    hooks = {"resource_registry": {"resources": {"late": {"hooks": "pre-create"}}}}
    outputs = {"good": attr("good", "value"), "late": attr("late", "value")}
    url = api.create(hot({"good": VALUE, "late": VALUE}, outputs=outputs), environment=hooks)
    assert (api.status(url), api.outputs(url)) == ("CREATE_IN_PROGRESS", {"good": "x", "late": None})
    api.ok("POST", f"{url}/resources/late/signal", {"unset_hook": "pre-create"})

    outputs = {"late": attr("bad", "output"), "new": {"value": 1}}
    api.ok("PUT", url, {"template": hot({"good": VALUE, "bad": BAD}, outputs=outputs)}, 202)
    assert (api.status(url), api.outputs(url)) == ("UPDATE_FAILED", {"late": "x", "new": 1})


def test_groups_have_heats_implicit_outputs_and_their_own_attributes(api):
    def pool(member):
        return {"type": "OS::Heat::AutoScalingGroup", "properties": {"min_size": 1, "max_size": 1, "resource": member}}

    chain = {"type": "OS::Heat::ResourceChain", "properties": {"resources": ["OS::Heat::None"]}}
    resources = {"pool": pool(VALUE), "words": pool({"type": "OS::Heat::RandomString"}), "chain": chain}
    asked = [("pool", "outputs_list", "value"), ("words", "outputs", "value"), ("chain", "refs")]
    url = api.create(hot(resources, outputs={path[0]: attr(*path) for path in asked}))
    nested = {name: link(row, "nested") for name, row in api.resources(url).items()}
    [(name, member)], [word] = api.resources(nested["pool"]).items(), api.resources(nested["words"])

    assert api.outputs(nested["pool"]) == {
        "outputs, value": {name: "x"},
        "refs_map": {name: member["physical_resource_id"]},
    }
    assert api.outputs(nested["words"]) == {"outputs, value": {word: MASK}, "refs_map": {word: MASK}}
    assert list(api.outputs(nested["chain"])) == ["refs"]
    shown = api.get(f"{url}/resources/pool")["resource"]["attributes"]
    assert (shown["current_size"], shown["refs"], shown["outputs"]) == (1, [member["physical_resource_id"]], None)
    assert api.resources(url, "with_detail=true")["pool"]["attributes"] == shown
