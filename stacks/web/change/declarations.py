"""The declarations of the types and of the template language, from which the editor completes and explains."""

from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.gzip import gzip_page

from resources import reference
from resources.contract import Declaration
from resources.registry import all_types
from resources.schema import Boolean, ListOf, Map, Reference, Schema, quoted
from stacks.hot import CONSTRAINT_KINDS, Identity
from stacks.hot.intrinsics import Run
from stacks.hot.parse.dialects import DIALECTS, Dialect
from stacks.hot.reference import ARGUMENTS, ENVIRONMENT, template_schema
from stacks.web.guards import signed_in

Data = dict[str, Any]

ON_CHANGE = {
    reference.Effect.IN_PLACE: "A change is made in place.",
    reference.Effect.REPLACES: "A change replaces the resource.",
    reference.Effect.REFUSED: "A change is refused.",
}


@signed_in()
@gzip_page
def declarations(request: HttpRequest) -> HttpResponse:
    return JsonResponse(
        {
            "types": {name: _type(declaration) for name, declaration in all_types().items()},
            "dialects": list(map(_dialect, DIALECTS)),
            "environment": _fields(ENVIRONMENT),
            "pseudoParameters": list(Identity("", "", "").pseudo_parameters()),
            "constraintKinds": CONSTRAINT_KINDS,
        }
    )


def _type(declaration: Declaration) -> Data:
    on_change = {entry.name: ON_CHANGE[entry.effect] for entry in reference.entries(declaration)}
    if reference.weighs_values(declaration):
        unsure = {ON_CHANGE[reference.Effect.IN_PLACE]: "The preview tells whether a change replaces the resource."}
        on_change = {name: unsure.get(text, text) for name, text in on_change.items()}
    return {
        "doc": reference.description(declaration).partition("\n\n")[0],
        "properties": _fields(declaration.properties, on_change),
        "update_policy": _fields(declaration.update_policy),
        "attributes": {name: {"detail": a.heat_type, "doc": a.doc} for name, a in declaration.attributes.items()},
    }


def _dialect(dialect: Dialect) -> Data:
    return {
        "key": dialect.key,
        "names": [dialect.date, dialect.alias] if dialect.alias else [dialect.date],
        "words": dialect.words,
        "sections": _fields(template_schema(dialect)),
        "functions": _functions(dialect.functions),
        "conditionFunctions": _functions(dialect.condition_functions),
    }


def _functions(functions: Mapping[str, Run]) -> Data:
    return {
        name: {"detail": "function", "doc": run.__doc__, "notes": [f"{name}: {ARGUMENTS[name]}"]}
        for name, run in functions.items()
    }


def _fields(schema: Schema, on_change: Mapping[str, str] | None = None) -> Data:
    """Describe each supported key of a map. A list is described by its items."""
    fields = {}
    for name, declared in schema.items():
        if declared.unsupported:
            continue
        entry = reference.Entry((name,), declared, reference.Effect.IN_PLACE, "")
        item = declared.item if isinstance(declared, ListOf) else declared
        default = "" if declared.default is None else f"Default: {quoted(declared.default)}."
        described = {
            "detail": entry.type + ", required" * (declared.required and not default),
            "doc": declared.doc,
            "notes": list(filter(None, [*entry.rules, default, (on_change or {}).get(name)])),
            "nests": isinstance(declared, ListOf | Map),
            "values": [True, False] if isinstance(item, Boolean) else list(item.allowed),
            "kind": item.kind if isinstance(item, Reference) else "",
            "fields": _fields(item.fields or {}) if isinstance(item, Map) else {},
        }
        fields[name] = {key: value for key, value in described.items() if value}
    return fields
