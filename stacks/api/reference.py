"""The API's reference: its OpenAPI schema, and a page that shows the same."""

from collections.abc import Iterator
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from rest_framework.request import Request
from rest_framework.response import Response

from resources import schema
from stacks.api import openapi
from stacks.api.calls import Endpoint, origin
from stacks.api.entry_points import PublicView


class Schema(PublicView):
    def get(self, request: Request) -> Response:
        return Response(openapi.document(origin(request)))


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    groups = {
        group: [_route(method, address, e) for address, endpoints in routes.items() for method, e in endpoints.items()]
        for group, routes in openapi.GROUPS.items()
    }
    return render(request, "api/reference.html", {"groups": groups})


def _route(method: str, address: str, endpoint: Endpoint) -> dict[str, Any]:
    parts = {"Query": endpoint.query, "Body": endpoint.body, "Answer": endpoint.gives}
    return {
        "method": method,
        "address": address,
        "summary": endpoint.run.__doc__,
        "role": endpoint.role.label.lower(),
        "status": endpoint.status,
        "tables": {title: list(_fields(fields)) for title, fields in parts.items() if fields},
    }


def _fields(fields: schema.Schema, prefix: str = "") -> Iterator[tuple[str, str, schema.Property]]:
    for name, field in fields.items():
        yield prefix + name, " or ".join(openapi.types_of(field)) or "any", field
        inner, step = (field.item, "[].") if isinstance(field, schema.ListOf) else (field, ".")
        if isinstance(inner, schema.Map) and inner.fields:
            yield from _fields(inner.fields, prefix + name + step)
