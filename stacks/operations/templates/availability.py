"""Finds the resource types that a project cannot make: its cloud lacks their service, or they are for admins."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase

from django.conf import settings

from resources.cloud import OpenStack
from resources.contract import Declaration, Failure, ResourceType
from resources.registry import all_types
from stacks.engine.runtime.clouds import caller_for, calling_as, cloud_for
from stacks.hot import Invalid, Problem
from stacks.models import Project, Stack

ADMIN_ROLE = "the admin role in the cloud"


class NeedsAdmin(Invalid):
    """A type is for the cloud's admins, and the credential is not one's."""


class TypeUnavailable(Invalid):
    """The cloud lacks the service or the extension that a type needs."""


def lacks_of(project: Project) -> dict[str, str]:
    """Returns the missing role, service or extension, by the name of each type that needs it. {} if nobody answers."""
    lacks = _lacks(project, (kind for kind in all_types().values() if isinstance(kind, ResourceType)))
    return {name: lacks[kind.type_name] for name, kind in all_types().items() if kind.type_name in lacks}


def require_type(project: Project, kind: Declaration) -> None:
    """Raises `NeedsAdmin` or `TypeUnavailable` if the project cannot make this type."""
    if isinstance(kind, ResourceType):
        _refuse(_lacks(project, [kind]), {kind: Problem("")})


def require_types(stack: Stack, places: Mapping[ResourceType, Problem]) -> None:
    """Raises `NeedsAdmin` or `TypeUnavailable`, with the place of each type that the stack cannot make.

    A type that the stack has already passes, so that the rest of that stack can still be changed. The cloud decides.
    """
    had: set[str] = set()
    if stack.revision_id and any(kind.service for kind in places):
        had = set(stack.stored_records.exclude(physical_id="").values_list("implementation", flat=True).distinct())
    with calling_as(caller_for(stack)):
        _refuse(_lacks(stack.project, (kind for kind in places if kind.type_name not in had)), places)


def _refuse(lacks: Mapping[str, str], places: Mapping[ResourceType, Problem]) -> None:
    problems = [
        replace(place, message=f"{kind.type_name} is not available here: it needs {lacks[kind.type_name]}")
        for kind, place in places.items()
        if kind.type_name in lacks
    ]
    if problems:
        raise (NeedsAdmin if ADMIN_ROLE in lacks.values() else TypeUnavailable)(problems)


def _lacks(project: Project, kinds: Iterable[ResourceType]) -> dict[str, str]:
    try:
        cloud = cloud_for(project)
        return {kind.type_name: lack for kind in kinds if (lack := _lack(cloud, kind))}
    except Failure:
        return {}  # an operation will say so, with more patience than a request has


def _lack(cloud: OpenStack, kind: ResourceType) -> str:
    if kind.service:
        if not cloud.supports(kind.service):
            return f"the {kind.service} service"
        if kind.extension and not cloud.supports(kind.service, extension=kind.extension):
            return f"the {kind.service} service's extension {kind.extension}"
    restricted = kind.admin_only and not any(fnmatchcase(kind.type_name, glob) for glob in settings.ANNEAL_OPEN_TYPES)
    return ADMIN_ROLE if restricted and "admin" not in map(str.lower, cloud.token_info().roles) else ""
