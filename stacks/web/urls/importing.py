from django.urls import path

from stacks.web.describing import bring_in
from stacks.web.importing import import_heat

urlpatterns = [
    path("projects/<project_id>/import/", import_heat, name="import-heat"),
    path("projects/<project_id>/bring-in", bring_in, name="bring-in"),
]
