"""The dashboard's URL map: one module for each area."""

from django.urls import include, path

AREAS = (
    "entry",
    "stack",
    "change",
    "sandbox",
    "graph",
    "people",
    "cloud",
    "repair",
    "types",
    "importing",
    "plans",
    "healing",
    "rollouts",
)

urlpatterns = [path("", include(f"{__name__}.{area}")) for area in AREAS]
