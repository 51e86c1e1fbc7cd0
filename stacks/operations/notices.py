"""Sends the notice of a failure or of new drift, by signed webhook and by email.

Stored messages name `deliver` by its dotted path, so it must stay in this module.
"""

import hmac
import json
import time
from collections.abc import Iterator
from typing import Any

import requests
from django.core.mail import send_mail
from django.utils import timezone

from stacks.engine.runtime.guests import public_url
from stacks.models import Operation, OperationKind, Watch
from stacks.operations.errors import Refusal
from stacks.operations.templates.fetching import SECONDS, allowed_url

PAUSES = (0.0, 1.0, 4.0)  # before each try of a webhook


def deliver(operation_id: int) -> None:
    operation = Operation.objects.select_related("stack__project").get(id=operation_id)
    watch = Watch.objects.get(stack=operation.stack)
    outcomes = "; ".join(_send(watch, _notice(operation)))
    Watch.objects.filter(pk=watch.pk).update(last_delivery=f"{timezone.now():%Y-%m-%d %H:%M} UTC: {outcomes}")


def signature(secret: str, timestamp: str, body: bytes) -> str:
    return "sha256=" + hmac.new(secret.encode(), f"{timestamp}.".encode() + body, "sha256").hexdigest()


def _notice(operation: Operation) -> dict[str, Any]:
    stack = operation.stack
    return {
        "event": "drift" if operation.kind in (OperationKind.CHECK, OperationKind.RECOVER) else "failure",
        "project": stack.project.name,
        "stack": {"id": stack.id, "name": stack.name, "url": f"{public_url()}/stacks/{stack.id}/"},
        "operation": {"id": operation.id, "kind": operation.kind, "actor": operation.actor},
        "summary": operation.summary,
        "causes": operation.cause_data,
    }


def _send(watch: Watch, notice: dict[str, Any]) -> Iterator[str]:
    if watch.webhook_url:
        yield f"the webhook {_post(watch, json.dumps(notice).encode())}"
    if watch.emails:
        subject = f"[Anneal] {notice['stack']['name']}: {notice['event']}"
        try:
            send_mail(subject, f"{notice['summary']}\n\n{notice['stack']['url']}\n", None, watch.emails)
            yield "the email was sent"
        except OSError as error:
            yield f"the email failed: {error}"


def _post(watch: Watch, body: bytes) -> str:
    outcome = ""
    for pause in PAUSES:
        time.sleep(pause)
        now = str(int(time.time()))
        signed = {"X-Anneal-Timestamp": now, "X-Anneal-Signature": signature(watch.webhook_secret, now, body)}
        headers = {"Content-Type": "application/json", **signed}
        try:
            url = allowed_url(watch.webhook_url)
            with requests.post(
                url, body, headers=headers, timeout=SECONDS, allow_redirects=False, stream=True
            ) as answer:
                outcome = f"answered {answer.status_code}"
                if answer.status_code < 500:
                    break
        except Refusal as refusal:
            return f"was not called: {refusal}"
        except requests.RequestException as error:
            outcome = f"failed: {type(error).__name__}"
    return outcome
