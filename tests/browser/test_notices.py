"""Setting up notices, and what the settings say of them."""

import json

import pytest
from django.urls import reverse

from stacks.operations import notices
from tests.engine.templates import VOLUME

pytestmark = pytest.mark.usefixtures("paced", "prompt_notices")


@pytest.fixture
def save(visitor, stack, cloud):
    """Saves a webhook's address, for a stack whose volume is gone. Returns the signing secret that the page shows."""
    stack.create(VOLUME)
    cloud.remove("volume", stack["volume"].physical_id)

    def save_address(url):
        visitor.go(reverse("stack-settings", args=[stack.id]))
        visitor.page.get_by_label("Webhook", exact=True).fill(url)
        visitor.click("Save")
        visitor.sees("Saved")
        return url and visitor.page.locator("details [data-copy]").get_attribute("data-copy")

    return save_address


def test_a_receiver_that_is_added_later_hears_of_drift_that_is_already_known(stack, receiver, save):
    save("")
    stack.check()
    save(receiver.url)
    stack.check()

    assert [json.loads(body)["event"] for _, body in receiver.posts] == ["drift"]


def test_a_corrected_address_keeps_its_secret(stack, receiver, save):
    secret = save(f"{receiver.url}-mistyped")
    save(receiver.url)
    stack.check()

    [(headers, body)] = receiver.posts
    assert headers["X-Anneal-Signature"] == notices.signature(secret, headers["X-Anneal-Timestamp"], body)


def test_a_failed_delivery_is_told_in_plain_words_with_its_next_try(visitor, stack, receiver, save):
    save(receiver.url.replace("http:", "https:"))
    stack.check()
    visitor.page.reload()

    visitor.sees("the webhook could not be reached over a trusted TLS connection, and is tried again at")
