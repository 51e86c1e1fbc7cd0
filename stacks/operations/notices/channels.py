"""Makes one try at a delivery, by webhook or by email. Nothing here touches the database."""

import hmac
import json
import smtplib
import time
from typing import Any

import requests
from django.core.mail import send_mail

from resources.cloud.connection_errors import why_unanswered
from stacks.engine.runtime.guests import public_url
from stacks.models import WEBHOOK, Delivery, NoticeEvent
from stacks.operations.errors import Refusal
from stacks.operations.notices.deadline import session_ending_after
from stacks.operations.templates.fetching import SECONDS, allowed_url

TEST_SUMMARY = "This is a test of the stack's notices. Nothing has happened to the stack."


class Undelivered(Exception):
    """The try failed. The message is worded to follow "the webhook" or "the email"."""


def send(delivery: Delivery) -> str:
    """Sends a delivery that `claim` returned. Returns how that went, or raises `Undelivered`."""
    if delivery.receiver not in delivery.stack.watch.receivers:
        raise Undelivered("was removed")
    return _post(delivery) if delivery.receiver == WEBHOOK else _mail(delivery)


def signature(secret: str, timestamp: str, body: bytes) -> str:
    return "sha256=" + hmac.new(secret.encode(), f"{timestamp}.".encode() + body, "sha256").hexdigest()


def _notice(delivery: Delivery) -> dict[str, Any]:
    stack, operation = delivery.stack, delivery.operation
    real = operation if delivery.event != NoticeEvent.TEST else None
    return {
        "event": delivery.event,
        "project": stack.project.name,
        "stack": {"id": stack.id, "name": stack.name, "url": f"{public_url()}/stacks/{stack.id}/"},
        "operation": operation and {"id": operation.id, "kind": operation.kind, "actor": operation.actor},
        "summary": delivery.summary or (real.summary if real else TEST_SUMMARY),
        "causes": real.cause_data if real else [],
        "verdict": {"condition": delivery.condition, "trouble": delivery.trouble},
        "id": delivery.notice_id,
        "created_at": f"{delivery.created_at:%Y-%m-%dT%H:%M:%SZ}",
    }


def _mail(delivery: Delivery) -> str:
    notice = _notice(delivery)
    subject = f"[Anneal] {notice['stack']['name']}: {notice['event']}"
    paragraphs = dict.fromkeys(filter(None, (notice["summary"], delivery.trouble, notice["stack"]["url"])))
    try:
        send_mail(subject, "\n\n".join(paragraphs) + "\n", None, [delivery.receiver])
    except smtplib.SMTPAuthenticationError:
        raise Undelivered("was not sent: the mail server refused ANNEAL_EMAIL_USER or its password") from None
    except smtplib.SMTPRecipientsRefused:
        raise Undelivered("was not sent: the mail server refused this address") from None
    except smtplib.SMTPResponseException as refusal:
        raise Undelivered(f"was not sent: the mail server answered {refusal.smtp_code}") from None
    except smtplib.SMTPNotSupportedError:
        raise Undelivered("was not sent: the mail server lacks the security or sign-in that is configured") from None
    except OSError as error:
        raise Undelivered(f"did not reach the mail server: {why_unanswered(error)}") from None
    return "was sent"


def _post(delivery: Delivery) -> str:
    watch, body, now = delivery.stack.watch.webhook, json.dumps(_notice(delivery)).encode(), str(int(time.time()))
    signed = {"X-Anneal-Timestamp": now, "X-Anneal-Signature": signature(watch.webhook_secret, now, body)}
    headers = {"Content-Type": "application/json", **signed}
    try:
        url = allowed_url(watch.webhook_url)
        with session_ending_after(SECONDS) as session:
            answer = session.post(url, body, headers=headers, timeout=SECONDS, allow_redirects=False, stream=True)
            answer.close()
    except Refusal as refusal:
        raise Undelivered(f"was not called: {refusal}".removesuffix(".")) from None
    except (requests.RequestException, OSError, ValueError) as error:
        raise Undelivered(f"could not be reached: {why_unanswered(error)}") from None
    if answer.status_code >= 300:
        redirect = ", a redirect, which is not followed" if answer.is_redirect else ""
        raise Undelivered(f"answered {answer.status_code}{redirect}")
    return f"answered {answer.status_code}"
