"""One project's templates take neither all of the web process's threads, nor the database."""

from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from stacks.hot.evaluate.asker import Asker, asking
from stacks.hot.evaluate.bounded_pool import Pool
from stacks.operations.admission import Slots, Ticket
from stacks.operations.stacks import changes
from tests.processes.services import wait_for


def test_a_project_leaves_slots_to_others_and_its_large_requests_run_one_at_a_time(settings, transactional_db):
    settings.ANNEAL_WEB_THREADS, slots, waiting = 8, Slots(), []
    slots.on_waiting = waiting.append
    busy, large = [Ticket("busy") for _ in range(7)], [Ticket("large", large=True) for _ in range(2)]
    tickets = [*busy, *large, modest := Ticket("modest")]
    with ThreadPoolExecutor(len(tickets)) as threads:
        try:
            for count, ticket in enumerate(tickets, 1):
                threads.submit(slots.take, ticket)
                wait_for(lambda count=count: len(waiting) == count, "its place")
            assert [ticket for ticket in tickets if ticket.admitted.is_set()] == [*busy[:5], large[0], modest]
            for ticket in (*busy[:4], modest):
                slots.leave(ticket)
            assert (busy[6].admitted.is_set(), large[1].admitted.is_set(), waiting[-1]) == (True, False, 1)
        finally:
            for ticket in tickets:
                slots.leave(ticket)
    assert (large[1].admitted.is_set(), waiting[-1]) == (True, 0)


FAILING = """
parameters: {word: {type: string, default: %s, constraints: [{allowed_pattern: '[a-z]+'}]}}
resources: {test: {type: OS::Heat::TestResource, properties: {fail: %s}}}
"""


def test_no_pattern_runs_while_the_database_is_held(stack, monkeypatch):
    held, ask = [], Pool.ask
    monkeypatch.setattr(Pool, "ask", lambda *arguments: held.append(connection.in_atomic_block) or ask(*arguments))
    stack.create(FAILING % ("one", "false"))

    assert stack.update(FAILING % ("two", "true"), rollback=True) == "ROLLBACK_COMPLETE"
    for change in (changes.retry, changes.roll_back):
        with asking(Asker()):
            stack.do(change)
    assert set(held) == {False}
