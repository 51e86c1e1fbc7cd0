from django.urls import path

from stacks.web import types
from stacks.web.change.declarations import declarations

urlpatterns = [
    path("types/", types.types, name="types"),
    path("declarations", declarations, name="declarations"),
    path("types/<type_name>", types.resource_type, name="type"),
]
