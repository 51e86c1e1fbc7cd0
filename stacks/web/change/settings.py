"""A stack's protection, scheduled checks and notifications."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from django import forms
from django.conf import settings as site
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect

from stacks.models import Role, Stack, heal_policy
from stacks.models.watch import WatchSettings
from stacks.operations import notices
from stacks.operations.access import Actor
from stacks.operations.approvals.rule import approval_of
from stacks.operations.errors import BadRequest
from stacks.operations.stacks import protection
from stacks.operations.stacks.changes import Options
from stacks.operations.templates.fetching import allowed_url
from stacks.operations.watching import LONGEST_INTERVAL, check_emails, set_watch, watch_of
from stacks.web.change.confirming import Question, ask
from stacks.web.guards import BOTH, on_stack
from stacks.web.pages import asked
from stacks.web.stack.frame import stack_page


class WatchForm(forms.Form):
    check_minutes = forms.IntegerField(
        label="Minutes between checks",
        help_text="A check changes nothing in the cloud. If healing is on, a heal may follow it.",
        required=False,
        min_value=1,
        max_value=LONGEST_INTERVAL,
        show_hidden_initial=True,
    )
    webhook_url = forms.CharField(
        label="Webhook",
        help_text="Gets a signed POST after a failure, new drift or a heal. Emptying it discards its secret.",
        required=False,
        max_length=2000,
        show_hidden_initial=True,
    )
    emails = forms.CharField(
        label="Email",
        help_text="Addresses that get the same news, with commas between.",
        required=False,
        max_length=2000,
        show_hidden_initial=True,
    )

    def clean_webhook_url(self) -> str:
        if url := self.cleaned_data["webhook_url"]:
            with _refusal_at_the_field():
                allowed_url(url)
        return str(url)

    def clean_emails(self) -> list[str]:
        emails = re.findall(r"[^\s,;]+", self.cleaned_data["emails"])
        with _refusal_at_the_field():
            check_emails(emails)
        return emails

    def clean(self) -> None:
        if "test" in self.data and not (self.errors or self.cleaned_data["webhook_url"] or self.cleaned_data["emails"]):
            self.add_error("webhook_url", "Give a webhook or an email address to send a test to.")


@contextmanager
def _refusal_at_the_field() -> Iterator[None]:
    try:
        yield
    except BadRequest as refusal:
        raise forms.ValidationError(str(refusal)) from None


@on_stack(Role.VIEWER)
def settings(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    return _page(request, actor, stack, WatchForm(initial=stored_watch(watch_of(stack))))


def stored_watch(now: WatchSettings) -> dict[str, str]:
    return {
        "check_minutes": str(now.check_minutes or ""),
        "webhook_url": now.webhook_url,
        "emails": ", ".join(now.emails),
    }


def merged_form(posted: QueryDict, stored: dict[str, str]) -> WatchForm:
    """Return the form with what others have saved since its page was made. A field that both changed gets an error."""
    data, conflicts = posted.copy(), []
    for name, theirs in stored.items():
        seen, mine = posted.get(f"initial-{name}", theirs), posted.get(name, "")
        data[name], data[f"initial-{name}"] = theirs if mine == seen else mine, theirs
        if len({seen, mine, theirs}) == 3:
            conflicts.append(name)
    form = WatchForm(data)
    for name in conflicts:
        change = f"changed this to {stored[name]}" if stored[name] else "emptied this"
        form.add_error(name, f"Somebody {change} in the meantime. Save again to put yours in its place.")
    return form


@on_stack(Role.OPERATOR, BOTH)
def watch(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    if request.method == "POST":
        form = merged_form(request.POST, stored_watch(watch_of(stack)))
        if not form.is_valid():
            return _page(request, actor, stack, form)
        set_watch(actor, stack, **form.cleaned_data)
        if "test" in request.POST:
            notices.send_test(actor, stack)
            return redirect("deliveries", stack.id)
        messages.success(request, "Saved.")
    return redirect("stack-settings", stack.id)


def _page(request: HttpRequest, actor: Actor, stack: Stack, form: WatchForm) -> HttpResponse:
    context = {
        "form": form,
        "watch": watch_of(stack),
        "hosts": site.ANNEAL_ALLOWED_URL_HOSTS,
        "approval": approval_of(stack),
        "policy": heal_policy(stack.project_id, stack.id),
    }
    return stack_page(request, actor, stack, "stack/settings.html", tab="stack-settings", version=None, **context)


@on_stack(Role.OPERATOR, BOTH)
def protect(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    what = "No operation will delete, replace or wipe it, or anything in it. Only an admin can lift this."
    return _ask(request, actor, stack, "Protect", what, on=True)


@on_stack(Role.ADMIN, BOTH)
def unprotect(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    return _ask(request, actor, stack, "Stop protecting", "Operations may delete, replace or wipe it again.", on=False)


def _ask(request: HttpRequest, actor: Actor, stack: Stack, verb: str, what: str, *, on: bool) -> HttpResponse:
    path = asked(request, "path")

    def do(options: Options) -> HttpResponse:
        protection.protect(actor, stack, path, on=on, reason=options.reason)
        return redirect("stack-settings", stack.id)

    return ask(request, actor, stack, Question(f"{verb} {path or stack.name}", what, verb), do)
