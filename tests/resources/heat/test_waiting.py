import json
import shlex

import pytest

from resources.contract import Failure
from resources.values import has_secret


@pytest.fixture
def handle(world):
    return world.create("WaitConditionHandle")


def waiting(world, handle, **more):
    return world.create("WaitCondition", handle=handle.reference, timeout=60, **more)


def test_signals_count_once_per_id_and_may_come_early(world, handle):
    handle.signal()
    condition = waiting(world, handle, count=3)
    handle.signal({"id": "db", "data": "old"})
    handle.signal({"id": "db", "data": "new"})
    assert not condition.again(after=10)
    assert condition.answer.seconds == pytest.approx(50)

    assert handle.signal({"data": 3}).reason.startswith("status:SUCCESS")

    assert condition.again()
    assert json.loads(condition["data"]) == {"1": None, "db": "new", "3": 3}


def test_a_numbered_signal_does_not_overwrite_one_that_chose_its_number(world, handle):
    handle.signal({"id": 2})
    handle.signal()
    assert waiting(world, handle, count=2).done


def test_a_large_signal_is_not_read_again_for_the_next_and_goes_when_it_is_replaced(world, handle, monkeypatch):
    read, messages = [], world.store.messages
    monkeypatch.setattr(world.store, "messages", lambda box: read.extend(found := messages(box)) or found)
    for letter in "abc":
        handle.signal({"id": "log", "data": letter * 100_000})
    handle.signal({"data": "d" * 100_000})
    assert len(json.dumps(read)) < 5000
    assert len(json.dumps(world.store.boxes)) < 210_000
    assert json.loads(waiting(world, handle, count=2)["data"]) == {"log": "c" * 100_000, "2": "d" * 100_000}

    handle.signal({"id": "log", "data": "short"})
    assert json.loads(waiting(world, handle)["data"])["log"] == "short"
    handle.act("delete")
    assert world.store.is_empty


def test_a_handle_holds_only_so_much(world, handle):
    for name in "aab":
        handle.signal({"id": name, "data": "x" * 7 * 2**20})
    with pytest.raises(Failure, match="limit of 16 MiB"):
        handle.signal({"id": "c", "data": "x" * 7 * 2**20})
    assert not waiting(world, handle, count=3).done


def test_a_timeout_says_what_arrived(world, handle):
    condition = waiting(world, handle, count=2)
    handle.signal({"reason": "web is up"})
    with pytest.raises(Failure, match="1 of 2 received - web is up"):
        condition.again(after=61)


def test_a_failure_fails_everything_that_waits_but_not_the_retry(world, handle):
    conditions = [waiting(world, handle), waiting(world, handle)]
    handle.signal({"status": "FAILURE", "reason": "disk full"})
    for condition in conditions:
        with pytest.raises(Failure, match="disk full"):
            condition.again(after=1)

    retry = waiting(world, handle)
    assert not retry.done
    handle.signal()
    assert retry.again()


def test_a_higher_count_waits_for_more(world, handle):
    handle.signal()
    condition = waiting(world, handle)
    assert not condition.update(handle=handle.id, timeout=60, count=2)
    handle.signal()
    assert condition.again()


@pytest.mark.parametrize("message", ["text", [], {"status": "DONE"}, {"status": []}, {"Status": "SUCCESS"}])
def test_a_malformed_signal_is_refused_and_not_counted(world, handle, message):
    with pytest.raises(Failure):
        handle.signal(message)
    assert not waiting(world, handle).done


def test_only_a_handle_can_be_waited_on(world):
    with pytest.raises(Failure, match="is not a wait condition handle"):
        waiting(world, world.create("None"))


def test_a_deleted_handle_leaves_nothing(world, handle):
    handle.signal()
    handle.act("delete")
    assert world.store.is_empty


def test_the_attributes_carry_the_secret_url(handle):
    url = handle.ctx.urls.signal()
    assert shlex.split(handle["curl_cli"])[-1] == handle["endpoint"] == json.loads(handle["signal"])["alarm_url"] == url
    assert all(has_secret(handle[name]) for name in handle.kind.attributes)


@pytest.mark.parametrize("kind", ["AWS::CloudFormation::WaitConditionHandle", "UpdateWaitConditionHandle"])
def test_a_handle_whose_reference_is_its_url(world, kind):
    handle = world.create(kind)
    condition = world.create("AWS::CloudFormation::WaitCondition", Handle=handle.reference, Timeout="60")
    assert handle.reference == handle.ctx.urls.signal()
    with pytest.raises(Failure, match="UniqueId"):
        handle.signal({"Status": "SUCCESS"})

    handle.signal({"Status": "SUCCESS", "Reason": "up", "Data": "ok", "UniqueId": "a"})

    assert condition.again()
    assert condition["Data"] == '{"a": "ok"}'
    assert handle.kind.metadata(handle.ctx, handle.thing) == {"a": {"Status": "SUCCESS", "Reason": "up", "Data": "ok"}}


def test_neither_a_signal_nor_an_unfinished_wait_reads_what_it_does_not_need(world, handle, monkeypatch):
    for n in range(50):
        handle.signal({"id": n % 5, "data": "x" * 900})
    handle.signal({"id": "log", "data": "y" * 5000})
    read, messages = [], world.store.messages
    monkeypatch.setattr(world.store, "messages", lambda box: read.extend(found := messages(box)) or found)

    assert handle.signal().reason.endswith("Signal 52 received")
    assert len(json.dumps(read)) < 100
    assert not waiting(world, handle, count=8).done
    assert "yyy" not in json.dumps(read)
