import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from resources.values import MASK
from stacks.api import streaming
from stacks.models import encrypted
from tests.api.client import VALUE, hot, link

TREE = {
    "template": hot({"first": VALUE, "mid": {"type": "mid.yaml", "depends_on": "first"}}),
    "files": {"mid.yaml": json.dumps(hot({"low": {"type": "low.yaml"}})), "low.yaml": json.dumps(hot({"leaf": VALUE}))},
}


def events(api, url, query=""):
    rows = api.get(f"{url}/events?sort_dir=asc&{query}")["events"]
    return [(row["resource_name"], row["resource_status"]) for row in rows]


def test_resources_are_listed_to_a_depth_and_filtered(api):
    url = api.create(**TREE)
    assert list(api.resources(url)) == ["first", "mid"]
    assert list(api.resources(url, "nested_depth=1")) == ["first", "mid", "low"]
    assert list(api.resources(url, "nested_depth=5&type=OS::Heat::Value")) == ["first", "leaf"]
    assert list(api.resources(url, "nested_depth=5&type=.yaml")) == ["mid", "low"]
    assert api.resources(url, "name=first")["first"]["required_by"] == ["mid"]
    assert api.refused("GET", f"{url}/resources?nmae=x")[0] == 400
    leaf = api.resources(url, "nested_depth=2")["leaf"]
    assert api.get(link(leaf, "self"))["resource"]["attributes"] == {"value": "x"}


def test_the_stack_of_a_resource_group_has_the_output_refs_map(api):
    def group(member):
        return {"type": "OS::Heat::ResourceGroup", "properties": {"count": 2, "resource_def": member}}

    named = hot({"leaf": VALUE}, outputs={"OS::stack_id": {"value": "server"}})
    groups = {"plain": VALUE, "named": {"type": "named.yaml"}, "secret": {"type": "OS::Heat::RandomString"}}
    url = api.create(hot({name: group(it) for name, it in groups.items()}), files={"named.yaml": json.dumps(named)})
    nested = {name: link(row, "nested") for name, row in api.resources(url).items()}
    found = {name: api.get(f"{at}/outputs/refs_map")["output"]["output_value"] for name, at in nested.items()}
    assert found == {
        "plain": {name: row["physical_resource_id"] for name, row in api.resources(nested["plain"]).items()},
        "named": {"0": "server", "1": "server"},
        "secret": {"0": MASK, "1": MASK},
    }


def test_a_resource_that_waits_at_a_hook_is_init_until_it_is_cleared(api):
    hooks = {"resource_registry": {"resources": {"ü x": {"hooks": "pre-create"}}}}
    url = api.create(hot({"ü x": VALUE}), environment=hooks)
    [row] = api.resources(url).values()
    assert (row["resource_status"], row["physical_resource_id"]) == ("INIT_COMPLETE", "")

    api.ok("POST", f"{link(row, 'self')}/signal", {"unset_hook": "pre-create"})
    assert api.status(url) == "CREATE_COMPLETE"


def test_marking_by_physical_id_makes_the_next_update_replace(api):
    url = api.create(hot({"one": {"type": "OS::Heat::RandomString"}}))
    before = api.resources(url)["one"]["physical_resource_id"]

    api.ok("PATCH", f"{url}/resources/{before}", {"mark_unhealthy": True, "resource_status_reason": "leaked"})
    shown = api.get(f"{url}/resources/one")["resource"]
    assert (shown["resource_status"], shown["resource_status_reason"]) == ("CHECK_FAILED", "leaked")
    assert shown["attributes"] == {"value": MASK}

    api.ok("PATCH", url, {}, 202)
    assert api.resources(url)["one"]["physical_resource_id"] != before


def test_events_follow_depth_filters_and_markers(api):
    url = api.create(**TREE)
    done = "resource_status=COMPLETE"
    assert [name for name, _ in events(api, url, done)] == ["first", "mid", "web"]
    names = [name[:7] for name, _ in events(api, url, f"{done}&nested_depth=1")]
    assert names == ["first", "low", "web-mid", "mid", "web"]
    assert events(api, url, f"{done}&nested_depth=2&resource_name=leaf") == [("leaf", "CREATE_COMPLETE")]

    first, second = api.get(f"{url}/events?sort_dir=asc&limit=2")["events"]
    assert api.get(f"{url}/events?sort_dir=asc&limit=1&marker={first['id']}")["events"] == [second]
    assert api.get(link(first, "self"))["event"]["resource_type"] == "OS::Heat::Stack"
    assert api.refused("GET", f"{url}/resources/nothing/events")[0] == 404


def test_a_nested_stack_has_events_of_its_own_and_every_event_can_be_fetched(api):
    url = api.create(**TREE)
    nested = link(api.resources(url)["mid"], "nested")
    assert events(api, nested)[-1] == (api.get(nested)["stack"]["stack_name"], "CREATE_COMPLETE")
    for row in api.get(f"{url}/events?nested_depth=3")["events"]:
        assert api.get(link(row, "self"))["event"]["resource_name"] == row["resource_name"]
        assert link(row, "root_stack") == url


@pytest.mark.parametrize("direction", ["asc", "desc"])
def test_paging_through_nested_events_gives_each_once(api, direction):
    url = f"{api.create(**TREE)}/events?nested_depth=2&sort_dir={direction}"
    seen, marker = [], ""
    while page := api.get(f"{url}&limit=1&marker={marker}")["events"]:
        seen, marker = seen + page, page[0]["id"]
    assert seen == api.get(url)["events"]


@pytest.mark.parametrize("limit", [3, 4, 6, 100])
def test_a_long_event_list_comes_in_pieces_that_make_the_same_answer(api, monkeypatch, limit):
    url = f"{api.create(**TREE)}/events?nested_depth=2&limit={limit}"
    whole = api.get(url)
    monkeypatch.setattr(streaming, "BATCH", 3)

    answer = api.send("GET", url)

    with CaptureQueriesContext(connection) as queries:
        pieces = list(answer.streaming_content)
    assert json.loads(b"".join(pieces)) == whole
    assert max(piece.count(b'"event_time"') for piece in pieces) == 3
    assert (answer["Content-Type"], answer["Cache-Control"], len(queries)) == ("application/json", "no-store", 0)


def test_a_listing_reads_no_large_value(api, client, monkeypatch):
    text, sizes, decrypt = "x" * 100_000, [], encrypted._decrypt
    big = {"type": "OS::Heat::Value", "properties": {"value": {"get_file": "text"}}}
    inner = json.dumps(hot({"deep": big}, outputs={"text": {"value": {"get_file": "text"}}}))
    template = hot({"big": big, "small": VALUE, "inner": {"type": "inner.yaml"}})
    url = api.create(template, files={"text": text, "inner.yaml": inner})
    stack_id, revision = url.rpartition("/")[2], len(text) + 2000
    monkeypatch.setattr(encrypted, "_decrypt", lambda data, keys: sizes.append(len(data)) or decrypt(data, keys))
    client.force_login(api.user)

    assert len(api.get(f"{url}/resources?nested_depth=2")["resources"]) == 4
    assert api.get(f"{url}/resources/small")["resource"]["attributes"] == {"value": "x"}
    assert len(api.get("/stacks?show_nested=true")["stacks"]) == 2
    assert max(sizes) < 10_000
    for page in ("stack", "graph"):
        assert b"inner/deep" in client.get(reverse(page, args=[stack_id])).content
    assert max(sizes) < 2 * revision
    assert api.get(f"{url}/resources/big")["resource"]["attributes"] == {"value": text}
    assert api.get(f"{url}/resources?with_detail=true&name=big")["resources"][0]["attributes"] == {"value": text}
