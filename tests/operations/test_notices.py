"""What is news, and how the outbox gets it to its receivers."""

import smtplib
from datetime import timedelta

import pytest
from django.utils import timezone

from stacks.models import Delivery, Operation, Project, Stack, Watch
from stacks.operations import notices
from stacks.operations.notices import channels, outbox, sender
from stacks.operations.retention import prune
from stacks.operations.watching import scheduled_check, set_watch
from tests.engine.templates import VOLUME
from tests.fixtures.notices import send_due, send_waiting

NAMED = VOLUME.replace("size: 1", "size: 1, name: data")
OPS = "ops@example.com"


@pytest.fixture
def watch(stack, receiver):
    """Creates a stack with a webhook, and returns the function that sets its receivers."""

    def set_receivers(url=receiver.url, emails=()):
        return set_watch(stack.actor, stack.row, check_minutes=None, webhook_url=url, emails=emails)

    stack.create(NAMED)
    set_receivers()
    return set_receivers


@pytest.fixture
def drift(stack, cloud):
    """Renames the volume by hand, and checks the stack."""

    def rename(name="by hand"):
        cloud.change("volume", stack["volume"].physical_id, name=name)
        stack.check()
        send_due()

    return rename


def states():
    return list(Delivery.objects.order_by("id").values_list("state", flat=True))


def test_new_drift_is_sent_once_signed_and_by_email(stack, cloud, watch, receiver, mailoutbox):
    secret = watch(emails=[OPS]).webhook_secret
    cloud.remove("volume", stack["volume"].physical_id)

    for _ in range(2):
        scheduled_check(stack.id)
        assert stack.finish() == "CHECK_FAILED"
    send_due()

    [(headers, body)], [notice], [email] = receiver.posts, receiver.notices, mailoutbox
    assert headers["X-Anneal-Signature"] == notices.signature(secret, headers["X-Anneal-Timestamp"], body)
    assert notice.keys() >= {"event", "project", "stack", "operation", "summary", "causes", "id", "created_at"}
    assert [(cause["path"], cause["kind"]) for cause in notice["causes"]] == [("volume", "Missing")]
    assert "no longer exists" in email.body


def test_a_property_that_drifts_on_to_another_value_is_sent_again(watch, drift, receiver):
    for name in ("one", "one", "two", "data", "two"):
        drift(name)
    assert receiver.events == ["drift"] * 3


def test_drift_that_a_failed_update_put_back_is_sent_when_it_happens_again(stack, cloud, watch, drift, receiver):
    drift()
    cloud.fault("POST", "/networks", status=403)
    net = "  net: {type: OS::Neutron::Net, depends_on: volume}\n"
    assert stack.update(NAMED.replace("resources:\n", f"resources:\n{net}")) == "UPDATE_FAILED"
    drift()
    assert receiver.events == ["drift", "failure", "drift"]


def test_a_notice_has_the_verdict_of_its_time(stack, cloud, watch, receiver):
    cloud.fault("POST", "/networks", status=403)
    stack.update(NAMED.replace("resources:\n", "resources:\n  net: {type: OS::Neutron::Net}\n"))
    cloud.change("volume", stack["volume"].physical_id, name="by hand")
    stack.check()
    shown = {"condition": "failed", "trouble": stack.row.trouble}
    assert stack.roll_back() == "ROLLBACK_COMPLETE"
    send_due()
    assert [notice["verdict"] for notice in receiver.notices] == [shown, shown]


def test_a_refused_check_is_a_failure_and_does_not_make_known_drift_new(stack, cloud, watch, drift, receiver):
    drift()
    cloud.fault("GET", "/volumes/*", status=403, count=2)
    for _ in range(3):
        stack.check()
    send_due()
    assert receiver.events == ["drift", "failure"]


def test_only_the_receiver_that_is_added_hears_of_known_drift(stack, watch, drift, receiver, mailoutbox):
    drift()
    watch(emails=[OPS])
    send_due()
    assert len(mailoutbox) == 1

    drift()
    assert (len(receiver.posts), len(mailoutbox)) == (1, 1)


def test_a_receiver_that_is_added_while_the_cloud_refuses_hears_of_the_drift_later(
    stack, cloud, watch, drift, mailoutbox
):
    drift()
    cloud.fault("GET", "/volumes/*", status=403, count=1)
    stack.check()
    watch(emails=[OPS])
    drift()
    assert [email.subject.rpartition(" ")[2] for email in mailoutbox] == ["drift"]


def test_a_notice_is_stored_with_the_end_that_it_reports_or_not_at_all(stack, cloud, watch, monkeypatch):
    class Crash(BaseException):
        pass

    def crash(_):
        assert Delivery.objects.exists()
        raise Crash

    cloud.remove("volume", stack["volume"].physical_id)
    monkeypatch.setattr("stacks.engine.lifecycle.finish.scale_if_asked", crash)
    with pytest.raises(Crash):
        stack.check()
    assert (stack.row.busy, states(), Watch.objects.get().reported) == (True, [], [])


@pytest.mark.parametrize("status", [503, 404, 302])
def test_a_webhook_that_is_down_gets_the_same_notice_later(watch, drift, receiver, mailoutbox, status):
    watch(emails=[OPS])
    receiver.status = status
    drift()
    assert f"answered {status}" in Delivery.objects.waiting().get().outcome

    receiver.status = 204
    send_waiting()
    assert (states(), len(mailoutbox)) == (["delivered"] * 2, 1)
    assert len({body for _, body in receiver.posts}) == 1


def test_an_address_that_the_mail_server_refuses_is_tried_again_alone(watch, drift, mailoutbox, monkeypatch):
    def refuse_ops(subject, text, origin, addresses, send=channels.send_mail):
        if OPS in addresses:
            raise smtplib.SMTPRecipientsRefused({OPS: (450, b"Try later")})
        send(subject, text, origin, addresses)

    watch("", [OPS, "dev@example.com"])
    with monkeypatch.context() as patch:
        patch.setattr(channels, "send_mail", refuse_ops)
        drift()
    send_waiting()
    assert [email.to for email in mailoutbox] == [["dev@example.com"], [OPS]]


def test_a_notice_is_given_up_after_a_day_and_its_drift_is_then_news_again(watch, drift, receiver):
    receiver.status = 503
    drift()
    for hours, state in ((23, "waiting"), (25, "given up")):
        Delivery.objects.update(created_at=timezone.now() - timedelta(hours=hours))
        send_waiting()
        assert states() == [state]
        assert Delivery.objects.get().due_at <= timezone.now() + timedelta(minutes=10)

    receiver.status = 204
    drift()
    assert states() == ["given up", "delivered"]


def test_what_waits_goes_once_to_a_corrected_address_and_never_to_a_removed_one(watch, drift, receiver, monkeypatch):
    monkeypatch.setattr(outbox, "SHORTEST_PAUSE", outbox.LONGEST_PAUSE)
    receiver.status = 404
    drift()
    receiver.status = 204
    watch(f"{receiver.url}-corrected")
    send_due()
    assert states() == ["delivered"]

    receiver.status = 503
    drift("again")
    watch("")
    assert states() == ["delivered", "given up"]


def test_a_try_is_claimed_once_and_made_again_if_its_process_is_lost(stack, watch, receiver):
    notices.send_test(stack.actor, stack.row)
    number = Delivery.objects.get().id
    assert outbox.claim(number) and not outbox.claim(number)

    send_waiting()
    assert receiver.events == ["test"]


def test_slow_receivers_hold_up_no_other_project(stack, watch, receiver, monkeypatch):
    monkeypatch.setattr(channels, "SECONDS", 600)
    other = Project.objects.create(name="other")
    for number in range(sender.MOST_AT_ONCE + 1):
        slow = Stack.objects.create(project=other, name=f"slow{number}")
        Watch.objects.create(stack=slow, webhook_url=f"{receiver.url}-slow")
        Delivery.objects.add(slow, None, "test", ["webhook"])
    notices.send_test(stack.actor, stack.row)

    (sending := notices.Sender()).start_due()
    sending.record_ended(60)
    assert list(Delivery.objects.filter(state="delivered").values_list("stack", flat=True)) == [stack.id]
    assert len(sending.trying) == sender.MOST_AT_ONCE


def test_an_answer_that_trickles_is_cut_off(stack, watch, receiver, monkeypatch):
    monkeypatch.setattr(channels, "SECONDS", 0.3)
    watch(f"{receiver.url}-slow")
    notices.send_test(stack.actor, stack.row)
    send_due()
    assert Delivery.objects.get().outcome == "could not be reached: the request timed out"


def test_a_notice_that_the_first_release_queued_is_delivered(stack, watch, drift, receiver):
    drift()
    notices.deliver(Operation.objects.latest("id").id)
    send_due()
    assert receiver.events == ["drift", "drift"]


def test_old_deliveries_are_pruned_unless_they_still_wait(stack, watch, drift):
    drift()
    notices.send_test(stack.actor, stack.row)
    prune()
    assert states() == ["delivered", "waiting"]

    Delivery.objects.update(created_at=timezone.now() - timedelta(days=31))
    prune()
    assert states() == ["waiting"]
