from django.urls import path

from stacks.web import types

urlpatterns = [
    path("types/", types.types, name="types"),
    path("types/<type_name>", types.resource_type, name="type"),
]
