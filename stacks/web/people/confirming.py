"""Asks before a change to an account that takes access away, or that cannot be undone."""

from collections.abc import Callable

from django.db import transaction
from django.http import HttpRequest, HttpResponse

from stacks.operations.access import Actor
from stacks.web.change.confirming import Question
from stacks.web.pages import page


def unconfirmed(
    request: HttpRequest, actor: Actor | None, question: Question, change: Callable[[], object], *, back: str
) -> HttpResponse | None:
    """Returns a page that asks the question and posts the same form again, or None once that has been done.

    The change is first tried and rolled back, so its refusal is raised before anybody is asked.
    """
    if "confirmed" in request.POST:
        return None
    with transaction.atomic():
        change()
        transaction.set_rollback(True)
    fields = [(name, value) for name, value in request.POST.items() if name != "csrfmiddlewaretoken"]
    return page(request, actor, "people/confirm.html", question=question, fields=fields, back=back)
