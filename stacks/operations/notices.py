"""Sends the notice of a failure or of new drift, by signed webhook and by email.

Stored messages name `deliver` by its dotted path, so it must stay in this module.
"""

import hmac
import json
import smtplib
import time
from datetime import timedelta
from typing import Any

import requests
from django.core.mail import send_mail
from django.utils import timezone

from stacks.engine.runtime.guests import public_url
from stacks.models import Operation, OperationKind, Watch
from stacks.operations.errors import Refusal
from stacks.operations.repairs.offers import UNSEEN
from stacks.operations.templates.fetching import SECONDS, allowed_url
from stacks.worker.queue import run_once

KEEP_TRYING = timedelta(days=1)
SHORTEST_PAUSE, LONGEST_PAUSE = timedelta(minutes=1), timedelta(hours=1)
TRY_AGAIN = (408, 425, 429)  # besides every 5xx


class Undelivered(Exception):
    """A later try may get through."""


def deliver(operation_id: int, channel: str = "") -> None:
    """Send an operation's notice by every channel, or by one. What does not get through is scheduled again."""
    operation = Operation.objects.select_related("stack__project").filter(id=operation_id).first()
    if operation is None or not (watch := Watch.objects.filter(stack=operation.stack).first()):
        return
    channels = (("webhook", watch.webhook_url, _post), ("email", watch.emails, _mail))
    outcomes = []
    for name, receiver, send in channels:
        if receiver and channel in ("", name):
            try:
                outcomes.append(f"the {name} {send(watch, _notice(operation))}")
            except Undelivered as why:
                outcomes.append(f"the {name} {why}, {_try_again(operation, name)}")
    if outcomes:
        said = f"{timezone.now():%Y-%m-%d %H:%M} UTC: {'; '.join(outcomes)}"
        Watch.objects.filter(pk=watch.pk).update(last_delivery=said)


def _try_again(operation: Operation, channel: str) -> str:
    """Schedule the next try, after a pause as long as the notice is old, and say so."""
    age = timezone.now() - (operation.ended_at or operation.created_at)
    if age > KEEP_TRYING:
        return "and was given up after a day"
    moment = timezone.now() + min(max(age, SHORTEST_PAUSE), LONGEST_PAUSE)
    run_once(f"notice {operation.id} {channel}", f"{__name__}.{deliver.__name__}", operation.id, channel, at=moment)
    return f"and is tried again at {moment:%H:%M}"


def signature(secret: str, timestamp: str, body: bytes) -> str:
    return "sha256=" + hmac.new(secret.encode(), f"{timestamp}.".encode() + body, "sha256").hexdigest()


def _notice(operation: Operation) -> dict[str, Any]:
    stack = operation.stack
    return {
        "event": _event(operation),
        "project": stack.project.name,
        "stack": {"id": stack.id, "name": stack.name, "url": f"{public_url()}/stacks/{stack.id}/"},
        "operation": {"id": operation.id, "kind": operation.kind, "actor": operation.actor},
        "summary": operation.summary,
        "causes": operation.cause_data,
    }


def _event(operation: Operation) -> str:
    """Return "drift" if a check found something. A check that only could not look is a failure."""
    is_check = operation.kind in (OperationKind.CHECK, OperationKind.RECOVER)
    return "drift" if is_check and any(cause.kind not in UNSEEN for cause in operation.causes) else "failure"


def _mail(watch: Watch, notice: dict[str, Any]) -> str:
    subject = f"[Anneal] {notice['stack']['name']}: {notice['event']}"
    try:
        send_mail(subject, f"{notice['summary']}\n\n{notice['stack']['url']}\n", None, watch.emails)
    except smtplib.SMTPException:
        raise Undelivered("was not accepted by the mail server") from None
    except OSError:
        raise Undelivered("did not reach the mail server") from None
    return "was sent"


def _post(watch: Watch, notice: dict[str, Any]) -> str:
    body, now = json.dumps(notice).encode(), str(int(time.time()))
    signed = {"X-Anneal-Timestamp": now, "X-Anneal-Signature": signature(watch.webhook_secret, now, body)}
    headers = {"Content-Type": "application/json", **signed}
    try:
        url = allowed_url(watch.webhook_url)
        with requests.post(url, body, headers=headers, timeout=SECONDS, allow_redirects=False, stream=True) as answer:
            status = answer.status_code
    except Refusal as refusal:
        return f"was not called: {refusal}"
    except requests.exceptions.SSLError:
        raise Undelivered("could not be reached over a trusted TLS connection") from None
    except requests.Timeout:
        raise Undelivered("did not answer in time") from None
    except requests.RequestException:
        raise Undelivered("could not be reached") from None
    if status >= 500 or status in TRY_AGAIN:
        raise Undelivered(f"answered {status}")
    return f"answered {status}"
