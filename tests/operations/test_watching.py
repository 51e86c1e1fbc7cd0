import ast
import json
import smtplib
from datetime import timedelta

import pytest
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.models import Schedule

from stacks.models import Operation, Watch
from stacks.operations import notices
from stacks.operations.errors import BadRequest
from stacks.operations.watching import scheduled_check, set_watch
from tests.engine.templates import VOLUME

pytestmark = pytest.mark.usefixtures("prompt_notices")


def test_new_drift_is_sent_once_signed_and_by_email(stack, cloud, receiver, mailoutbox):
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


def test_a_property_that_drifts_on_to_another_value_is_sent_again(stack, cloud, receiver):
    stack.create(VOLUME.replace("size: 1", "size: 1, name: data"))
    set_watch(stack.actor, stack.row, check_minutes=None, webhook_url=receiver.url)
    for name in ("one", "one", "two"):
        cloud.change("volume", stack["volume"].physical_id, name=name)
        stack.check()
    assert len(receiver.posts) == 2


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


@pytest.fixture
def drifted(stack, cloud, receiver):
    """A watched stack whose volume is gone, before the check that finds that."""
    stack.create(VOLUME)
    set_watch(stack.actor, stack.row, check_minutes=None, webhook_url=receiver.url, emails=["ops@example.com"])
    cloud.remove("volume", stack["volume"].physical_id)


def try_again():
    """Does what the scheduler does with the one stored schedule, once its time has come."""
    schedule = Schedule.objects.get(schedule_type=Schedule.ONCE)
    schedule.delete()
    import_string(schedule.func)(*ast.literal_eval(schedule.args))


def test_a_webhook_that_is_down_gets_the_notice_later_and_no_email_is_sent_twice(stack, drifted, receiver, mailoutbox):
    receiver.status = 503
    stack.check()
    try_again()
    assert "the webhook answered 503, and is tried again at" in Watch.objects.get().last_delivery

    receiver.status = 204
    try_again()
    assert (len(receiver.posts), len(mailoutbox), Schedule.objects.exists()) == (3, 1, False)
    assert len({body for _, body in receiver.posts}) == 1


def test_an_email_that_is_refused_is_sent_later(stack, drifted, receiver, mailoutbox, monkeypatch):
    def refuse(*_):
        raise smtplib.SMTPDataError(451, b"Try later")

    with monkeypatch.context() as patch:
        patch.setattr(notices, "send_mail", refuse)
        stack.check()
    try_again()
    assert (len(receiver.posts), len(mailoutbox)) == (1, 1)


@pytest.mark.parametrize(("hours", "status", "tries_again"), [(23, 503, True), (25, 503, False), (0, 404, False)])
def test_when_a_notice_is_given_up(stack, drifted, receiver, hours, status, tries_again):
    receiver.status = 503
    stack.check()
    Operation.objects.update(ended_at=timezone.now() - timedelta(hours=hours))
    receiver.status = status
    try_again()
    assert Schedule.objects.filter(next_run__lte=timezone.now() + timedelta(hours=1)).exists() == tries_again


def test_a_check_that_the_cloud_refuses_is_a_failure_and_not_drift(stack, cloud, receiver):
    stack.create(VOLUME)
    set_watch(stack.actor, stack.row, check_minutes=None, webhook_url=receiver.url)
    cloud.fault("GET", "/volumes/*", status=403)
    stack.check()
    assert [json.loads(body)["event"] for _, body in receiver.posts] == ["failure"]
