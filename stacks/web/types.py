"""The reference of resource types, made from their declarations."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from resources import reference
from resources.contract import Declaration
from resources.lacking import why_absent
from resources.registry import all_types
from resources.schema import did_you_mean
from stacks.engine.runtime.clouds import calling_as
from stacks.operations.access import Actor
from stacks.operations.errors import Absent
from stacks.operations.templates.availability import lacks_of
from stacks.web import keystone
from stacks.web.badges import Badge
from stacks.web.guards import signed_in
from stacks.web.pages import asked, last_actor, page

EFFECTS = {
    reference.Effect.IN_PLACE: Badge("ok", "pencil", "In place"),
    reference.Effect.REPLACES: Badge("warn", "replace", "Replaces"),
    reference.Effect.REFUSED: Badge("bad", "lock", "Refused"),
}
UNSUPPORTED = Badge("idle", "ban", "Not supported")


@dataclass(frozen=True)
class Match:
    name: str
    summary: str
    places: list[tuple[str, str]]  # the properties and attributes that matched, each with its anchor

    @property
    def family(self) -> str:
        return self.name.rpartition("::")[0]

    @property
    def short(self) -> str:
        return self.name.rpartition("::")[2]


@signed_in()
def types(request: HttpRequest) -> HttpResponse:
    words = asked(request, "q").lower().split()[:10]
    actor = last_actor(request)
    lacks = _lacks(request, actor)
    declarations = [
        declaration for name, declaration in all_types().items() if name == declaration.type_name and name not in lacks
    ]
    found = [match for declaration in declarations if (match := _match(declaration, words))]
    found.sort(key=lambda match: (not match.name.startswith("OS::"), match.family))
    families = [(family, list(matches)) for family, matches in groupby(found, lambda match: match.family)]
    context = {"families": families, "count": len(found), "total": len(declarations), "lacks": list(lacks.items())}
    return page(request, actor, "types/types.html", **context)


@signed_in()
def resource_type(request: HttpRequest, type_name: str) -> HttpResponse:
    declaration = all_types().get(type_name)
    if declaration is None:
        hint = why_absent(type_name) or did_you_mean(type_name[:255], all_types())
        raise Absent(f"There is no resource type {type_name[:255]}. {hint}")
    if type_name != declaration.type_name:
        return redirect("type", declaration.type_name)
    context = {
        "declaration": declaration,
        "aliases": [name for name, other in all_types().items() if other.type_name == type_name != name],
        "description": reference.description(declaration),
        "properties": [
            (e, UNSUPPORTED if e.unsupported else EFFECTS[e.effect]) for e in reference.entries(declaration)
        ],
        "policy": [
            (e, UNSUPPORTED if e.unsupported else None)
            for e in reference.entries(declaration, declaration.update_policy)
        ],
        "attributes": list(declaration.attributes.items()),
        "weighs_values": reference.weighs_values(declaration),
        "snippet": reference.snippet(declaration),
    }
    return page(request, None, "types/type.html", **context)


def _lacks(request: HttpRequest, actor: Actor | None) -> dict[str, str]:
    if actor is None:
        return {}
    with suppress(Absent), calling_as(keystone.caller_in(request, actor.project)):
        return {name: lack for name, lack in lacks_of(actor.project).items() if all_types()[name].type_name == name}
    return {}


def _match(declaration: Declaration, words: list[str]) -> Match | None:
    """Returns a match if each word is in the type's names or summary, or in a property's or attribute's name."""
    summary = reference.description(declaration).partition("\n\n")[0]
    about = " ".join((declaration.type_name, *declaration.aliases, summary)).lower()
    if not (missing := [word for word in words if word not in about]):
        return Match(declaration.type_name, summary, [])
    names = {
        (e.name, f"p-{e.name}"): " ".join((e.way[-1], *e.declared.former_names)) for e in reference.entries(declaration)
    }
    names |= {(name, f"a-{name}"): name for name in declaration.attributes if name not in declaration.properties}
    hits = [[place for place, text in names.items() if word in text.lower()] for word in missing]
    places = list(dict.fromkeys(place for hit in hits for place in hit))
    return Match(declaration.type_name, summary, places) if all(hits) else None
