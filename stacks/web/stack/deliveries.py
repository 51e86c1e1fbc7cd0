"""A stack's notices: the list of their deliveries, sending a test, and sending one again."""

from django.db.models import Count, Max, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from stacks.models import DeliveryState, Role, Stack
from stacks.operations import notices
from stacks.operations.access import Actor
from stacks.operations.watching import watch_of
from stacks.web.badges import Badge
from stacks.web.guards import POST, on_stack
from stacks.web.pages import asked_number, paged, unchanged, version_of
from stacks.web.stack.frame import stack_page

BADGES: dict[str, Badge] = {
    DeliveryState.WAITING: Badge("warn", "clock", "Waiting"),
    DeliveryState.DELIVERED: Badge("ok", "circle-check", "Delivered"),
    DeliveryState.GIVEN_UP: Badge("bad", "circle-x", "Not delivered"),
}


@on_stack(Role.OPERATOR)
def deliveries(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    found = notices.deliveries_of(actor, stack)
    totals = found.aggregate(Max("id"), Sum("tries"), waiting=Count("id", filter=Q(state=DeliveryState.WAITING)))
    version = "-".join(map(str, [version_of(stack), *totals.values()]))
    if same := unchanged(request, version):
        return same
    shown = paged(request, found)
    context = {"page": shown, "rows": [(row, BADGES[row.state]) for row in shown], "watch": watch_of(stack)}
    return stack_page(request, actor, stack, "stack/deliveries.html", tab="stack-settings", version=version, **context)


@on_stack(Role.OPERATOR, POST)
def send_test(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    notices.send_test(actor, stack)
    return redirect("deliveries", stack.id)


@on_stack(Role.OPERATOR, POST)
def send_again(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    notices.send_again(actor, stack, asked_number(request, "delivery"))
    return redirect("deliveries", stack.id)
