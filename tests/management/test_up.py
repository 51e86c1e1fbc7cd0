"""`anneal up` as real processes."""

import re
import signal
import socket
import sqlite3
from contextlib import closing
from http.client import HTTPConnection

import pytest
import requests
from django.core.management import CommandError

from stacks.management.home import make_home
from tests.management.conftest import refusal
from tests.processes.fault_test.faults import alive
from tests.processes.install import signed_in
from tests.processes.services import wait_for
from tests.processes.templates import NETWORK

pytestmark = pytest.mark.process


def test_a_first_start_a_stop_in_mid_operation_and_a_restart_lose_nothing(new):
    new.variables["ANNEAL_ADMIN_PASSWORD"] = ""
    up = new.up()
    password = re.search(r"Sign in as admin, with the password (\S+) ", up.log.read_text())[1]
    signed_in(new.url, password)
    client, sandbox = new.client(), (new.home / "sandbox.url").read_text()
    stack = client.create("web", NETWORK, seconds=1.5)
    wait_for(lambda: len(client.heat("GET", f"{stack}/events")["events"]) > 1, "a worker to begin")
    family = up.family()

    assert up.stop(signal.SIGINT) == 0

    assert not any(map(alive, family))
    assert {path.stat().st_mode & 0o077 for path in (new.home, *new.home.iterdir())} == {0}
    assert password not in new.up().log.read_text()
    assert (new.home / "sandbox.url").read_text() == sandbox
    client = new.client()
    assert client.outcome(stack) == "CREATE_COMPLETE"
    assert len(client.things()["network"]) == 1
    assert "anneal_expired_leases_total 0" in requests.get(f"{new.url}/metrics").text


def test_it_outlives_its_workers_and_they_do_not_outlive_it(anneal):
    up, client = anneal.up(), anneal.client()
    assert client.outcome(client.create("before", NETWORK)) == "CREATE_COMPLETE"
    first = up.family()[1:]

    for worker in sorted(first[0].children(), key=lambda process: process.pid)[:2]:
        worker.kill()

    assert client.outcome(client.create("after", NETWORK)) == "CREATE_COMPLETE"
    assert not any(map(alive, first))
    assert "anneal_cluster_restarts_total 1" in requests.get(f"{anneal.url}/metrics").text
    assert "is already running" in refusal(anneal.run("up", "--port", 0, check=False))
    assert "stop it first" in refusal(anneal.run("rotate-keys", check=False))
    second = up.family()
    up.stop(signal.SIGKILL)
    wait_for(lambda: not any(map(alive, second)), "the orphans to end", 10)


def test_the_scheduler_reaches_the_workers(anneal):
    anneal.variables["ANNEAL_KEEP_DELETED_DAYS"] = "0"
    anneal.up()
    client = anneal.client()
    client.delete(stack := client.create("old", NETWORK))
    assert client.outcome(stack) == "DELETE_COMPLETE"

    anneal.run_schedules()

    wait_for(lambda: not client.heat("GET", "/stacks?show_deleted=true")["stacks"], "the hourly pruning", 20)


def test_an_oversized_body_or_signal_is_refused_before_it_is_sent(anneal):
    """No byte of the body is sent, so the answer costs neither memory nor time."""
    anneal.start("serve", "--port", 0)

    for path in ("/v1/any/stacks", "/guest/signal/any", "/sign-in"):
        with closing(HTTPConnection(anneal.url.removeprefix("http://"), timeout=20)) as connection:
            connection.request("POST", path, headers={"Content-Length": str(10**10)})
            assert connection.getresponse().status == 413


def test_a_busy_port(anneal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        sentence = refusal(anneal.run("up", "--port", port, check=False))

    assert sentence == f"Port {port} is in use on 127.0.0.1; choose another with --port."


def test_a_home_that_cannot_be_written(new):
    new.home.write_text("a file")

    assert refusal(new.run("up", check=False)).startswith(f"Cannot write to {new.home} ")


def test_a_database_that_is_another_users(prepared_home, monkeypatch):
    monkeypatch.setattr("os.umask", lambda mask: 0)
    monkeypatch.setattr("os.access", lambda path, mode: path.name != "anneal.db")  # root may write to anything

    with pytest.raises(CommandError, match=r"Cannot write to .*/anneal\.db; make this user its owner"):
        make_home(prepared_home)


def test_data_from_a_newer_release(anneal):
    with closing(sqlite3.connect(anneal.home / "anneal.db")) as database, database:
        database.execute("INSERT INTO django_migrations (app, name, applied) VALUES ('stacks', '9999_x', '2030-01-01')")

    assert "newer release" in refusal(anneal.run("up", "--port", 0, check=False))


def test_a_database_without_its_keys_gets_no_new_ones(anneal):
    (anneal.home / "keys.json").unlink()

    assert "not its keys.json" in refusal(anneal.run("up", "--port", 0, check=False))
    assert not (anneal.home / "keys.json").exists()


@pytest.mark.parametrize(("url", "code"), [("https://anneal.example.org", 0), ("", 1)])
def test_the_production_set_up_passes_the_deployment_check(anneal, url, code):
    result = anneal.run("check", "--deploy", "--fail-level", "WARNING", check=False, ANNEAL_URL=url)

    assert result.returncode == code, result.stderr
