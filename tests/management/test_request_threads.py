import threading
from queue import SimpleQueue
from types import SimpleNamespace

from stacks.management.request_threads import RequestThreads
from tests.processes.services import wait_for


def ask(threads, work):
    threads.add_task(SimpleNamespace(service=work))


def test_one_request_after_another_is_answered_by_the_same_thread():
    threads, answered_by = RequestThreads(3), SimpleQueue()
    seen = set()
    for _ in range(6):
        ask(threads, lambda: answered_by.put(threading.get_ident()))
        seen.add(answered_by.get(timeout=10))
        wait_for(lambda: len(threads._idle) == 3, "the thread to be idle", pause=0.001)

    assert len(seen) == 1


def test_requests_that_find_no_free_thread_are_answered_in_their_order():
    threads, released, answered = RequestThreads(1), threading.Event(), SimpleQueue()
    ask(threads, released.wait)
    for number in range(5):
        ask(threads, lambda number=number: answered.put(number))
    assert answered.empty()

    released.set()

    assert [answered.get(timeout=10) for _ in range(5)] == [0, 1, 2, 3, 4]


def test_a_thread_outlives_a_request_that_fails(caplog):
    def fail():
        raise SystemExit

    threads, answered = RequestThreads(1), threading.Event()
    ask(threads, fail)
    ask(threads, answered.set)

    assert answered.wait(10)
    assert "could not be answered" in caplog.text
