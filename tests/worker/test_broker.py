import threading
import time

import pytest
from django.db import connection, transaction

from stacks.worker.brokers import database, redis
from stacks.worker.brokers.database import DatabaseBroker
from stacks.worker.brokers.redis import RedisBroker


@pytest.fixture(params=["database", pytest.param("redis", marks=pytest.mark.process)])
def make(request, transactional_db, settings, monkeypatch):
    for module in (database, redis):
        monkeypatch.setattr(module, "LONGEST_WAIT", 0.01)
    if request.param == "database":
        return DatabaseBroker
    settings.ANNEAL_REDIS_URL = request.getfixturevalue("redis_url")
    RedisBroker().purge_queue()
    return RedisBroker


def send(broker, lane, *messages):
    broker.lane = lane
    for message in messages:
        broker.enqueue(message)


def take(broker, count):
    return [message for _ in range(count) for _, message in broker.dequeue()]


def test_projects_take_turns_and_each_keeps_its_order(make):
    send(make(), "big", "a", "b", "c", "d")
    send(make(), "small", "x", "y")

    assert take(make(), 7) == ["a", "x", "b", "y", "c", "d"]


def test_a_newcomer_waits_for_one_turn_at_most(make):
    broker = make()
    send(broker, "big", *"abcdefgh")
    take(broker, 2)
    send(broker, "small", "x")

    assert "x" in take(broker, 2)


def test_a_message_is_gone_once_it_is_taken(make):
    broker = make()
    send(broker, "one", "a")
    assert (broker.waiting_lanes(), broker.queue_size()) == ({"one"}, 1)

    assert take(broker, 1) == ["a"]

    assert (take(make(), 1), broker.waiting_lanes(), broker.queue_size()) == ([], set(), 0)


def test_a_message_of_a_change_that_is_rolled_back_is_never_sent(make):
    with transaction.atomic():
        send(make(), "one", "a")
        transaction.set_rollback(True)

    assert take(make(), 1) == []


def test_a_commit_wakes_a_broker_that_would_wait_for_long(transactional_db, monkeypatch):
    monkeypatch.setattr(database, "LONGEST_WAIT", 60)
    taken = []

    def listen():
        broker = DatabaseBroker()
        while not taken:
            taken.extend(take(broker, 1))
        connection.close()

    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    time.sleep(0.2)
    with transaction.atomic():
        send(DatabaseBroker(), "one", "a")
    listener.join(20)

    assert taken == ["a"]


def test_a_request_does_not_fail_because_redis_is_away(transactional_db, settings, tmp_path, caplog):
    settings.ANNEAL_REDIS_URL = f"unix://{tmp_path}/gone"

    send(RedisBroker(), "one", "a")

    assert "will be sent again" in caplog.text
