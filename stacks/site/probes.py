"""The /healthz, /readyz and /metrics routes, for load balancers and Prometheus."""

import logging
from ipaddress import ip_address

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from stacks.models import Project
from stacks.site.metrics import Metrics
from stacks.worker.brokers import broker

logger = logging.getLogger(__name__)


def health(request: HttpRequest) -> HttpResponse:
    return _text("ok")


def readiness(request: HttpRequest) -> HttpResponse:
    for part, ask in (("database", Project.objects.exists), ("queue", broker().waiting_lanes)):
        try:
            ask()
        except Exception as error:
            logger.warning("The %s does not answer: %s", part, error)
            return _text(f"The {part} does not answer.", 503)
    return _text("ok")


def metrics(request: HttpRequest) -> HttpResponse:
    if not _may_scrape(request):
        return _text("Send ANNEAL_METRICS_TOKEN as a bearer token. While it is unset, only this machine may ask.", 403)
    registry = CollectorRegistry()
    registry.register(Metrics())
    return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


def _may_scrape(request: HttpRequest) -> bool:
    if token := settings.ANNEAL_METRICS_TOKEN:
        return constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}")
    try:
        return ip_address(request.META["REMOTE_ADDR"]).is_loopback
    except ValueError:
        return False


def _text(text: str, status: int = 200) -> HttpResponse:
    return HttpResponse(f"{text}\n", content_type="text/plain", status=status)


urlpatterns = [
    path(route, login_not_required(never_cache(view)))
    for route, view in (("healthz", health), ("readyz", readiness), ("metrics", metrics))
]
