"""Reads an export of Heat's or of Anneal's. Nothing in one can be taken on trust."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from django.core.signing import BadSignature

from resources.registry import all_types
from resources.values import Values, map_leaves, secret
from stacks.hot import Source
from stacks.hot.parse.files import UNNAMED
from stacks.operations.access import Actor
from stacks.operations.errors import BadRequest
from stacks.operations.stacks.handover import NOTE, token_signer
from stacks.operations.templates.sources import document_text, laid_over
from stacks.plan.paths import join


@dataclass(frozen=True)
class Exported:
    """One entry of an export."""

    path: str
    physical_id: str
    container: bool
    implementation: str  # empty where the export does not tell
    data: Values
    attributes: Values
    token: str = ""
    name: str = ""
    reference: str | None = None  # None in Heat's export, and empty where `get_resource` gave the id


def exported_source(export: Values, given: Source) -> Source:
    files = {name: document_text(content) for name, content in map_in(export, "files", "").items()}
    environment = laid_over(map_in(export, "environment", ""), given.environment)
    if not export.get("template"):
        raise BadRequest("The data to adopt has no template.")
    template, name = document_text(export["template"]), document_text(export.get("template_name") or UNNAMED)
    return replace(given, template=template, files={**files, **given.files}, environment=environment, name=name)


def exported_things(actor: Actor, level: Values, parent: str) -> Iterator[Exported]:
    resources = map_in(level, "resources", parent)
    for name in resources:
        entry, path = map_in(resources, name, parent), join(parent, name)
        physical_id, data = entry.get("resource_id") or "", map_in(entry, "resource_data", path)
        if not isinstance(physical_id, str) or not f"{path}{physical_id}".isprintable():
            raise BadRequest(f"In the data to adopt, the resource_id of {path!r} is not plain text.")
        kind = all_types().get(str(entry.get("type")))
        attributes = {key: value for key, value in data.items() if kind and key in kind.attributes}
        thing = Exported(path, physical_id, "resources" in entry, kind.type_name if kind else "", {}, attributes)
        yield _noted(actor, thing, data[NOTE]) if NOTE in data else thing
        yield from exported_things(actor, entry, path)


def map_in(whole: Values, key: str, path: str) -> dict[str, Any]:
    part = whole.get(key) or {}
    if not isinstance(part, dict):
        raise BadRequest(f"In the data to adopt, {join(path, key)} is not a map.")
    return part


def _noted(actor: Actor, thing: Exported, text: Any) -> Exported:
    """With what Anneal's own export adds."""
    try:
        note = json.loads(text)
        attributes = _marked_again(note)
        thing = replace(thing, implementation=str(note["implementation"]), data={**note["data"]}, attributes=attributes)
        thing, name = replace(thing, reference=str(note.get("reference", ""))), str(note["name"])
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
