"""Adopt: a new stack out of things that exist, described by an export of Heat's or of Anneal's."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from django.core.signing import BadSignature
from django.db import IntegrityError, transaction

from resources.registry import all_types
from resources.values import Values, map_leaves, secret
from stacks.engine.adoption import ADOPT
from stacks.engine.begin import begin
from stacks.hot import Source
from stacks.hot.files import UNNAMED
from stacks.models import Kind, Operation, Outcome, Project, Revision, Role, Stack, StoredRecord
from stacks.models.ids import new_id
from stacks.operations.access import Actor
from stacks.operations.changes import Options, apply_options, new_stack
from stacks.operations.errors import BadRequest, Conflict, NameTaken
from stacks.operations.handover import NOTE, token_signer
from stacks.operations.ownership import require_unowned
from stacks.operations.sources import laid_over
from stacks.operations.validation import checked
from stacks.plan.paths import join, name_of, parent_of
from stacks.plan.record import Record, State, Status


@dataclass(frozen=True)
class Existing:
    """One entry of an export."""

    path: str
    physical_id: str
    container: bool
    implementation: str  # empty where the export does not tell
    data: Values
    attributes: Values
    token: str = ""
    name: str = ""


def adopt_stack(actor: Actor, name: str, export: Values, given: Source, options: Options) -> Stack:
    """The files, environment and parameters of `given` override the export's. An adoption never rolls back."""
    actor.require(Role.OPERATOR)
    stack, source = new_stack(actor, name), _source(export, given)
    apply_options(stack, options)
    target = checked(stack, source)
    things = list(_existing(actor, export, ""))
    listed = _map(export, "resources", "")
    if absent := [key for key, wanted in target.scope.definitions.items() if not (key in listed or wanted.external_id)]:
        raise BadRequest(f"The data to adopt lacks these resources of its template: {', '.join(absent)}.")
    try:
        with transaction.atomic():
            stack.save(force_insert=True)
            _require_free(actor, things)
            StoredRecord.objects.store(stack.id, _containers(stack, things))
            revision = Revision.objects.keep(stack, source, actor.name)
            audit = {ADOPT: dict(_seeds(things)), "members": _members(things)}
            begin(stack, Operation(kind=Kind.ADOPT, actor=actor.name, revision=revision, audit=audit), target)
    except IntegrityError:
        raise NameTaken(f"A stack named {name} already exists.") from None
    return stack


def _source(export: Values, given: Source) -> Source:
    files = {name: _text(content) for name, content in _map(export, "files", "").items()}
    environment = laid_over(_map(export, "environment", ""), given.environment)
    if not export.get("template"):
        raise BadRequest("The data to adopt has no template.")
    template, name = _text(export["template"]), _text(export.get("template_name") or UNNAMED)
    return replace(given, template=template, files={**files, **given.files}, environment=environment, name=name)


def _existing(actor: Actor, level: Values, parent: str) -> Iterator[Existing]:
    resources = _map(level, "resources", parent)
    for name in resources:
        entry, path = _map(resources, name, parent), join(parent, name)
        physical_id, data = entry.get("resource_id") or "", _map(entry, "resource_data", path)
        if not isinstance(physical_id, str) or not f"{path}{physical_id}".isprintable():
            raise BadRequest(f"In the data to adopt, the resource_id of {path!r} is not plain text.")
        kind = all_types().get(str(entry.get("type")))
        attributes = {key: value for key, value in data.items() if kind and key in kind.attributes}
        thing = Existing(path, physical_id, "resources" in entry, kind.type_name if kind else "", {}, attributes)
        yield _noted(actor, thing, data[NOTE]) if NOTE in data else thing
        yield from _existing(actor, entry, path)


def _noted(actor: Actor, thing: Existing, text: Any) -> Existing:
    """With what Anneal's own export adds."""
    try:
        note = json.loads(text)
        attributes = _marked_again(note)
        thing = replace(thing, implementation=str(note["implementation"]), data={**note["data"]}, attributes=attributes)
        name = str(note["name"])
        token = token_signer(actor.project.id).unsign(note["token"])
    except BadSignature:  # from another project or installation, so it gets a new token
        return thing
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise BadRequest(f"In the data to adopt, the resource_data of {thing.path} is damaged.") from None
    return replace(thing, token=token, name=name if name.isprintable() else "")


def _marked_again(note: Values) -> Values:
    """An export from an earlier release names only the attributes, which are then secret as a whole."""
    parts = set(note.get("secret_parts", ()))

    def marked(leaf: Any) -> Any:
        return secret(leaf) if not parts or leaf in parts else leaf

    return {name: map_leaves(v, marked) if name in note["secret"] else v for name, v in note["attributes"].items()}


def _require_free(actor: Actor, things: list[Existing]) -> None:
    tokens = [thing.token for thing in things if thing.token]
    named = [(thing.implementation, thing.physical_id) for thing in things if thing.physical_id]
    if len(set(tokens)) < len(tokens) or len(set(named)) < len(named):
        raise BadRequest("The data to adopt names one resource twice.")
    for implementation, physical_id in named:
        # A type that the registry maps is not known yet, so it could be the same as any holder's.
        held = StoredRecord.objects.filter(physical_id=physical_id).values_list("implementation", flat=True)
        for possible in [implementation] if implementation else held:
            require_unowned(actor.project, physical_id, possible)
    _require_not_being_adopted(actor, {*tokens, *(physical_id for _, physical_id in named)})
    if owner := StoredRecord.objects.filter(id__in=tokens).select_related("stack").first():
        raise Conflict(f"This is an export of {owner.path} of stack {owner.stack.name}. Abandon that stack first.")


def _require_not_being_adopted(actor: Actor, ids: set[str]) -> None:
    """An adoption has no records until a worker takes it up."""
    Project.objects.select_for_update().get(id=actor.project.id)
    running = Operation.objects.filter(stack__project=actor.project, kind=Kind.ADOPT, outcome=Outcome.RUNNING)
    for other in running.select_related("stack"):
        if any(ids & {seed["physical_id"], seed.get("id")} for seed in other.audit[ADOPT].values()):
            raise Conflict(f"Stack {other.stack.name} is adopting some of these resources.")


def _seeds(things: list[Existing]) -> Iterator[tuple[str, dict[str, Any]]]:
    for thing in things:
        if thing.physical_id and not thing.container:
            seed = {"physical_id": thing.physical_id, "data": thing.data, "attributes": thing.attributes}
            yield thing.path, seed | ({"id": thing.token, "name": thing.name} if thing.token else {})


def _members(things: list[Existing]) -> dict[str, list[str]]:
    members: dict[str, list[str]] = {}
    for thing in things:
        members.setdefault(parent_of(thing.path), []).append(name_of(thing.path))
    return members


def _containers(stack: Stack, things: list[Existing]) -> Iterator[Record]:
    """A group's record holds its capacity and its members' names, so it is there before the walk begins."""
    stored = {""}
    for thing in things:
        if thing.container and thing.implementation and parent_of(thing.path) in stored:
            stored.add(thing.path)
            token = thing.token or new_id()
            name = thing.name or f"{stack.name}-{token[-12:]}"
            record = Record(token, thing.path, thing.implementation, thing.implementation, State.CURRENT, token, name)
            fields = {"tenant": stack.project.tenant, "created": time.time(), "status": Status.COMPLETE}
            yield record.but(container=True, data=thing.data, action="INIT", **fields)


def _map(whole: Values, key: str, path: str) -> dict[str, Any]:
    part = whole.get(key) or {}
    if not isinstance(part, dict):
        raise BadRequest(f"In the data to adopt, {join(path, key)} is not a map.")
    return part


def _text(content: Any) -> str:
    return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
