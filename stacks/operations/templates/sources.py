"""Sources that a request does not spell out in full: those at a URL, and changes to a stack's own."""

import json
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from django.conf import settings

from resources.values import UNKNOWN, Values, plain
from stacks.engine.evaluate.programs import limits, load_program
from stacks.hot import Identity, Source, named_files, parse_environment
from stacks.hot.parse.bundle import decode
from stacks.hot.parse.files import TEMPLATE_SUFFIXES, UNNAMED
from stacks.hot.parse.merging import overlay
from stacks.hot.parse.naming import files_in
from stacks.models import Operation, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import BadRequest, Conflict
from stacks.operations.stacks.changes import Options, forward_revision, held_to_plan, start_update
from stacks.operations.stacks.locking import locked, require_not_being_deleted, require_same_version
from stacks.operations.templates.fetching import fetch
from stacks.operations.templates.validation import checked

MOST_FETCHED = 100
MOST_PATCH_TRIES = 3
WEB = ("http://", "https://")


def read_environment(given: str | Values) -> Values:
    return parse_environment(given, "environment", limits()) if isinstance(given, str) else given


def document_text(content: Any) -> str:
    """Return a file's text. Clients send either the text or the data that it holds."""
    return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)


def fetched_template(url: str) -> str:
    return decode(fetch(url, limits().file_size), url)


def with_fetched_files(source: Source) -> Source:
    """Adds the files that the source names by URL and does not bring."""
    if not settings.ANNEAL_ALLOWED_URL_HOSTS:
        return source
    named = [*named_files(source.template, source.name, limits()), *files_in(dict(source.environment), source.name)]
    most_files = len(source.files) + MOST_FETCHED
    return with_nested_stacks(_with_files(source, [*named, *source.environment_files], most_files))


def with_nested_stacks(source: Source) -> Source:
    """Adds the template of each AWS::CloudFormation::Stack that the source does not bring."""
    most_files = len(source.files) + MOST_FETCHED
    while urls := _unsent_template_urls(source):
        source = _with_files(source, urls, most_files, templates=urls)
    return source


def _unsent_template_urls(source: Source) -> list[str]:
    """Returns each address that a TemplateURL names and the source lacks. Parameters may decide them."""
    texts = (source.template, *source.files.values())
    if not (settings.ANNEAL_ALLOWED_URL_HOSTS and any("TemplateURL" in text for text in texts)):
        return []
    program = load_program(source)
    with program.asker.validating(program.limits):
        program.walk(Identity(UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN), require_parameters=False, groups={})
    return [url for url in program.unsent if url.startswith(WEB)]


def _with_files(source: Source, names: list[str], most_files: int, templates: Collection[str] = ()) -> Source:
    """Fetches those of the names that are addresses, and then what those files name. `templates` have any ending."""
    files, environments, waiting = dict(source.files), set(source.environment_files), list(dict.fromkeys(names))
    for name in waiting:
        if name not in files and name.startswith(WEB):
            if len(files) >= most_files or sum(map(len, files.values())) > limits().total_size:
                raise BadRequest("Too much is named by URL. Send the files in the request.")
            files[name] = fetched_template(name)
        document = name in files and (name in environments or "heat_template_version" in files[name])
        if (document and _is_document(name)) or name in templates:
            waiting += [inner for inner in named_files(files[name], name, limits()) if inner not in waiting]
    return replace(source, files=files)


def patch_stack(actor: Actor, stack: Stack, patch: Source, cleared: Collection[str], options: Options) -> Operation:
    """Update a stack to its own source with `patch` laid over it.

    Validation calls the cloud, so it runs before the lock. If another update got in meanwhile, the patch is laid
    over that one's source instead, so that neither change is lost.
    """
    for _ in range(MOST_PATCH_TRIES):
        require_not_being_deleted(stack)
        source = patched(actor, stack, patch, cleared)
        target = checked(stack, source)
        held = held_to_plan(actor, stack, source, target, options)
        with locked(actor, stack) as fresh:
            if fresh.revision_id == stack.revision_id:
                if held.confirmed:
                    require_same_version(stack, fresh)
                return start_update(actor, fresh, source, target, held)
        stack = fresh
    raise Conflict(f"Other updates of stack {stack.name} kept overtaking this one. Send it again.")


def patched(actor: Actor, stack: Stack, patch: Source, cleared: Collection[str] = ()) -> Source:
    """Returns the stack's source with `patch` laid over it. An empty template keeps the stack's."""
    actor.require(Role.OPERATOR, stack)
    old = (stack.revision or forward_revision(stack)).source()
    if not (patch.template or patch.environment or patch.environment_files or cleared):
        new = replace(old, files={**old.files, **patch.files}, parameters={**old.parameters, **patch.parameters})
        return with_nested_stacks(new)
    kept = {name: text for name, text in old.files.items() if name not in old.environment_files}
    name = old.name if patch.name == UNNAMED else patch.name
    new = replace(patch, template=patch.template or old.template, files={**kept, **patch.files}, name=name)
    declared = load_program(Source(new.template, name=name)).template.parameters
    staying = declared.keys() - set(cleared)
    # A hidden value stays beside the files. In the environment, the editor and a download would show it.
    hidden = {k: v for k, v in old.parameters.items() if k in staying and declared[k].hidden and v is not None}
    earlier = _flattened(old, staying - hidden.keys())
    new = with_fetched_files(replace(new, environment=laid_over(earlier, patch.environment)))
    given = load_program(new).environment.parameters if hidden else {}
    return replace(new, parameters={**new.parameters, **{k: v for k, v in hidden.items() if k not in given}})


def _flattened(source: Source, parameters: Collection[str]) -> dict[str, Any]:
    """Returns the source's environments and parameters merged into one environment, for a patch to override."""
    merged: dict[str, Any] = plain(load_program(source).environment.as_dict())
    return merged | {"parameters": {name: value for name, value in merged["parameters"].items() if name in parameters}}


def laid_over(old: dict[str, Any], new: Values) -> dict[str, Any]:
    """Return the old environment with the new one merged into it.

    A parameter's new value replaces the old one whole. A malformed section is passed on, for validation to report.
    """
    merged = dict(old)
    for name, section in new.items():
        if isinstance(section, dict) and isinstance(old.get(name), dict):
            merged[name] = overlay(old[name], section) if name == "resource_registry" else old[name] | section
        elif section:
            merged[name] = section
    return merged


def _is_document(name: str) -> bool:
    return name.endswith((*TEMPLATE_SUFFIXES, ".env"))
