import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django_q.models import Schedule

from stacks.operations import notices
from stacks.operations.errors import BadRequest
from stacks.operations.watching import scheduled_check, set_watch
from tests.engine.templates import VOLUME


@pytest.fixture
def receiver(settings):
    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.posts, server.url = [], f"http://127.0.0.1:{server.server_port}/hook"
        settings.ANNEAL_ALLOWED_URL_HOSTS = [f"127.0.0.1:{server.server_port}"]
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_new_drift_is_sent_once_signed_and_by_email(stack, cloud, receiver, mailoutbox, monkeypatch):
    monkeypatch.setattr(
        "stacks.engine.lifecycle.notices.enqueue", lambda _, operation, lane: notices.deliver(operation)
    )
    stack.create(VOLUME)
    watch = set_watch(stack.actor, stack.row, check_minutes=5, webhook_url=receiver.url, emails=["ops@example.com"])
    cloud.remove("volume", stack["volume"].physical_id)

    for _ in range(2):
        scheduled_check(stack.id)
        assert stack.finish() == "CHECK_FAILED"

    [(headers, body)], [email] = receiver.posts, mailoutbox
    assert headers["X-Anneal-Signature"] == notices.signature(watch.webhook_secret, headers["X-Anneal-Timestamp"], body)
    assert [(cause["path"], cause["kind"]) for cause in json.loads(body)["causes"]] == [("volume", "Missing")]
    assert "no longer exists" in email.body


def test_a_schedule_goes_with_its_stack(stack):
    stack.create(VOLUME)
    set_watch(stack.actor, stack.row, check_minutes=5)
    assert Schedule.objects.get().minutes == 5
    stack.delete()
    assert not Schedule.objects.exists()


def test_a_webhook_needs_an_allowed_host(stack):
    stack.create(VOLUME)
    with pytest.raises(BadRequest, match="ANNEAL_ALLOWED_URL_HOSTS"):
        set_watch(stack.actor, stack.row, check_minutes=None, webhook_url="https://hooks.example.com/x")
