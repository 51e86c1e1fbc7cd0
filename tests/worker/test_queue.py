import time

import pytest
from django_q.brokers import get_broker
from django_q.models import OrmQ
from django_q.signing import SignedPackage

from stacks.models import Incident, IncidentCounter, Project, Stack
from stacks.worker.queue import LOST_AFTER, SURELY_LOST_AFTER, ask_for_worker, sweep


@pytest.fixture
def add(db):
    project = Project.objects.create(name="demo")

    def add(name="web", **ago):
        now = time.time()
        return Stack.objects.create(project=project, name=name, **{field: now - ago[field] for field in ago})

    return add


def queued():
    return [message.task["args"] for message in OrmQ.objects.order_by("id")]


def incidents():
    return dict(IncidentCounter.objects.values_list("incident", "total"))


def test_a_wait_that_is_over_is_queued_once_and_by_id_alone(add):
    stack = add(due_at=1, queued_at=60)

    assert [sweep(), sweep()] == [1, 0]
    assert (queued(), incidents()) == ([(stack.id,)], {})


def test_idle_waiting_and_leased_stacks_are_left_alone_for_one_query(add, django_assert_num_queries):
    add("idle")
    add("waiting", due_at=-60, queued_at=60)
    add("leased", due_at=60, queued_at=60, lease_until=-5)

    with django_assert_num_queries(1):
        assert sweep() == 0


def test_an_expired_lease_is_queued_at_once_and_passes_its_projects_backlog(add):
    other, stack = add("other", due_at=0, queued_at=0), add(due_at=2, queued_at=2, lease_until=1)
    for _ in range(5):
        ask_for_worker(other.id)

    assert [sweep(), sweep()] == [1, 0]
    queue = get_broker()
    assert [SignedPackage.loads(queue.dequeue()[0][1])["args"] for _ in range(2)] == [(other.id,), (stack.id,)]
    assert incidents() == {Incident.EXPIRED_LEASE: 1}


def test_a_lost_message_is_sent_again(add):
    stack = add(due_at=LOST_AFTER + 1, queued_at=LOST_AFTER + 1)

    assert sweep() == 1
    assert (queued(), incidents()) == ([(stack.id,)], {Incident.LOST_MESSAGE: 1})


@pytest.mark.parametrize(("age", "sent"), [(LOST_AFTER + 1, 0), (SURELY_LOST_AFTER + 1, 1)])
def test_a_backlog_does_not_breed_messages(add, age, sent):
    ask_for_worker(add(due_at=age, queued_at=age).id)

    assert sweep() == sent
