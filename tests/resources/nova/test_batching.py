import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from resources.cloud import batching
from resources.contract import Unreachable
from stacks.engine.runtime.clouds import cloud_for
from tests.benchmarks.fleet import Fleet
from tests.processes.services import wait_for


@pytest.fixture(autouse=True)
def patient_turns(monkeypatch):
    """Or a busy machine would decide which calls are shared."""
    monkeypatch.setattr(batching, "LONGEST_TURN", 30)


def behind_a_slow_call(line, threads, keys, answer):
    """Each key is asked for while the call for "first" is out. Returns the calls, and each one's future."""
    calls, answered = [], threading.Event()

    def fetch(wanted):
        calls.append(list(wanted))
        answered.wait(10)
        return [] if wanted == ["first"] else answer(wanted)

    threads.submit(line.ask, ["first"], fetch)
    wait_for(lambda: calls, "the first call", pause=0.001)
    futures = []
    for key in keys:
        futures.append(threads.submit(line.ask, [key], fetch))
        wait_for(lambda key=key: key in line._open.keys, "it to join", pause=0.001)
    answered.set()
    return calls, futures


def test_those_who_come_during_a_call_share_the_next_ones(monkeypatch):
    monkeypatch.setattr(batching, "MOST_KEYS", 3)
    with ThreadPoolExecutor(6) as threads:
        calls, futures = behind_a_slow_call(batching.Line(), threads, "abcde", list)
    assert sorted(calls) == [["a", "b", "c"], ["d", "e"], ["first"]]
    assert [key in future.result() for key, future in zip("abcde", futures, strict=True)] == [True] * 5


def test_a_call_that_hangs_holds_up_no_later_one(monkeypatch):
    monkeypatch.setattr(batching, "LONGEST_TURN", 0.01)
    line, out, over = batching.Line(), threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as threads:
        hanging = threads.submit(line.ask, ["first"], lambda _: out.set() or over.wait(30))
        out.wait(30)
        assert (line.ask(["a"], list), hanging.done()) == (["a"], False)
        over.set()


def test_a_refusal_reaches_all_who_shared_the_call_and_nobody_after():
    def refuse(_):
        raise Unreachable("away")

    line = batching.Line()
    with ThreadPoolExecutor(3) as threads:
        _, futures = behind_a_slow_call(line, threads, "ab", refuse)
    for future in futures:
        with pytest.raises(Unreachable):
            future.result()
    assert line.ask(["c"], list) == ["c"]


def test_a_fleet_shares_its_looks_and_each_server_gets_its_own_ports(stack, cloud):
    cloud.fault("GET", "/*", "delay", seconds=0.1)
    fleet = Fleet(12).template
    for n in range(12):
        fleet["resources"][f"server{n}"]["properties"]["networks"].append({"subnet": {"get_resource": "subnet"}})

    assert stack.create(json.dumps(fleet)) == "CREATE_COMPLETE"

    looks = Counter(cloud.calls("GET"))
    assert 0 < looks["GET /floatingips"] < 12 and 0 < looks["GET /servers/detail"] < 12
    assert 0 < looks["GET /ports"] < 24, "alone, each would look for the ports that it made, and for those it holds"
    for server in (stack[f"server{n}"] for n in range(12)):
        addresses = server.attributes["addresses"][stack["network"].physical_id]
        assert sorted(filter(None, (row["port"] for row in addresses))) == cloud.ports_of(server.physical_id)

    del fleet["resources"]["server0"], fleet["resources"]["server1"]
    assert stack.update(json.dumps(fleet)) == "UPDATE_COMPLETE"
    assert len(cloud.ids("port")) == 1 + 12 + 10, "the router's, the lent ones, and the other servers' own"


def test_those_who_look_one_name_up_at_once_share_a_call(project, cloud):
    client = cloud_for(project)
    client.token_info()
    cloud.fault("GET", "/*", "delay", seconds=0.5)
    with ThreadPoolExecutor(12) as threads:
        found = list(threads.map(lambda _: client.lookup("image", "cirros"), range(12)))
    assert {match.name for [match] in found} == {"cirros"}
    assert len(cloud.calls("GET")) < 12
