from django.urls import path

from stacks.web.importing import import_heat

urlpatterns = [path("projects/<project_id>/import/", import_heat, name="import-heat")]
