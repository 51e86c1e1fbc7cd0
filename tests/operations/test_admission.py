"""One project's templates take neither all of the web process's threads, nor the database."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from select import select
from urllib.parse import urlsplit

import pytest
from django.db import connection

from stacks.hot.evaluate.asker import Asker, asking
from stacks.hot.evaluate.bounded_pool import Pool
from stacks.operations import admission
from stacks.operations.admission import Slots, Ticket
from stacks.operations.stacks import changes
from tests.api.client import Api, hot, member
from tests.processes.installation import Installation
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


@pytest.mark.process
def test_requests_that_wait_for_a_slot_leave_the_server_its_threads(tmp_path):
    endless = {"type": "string", "default": "a" * 60 + "!", "constraints": [{"allowed_pattern": "(a+)+$"}]}
    body = json.dumps({"template": {"heat_template_version": "rocky", "parameters": {"p": endless}}})
    with Installation(tmp_path, ANNEAL_WEB_THREADS="2", ANNEAL_MAX_EXPRESSION_SECONDS="120") as anneal:
        anneal.run("setup")
        site, client = anneal.start("serve", "--port", 0), anneal.client()
        address = urlsplit(client.session.get_endpoint(service_type="orchestration"))
        validations = [HTTPConnection(address.netloc) for _ in range(4)]
        for validation in validations:
            validation.request("POST", f"{address.path}/validate", body, client.session.get_auth_headers())
        try:
            wait_for(lambda: site.family()[1:], "the first pattern to run")
            assert [client.heat("GET", "/stacks") for _ in range(3)] == [{"stacks": []}] * 3
            assert select([validation.sock for validation in validations], [], [], 0)[0] == []
        finally:
            site.process.send_signal(signal.SIGSTOP)  # so that it starts no other
            for process in reversed(site.family()):
                process.kill()
            for validation in validations:
                validation.close()


def test_too_many_waiting_requests_are_refused_by_name(project, monkeypatch):
    api = Api(member(project), project)
    monkeypatch.setattr(admission, "MOST_WAITING", 0)

    status, _, message = api.refused("POST", "/validate", {"template": hot()})
    assert (status, "limit of 0 waiting requests" in message) == (429, True)
    assert api.get("/stacks") == {"stacks": []}
