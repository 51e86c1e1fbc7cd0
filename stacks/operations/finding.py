"""Finds stacks and resources by id, name, IP address, image, flavor, type or template file. It never calls a cloud."""

import ipaddress
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Q, QuerySet

from resources.registry import all_types
from stacks.models import Project, SearchEntry, Stack
from stacks.models.search import file_key, key_of
from stacks.operations.errors import BadRequest
from stacks.plan.terms import LONGEST_TERM, Field
from stacks.plan.texts import storable

USUAL_HITS, MOST_HITS = 100, 1000
SHORTEST_PART = 3  # characters; fewer would match ids and types by chance
ENTRIES_PER_HIT = 3  # a record may match in several ways, so more entries are read than hits are wanted
_AFTER_ANY_TEXT = b"\xff"  # no UTF-8 has this byte
_OF_STACK = ("project_id", "project__name", "id", "name")
_OF_RECORD = ("path", "implementation", "physical_id", "state")


class Hit(NamedTuple):
    """A stack, or with a `path` one of its resources, and the `value` of the `field` that matched."""

    project_id: str
    project_name: str
    stack_id: str
    stack_name: str
    path: str
    type_name: str
    physical_id: str
    state: str
    field: str
    value: str


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    more: bool  # the limit may have left some out


def find(projects: QuerySet[Project], text: str, limit: int = USUAL_HITS) -> Found:
    """Return what matches the text in these projects, whole matches first. The caller says which may be seen."""
    text, project_ids = _checked(text), list(projects.values_list("id", flat=True))
    whole, *partial = _conditions(text)
    named = Stack.objects.live().filter(_naming_stack(text), project_id__in=project_ids).order_by()
    most = ENTRIES_PER_HIT * limit + 1
    stacks = [_stack_hit(text, *row) for row in named.values_list(*_OF_STACK)[:most]]
    batches = [stacks, *(_record_hits(project_ids, condition, most) for condition in (whole, *partial))]
    ordered = sorted((hit for batch in batches for hit in batch), key=lambda hit: _rank(text, hit))
    hits: dict[tuple[str, ...], Hit] = {}
    for hit in ordered:
        hits.setdefault((hit.stack_id, hit.path, hit.physical_id), hit)
    return Found(list(hits.values())[:limit], len(hits) > limit or most in map(len, batches))


def stacks_matching(project: Project, text: str) -> QuerySet[Stack]:
    """Return every stack of the project in which `find` finds something, without a limit."""
    text = _checked(text)
    matching = _naming_stack(text)
    for condition in _conditions(text):
        entries = SearchEntry.objects.filter(condition, project_id=project.id)
        matching |= Q(id__in=entries.values("record__stack_id"))
    return Stack.objects.live().filter(matching, project=project)


def _checked(text: str) -> str:
    text = storable(text).strip()
    if not 0 < len(text) <= LONGEST_TERM:
        raise BadRequest(f"Give a text of 1 to {LONGEST_TERM} characters to look for.")
    return text


def _conditions(text: str) -> Iterator[Q]:
    """Yield the ways in which an entry may match, the whole text first. Each is answered from the index alone."""
    key, address = key_of(text), _as_address(text)
    yield Q(key__in={key, key_of(address or text)})
    if address or len(text) == 1:  # 10.0.0.1 is not to find 10.0.0.17
        return
    yield _beginning(key) if len(text) >= SHORTEST_PART else _beginning(key) & ~Q(field=Field.ID)
    if "/" in text:
        yield _beginning(file_key(text.removeprefix("./"))) & Q(field=Field.FILE)
    if len(text) >= SHORTEST_PART and (types := [key_of(name) for name in all_types() if key in key_of(name)[1:]]):
        yield Q(key__in=types)


def _beginning(key: bytes) -> Q:
    return Q(key__gte=key, key__lt=key + _AFTER_ANY_TEXT)


def _as_address(text: str) -> str:
    """Return the usual spelling of a whole IP address, or nothing for another text."""
    with suppress(ValueError):
        return str(ipaddress.ip_address(text))
    return ""


def _naming_stack(text: str) -> Q:
    return Q(name__icontains=text) | (Q(id__startswith=text.lower()) if len(text) >= SHORTEST_PART else Q())


def _stack_hit(text: str, project_id: str, project_name: str, stack_id: str, name: str) -> Hit:
    field, value = (Field.ID, stack_id) if stack_id.startswith(text.lower()) else (Field.NAME, name)
    return Hit(project_id, project_name, stack_id, name, "", "", "", "", field.value, value)


def _record_hits(project_ids: Sequence[str], condition: Q, most: int) -> list[Hit]:
    columns = [*(f"record__stack__{name}" for name in _OF_STACK), *(f"record__{name}" for name in _OF_RECORD)]
    entries = SearchEntry.objects.filter(condition, project_id__in=project_ids).order_by("project_id", "key")
    return [Hit(*row) for row in entries.values_list(*columns, "field", "value")[:most]]


def _rank(text: str, hit: Hit) -> tuple[object, ...]:
    return hit.value.casefold() != text.casefold(), hit.project_name, hit.stack_name, hit.path, hit.field, hit.value
