"""The OpenAPI schema, from the same declarations that check the requests."""

import re
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from resources.schema import ListOf, Map, Number, Property, Schema, Text
from stacks.api.calls import Endpoint
from stacks.api.fields import Commas, Document
from stacks.api.heat import routes as heat
from stacks.api.own import routes as own

GROUPS = {"Anneal": own.ROUTES, "Heat v1": heat.ROUTES}
_TYPES = {"list": "array", "map": "object"}
_PROBLEM = Map({"message": Text(), "file": Text(), "line": Number(), "path": Text(), "suggestion": Text()})
_ERROR = {
    "code": Number(),
    "title": Text(),
    "explanation": Text(),
    "error": Map({"type": Text(), "message": Text(), "problems": ListOf(_PROBLEM, doc="All that validation found.")}),
}


def document(root: str) -> dict[str, Any]:
    paths = {
        f"/v1/{{project_id}}/{address}": {m.lower(): _operation(group, address, e) for m, e in endpoints.items()}
        for group, routes in GROUPS.items()
        for address, endpoints in routes.items()
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Anneal", "version": version("anneal-stacks")},
        "servers": [{"url": root}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "apiKey", "in": "header", "name": "X-Auth-Token"}},
            "responses": {"Refusal": {"description": "A refusal.", "content": _content(_ERROR)}},
        },
    }


def _operation(group: str, address: str, endpoint: Endpoint) -> dict[str, Any]:
    in_path = ["project_id", *re.findall(r"{(\w+)}", address)]
    parameters = [{"name": name, "in": "path", "required": True, "schema": {"type": "string"}} for name in in_path]
    parameters += [
        {"name": name, "in": "query", "schema": json_schema(field)} for name, field in endpoint.query.items()
    ]
    answer: dict[str, Any] = {"description": HTTPStatus(endpoint.status).phrase}
    if endpoint.gives:
        answer["content"] = _content(endpoint.gives, nullable=True)
    return {
        "tags": [group],
        "summary": endpoint.run.__doc__,
        "description": f"Needs the {endpoint.role.label.lower()} role.",
        "parameters": parameters,
        **({"requestBody": {"content": _content(endpoint.body)}} if endpoint.body else {}),
        "responses": {str(endpoint.status): answer, "default": {"$ref": "#/components/responses/Refusal"}},
    }


def _content(fields: Schema, *, nullable: bool = False) -> dict[str, Any]:
    return {"application/json": {"schema": json_schema(Map(fields), nullable=nullable)}}


def types_of(field: Property) -> list[str]:
    """Returns the JSON Schema types that a field takes, or an empty list if it takes anything."""
    if isinstance(field, Document | Commas):
        return ["string", "object" if isinstance(field, Document) else "array"]
    return [] if field.heat_type == "any" else [_TYPES.get(field.heat_type, field.heat_type)]


def json_schema(field: Property, *, nullable: bool = False) -> dict[str, Any]:
    types = types_of(field) and types_of(field) + ["null"] * nullable
    schema: dict[str, Any] = {
        "type": types[0] if len(types) == 1 else types,
        "description": field.doc,
        "enum": list(field.allowed),
    }
    if isinstance(field, Map) and field.fields:
        schema["properties"] = {name: json_schema(inner, nullable=nullable) for name, inner in field.fields.items()}
        schema["required"] = [name for name, inner in field.fields.items() if inner.required]
    if isinstance(field, ListOf):
        schema["items"] = json_schema(field.item, nullable=nullable)
    default = {} if field.default is None else {"default": field.default}
    return {key: value for key, value in schema.items() if value} | default
