"""Setting up notices, testing them, and following their deliveries."""

import pytest
from django.urls import reverse

from stacks.operations import notices
from tests.engine.templates import VOLUME
from tests.fixtures.notices import send_due, send_waiting

pytestmark = pytest.mark.usefixtures("paced")


@pytest.fixture
def save(visitor, stack):
    """Saves a webhook's address for a new stack."""
    stack.create(VOLUME.replace("size: 1", "size: 1, name: data"))

    def save_address(url, button="Save", emails=""):
        visitor.go(reverse("stack-settings", args=[stack.id]))
        visitor.page.get_by_label("Webhook", exact=True).fill(url)
        visitor.page.get_by_label("Email", exact=True).fill(emails)
        visitor.click(button)

    return save_address


def test_drift_reaches_a_receiver_that_is_added_later_and_is_down_at_first(visitor, stack, cloud, receiver, save):
    cloud.change("volume", stack["volume"].physical_id, name="by hand")
    stack.check()
    receiver.status = 404
    save(f"{receiver.url}-mistyped")
    secret = visitor.page.locator("details [data-copy]").get_attribute("data-copy")
    visitor.click("Deliveries")
    send_due()
    visitor.sees("The webhook answered 404")
    visitor.sees("The next try is by")

    receiver.status = 204
    save(receiver.url)
    visitor.click("Deliveries")
    send_due()
    visitor.sees("Delivered")
    headers, body = receiver.posts[-1]
    assert headers["X-Anneal-Signature"] == notices.signature(secret, headers["X-Anneal-Timestamp"], body)

    cloud.change("volume", stack["volume"].physical_id, name="once more")
    stack.check()
    cloud.fault("GET", "/volumes/*", status=403)
    stack.check()
    send_waiting()
    visitor.sees("Failure to the webhook")
    assert receiver.events == ["drift", "drift", "drift", "failure"]


def test_a_test_notice_says_in_plain_words_how_it_went(visitor, receiver, save):
    save("ftp://files.example.com/x", "Save and send a test", "ops")
    visitor.sees("Only http and https addresses are used, such as https://HOST/PATH.", ".field:has(#id_webhook_url)")
    visitor.sees("ops is not an email address.", ".field:has(#id_emails)")

    save(receiver.url.replace("http:", "https:"), "Save and send a test")
    send_due()
    visitor.sees("The webhook could not be reached: no TLS connection could be made")
    visitor.sees("Not delivered")

    save(receiver.url)
    visitor.click("Deliveries")
    visitor.click("Try now")
    send_due()
    visitor.click("Send a test")
    send_due()
    visitor.page.reload()
    send_due()
    assert receiver.events == ["test", "test"]
    assert visitor.page.get_by_text("Delivered", exact=True).count() == 2
