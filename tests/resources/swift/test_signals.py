import json
import subprocess

import pytest

from resources.contract import Failure, LeftBehind
from resources.values import masked
from stacks.operations.stacks import signals
from tests.resources.contract.cases.swift import SERVICE, sent
from tests.resources.on_any_cloud import stacks  # noqa: F401 (a fixture)

HANDLE, SIGNAL = "OS::Heat::SwiftSignalHandle", "OS::Heat::SwiftSignal"
WAITING = """
resources:
  handle: {type: OS::Heat::SwiftSignalHandle}
  wait: {type: OS::Heat::SwiftSignal, properties: {handle: {get_resource: handle}, timeout: 60}}
outputs:
  data: {value: {get_attr: [wait, data]}}
"""


@pytest.fixture
def handle(benches, bench):
    if not bench.cloud.supports(SERVICE):
        pytest.skip("the cloud has no Swift")
    return bench.create(HANDLE, {})


def wait(bench, handle, **properties):
    return bench.create(SIGNAL, {"handle": handle.thing.attributes["endpoint"], "timeout": 1, **properties})


def test_a_guest_with_only_curl_ends_the_wait(stacks, monkeypatch):  # noqa: F811
    monkeypatch.setattr("stacks.engine.runtime.lease.LONGEST_HELD_WAIT", 0)
    stack = stacks()
    stack.create(WAITING, wait=False)
    while not any(record.path == "wait" for record in stack.records()):
        stack.work(longest_wait=0.15)
    command = stack["handle"].attributes["curl_cli"]

    subprocess.run(f"""{command} --noproxy '*' --data-binary '{{"data": "up"}}'""", shell=True, capture_output=True)

    assert stack.finish() == "CREATE_COMPLETE"
    assert stack.outputs() == {"data": '{"1": "up"}'}
    assert "temp_url_sig" not in str([event.reason for event in stack.row.events.all()])
    assert stack.delete() == "DELETE_COMPLETE"
    assert sent(command.split("'")[1]) == 401


def test_a_hidden_value_that_a_guest_sends_back_through_swift_stays_hidden(stack):
    hidden = "parameters: {word: {type: string, hidden: true}}"
    given = {"parameters": {"word": 'sés"ame'}}
    stack.create(hidden + WAITING.partition("  wait:")[0], **given)
    sent(stack["handle"].attributes["endpoint"], json.dumps({"data": ['it is sés"ame']}).encode())

    assert stack.update(hidden + WAITING, **given) == "UPDATE_COMPLETE"
    assert stack.check() == "CHECK_COMPLETE"

    assert masked(stack["wait"].attributes) == {"data": "******"}
    assert masked(signals.metadata(stack.actor, stack.row, "handle"))["1"]["data"] == ["******"]


def test_signals_that_came_between_two_polls_all_count_and_none_counts_twice(bench, handle):
    url = handle.thing.attributes["endpoint"]
    if "x-versions-location" not in bench.cloud.head(SERVICE, f"/{handle.id}"):
        pytest.skip("this Swift keeps no versions")
    sent(url)
    wait(bench, handle)
    for body in (b'{"id": "a", "data": 1}', b'{"id": "a", "data": 2}', b""):
        sent(url, body)

    assert json.loads(wait(bench, handle, count=3).thing.attributes["data"]) == {"1": None, "a": 2, "3": None}
    with pytest.raises(Failure, match="3 of 4 received"):
        wait(bench, handle, count=4)


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (b'{"status": "FAILURE", "reason": "no disk"}', "no disk"),
        (b"done!", "not a JSON object"),
        (b'{"status": "OK"}', 'unknown status "OK"'),
    ],
)
def test_a_bad_signal_fails_the_wait_and_the_next_wait_has_a_fresh_chance(bench, handle, body, said):
    sent(url := handle.thing.attributes["endpoint"], body)
    with pytest.raises(Failure, match=said):
        wait(bench, handle)

    sent(url, b'{"data": "mended"}')

    assert "mended" in wait(bench, handle).thing.attributes["data"]


@pytest.mark.parametrize("url", ["handle", "http://127.0.0.1/v1/AUTH_another/c/o?temp_url_sig=0"])
def test_only_a_handle_of_the_project_is_waited_for(bench, url):
    with pytest.raises(Failure, match="not the URL of a SwiftSignalHandle"):
        bench.create(SIGNAL, {"handle": url, "timeout": 1})


def test_what_else_was_put_in_its_container_is_not_deleted(bench, handle):
    bench.cloud.call(SERVICE, "PUT", theirs := f"/{handle.id}/signal.log", "theirs")

    with pytest.raises(LeftBehind):
        bench.delete(handle)

    assert bench.cloud.call(SERVICE, "GET", theirs) == "theirs"
    bench.cloud.call(SERVICE, "DELETE", theirs)


def test_a_handle_whose_key_was_changed_is_broken(bench, handle):
    bench.cloud.call(SERVICE, "POST", f"/{handle.id}", headers={"X-Container-Meta-Temp-URL-Key": "other"})

    assert (sent(handle.thing.attributes["endpoint"]), bench.observe(handle).health) == (401, "broken")
