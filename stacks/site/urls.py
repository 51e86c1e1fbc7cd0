"""The URL map."""

from django.urls import URLPattern, URLResolver, include, path

from stacks.site import probes

urlpatterns: list[URLPattern | URLResolver] = [
    path("", include("stacks.api.urls")),
    *probes.urlpatterns,
    path("", include("stacks.web.urls")),
]
