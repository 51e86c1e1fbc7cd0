"""From the body of a create, update or validate request to a source and options."""

from dataclasses import replace
from typing import Any

from resources.schema import Boolean, ListOf, Text
from resources.values import Values
from stacks.api.fields import Commas, Confidential, Document, Words, count
from stacks.engine.evaluate.programs import limits
from stacks.hot import Source, parse_document
from stacks.hot.parse.files import UNNAMED
from stacks.operations.errors import BadRequest
from stacks.operations.stacks.changes import Options
from stacks.operations.templates.sources import document_text, fetched_template, read_environment, with_fetched_files

SOURCE = {
    "template": Document(doc="The template."),
    "template_url": Words(doc="Where to fetch the template, if it is not given."),
    "template_name": Words(doc="The template's file name, for errors and for relative paths.", max_length=4096),
    "files": Confidential(doc="The text of each file that templates and environments name."),
    "environment": Document(doc="An environment. Those in environment_files override it."),
    "environment_files": ListOf(Words(), doc="Names in `files` of environments, each overriding those before it."),
    "parameters": Confidential(doc="Values of the template's parameters."),
    "files_container": Text(unsupported="send the files in the request"),
}
OPTIONS = {
    "disable_rollback": Boolean(doc="Whether a failed change stays as it is."),
    "timeout_mins": count("How long an operation may take."),
    "tags": Commas(doc="The stack's tags."),
}
HELD = {
    "checksum": Words(doc="A plan's. If the request would no longer do exactly that, the answer is 409."),
    "reason": Words(doc="Why, for the audit log.", max_length=4000),
}
CREATE = {"stack_name": Words(doc="The stack's name.", required=True), **SOURCE, **OPTIONS, **HELD}
ADOPT = {"adopt_stack_data": Document(doc="An export, whose resources are taken over instead of being made.")}
UPDATE = {**SOURCE, **OPTIONS, **HELD, "converge": Boolean(doc="Look at every resource before deciding.")}
PATCH = {**UPDATE, "clear_parameters": ListOf(Words(), doc="Parameters that go back to their defaults.")}


def source_in(body: Values) -> Source:
    """For a request that must bring its own template."""
    source = parts_in(body)
    if not source.template:
        raise BadRequest("The request has no template.")
    return with_fetched_files(source)


def parts_in(body: Values) -> Source:
    """Its template is empty if the request has none."""
    fields: dict[str, Any] = {
        "files": {name: document_text(content) for name, content in body.get("files", {}).items()},
        "environment_files": tuple(body.get("environment_files", ())),
        "parameters": body.get("parameters", {}),
        "environment": read_environment(body.get("environment", {})),
    }
    if url := "template" not in body and body.get("template_url"):
        return Source(fetched_template(url), name=url, **fields)
    return Source(document_text(body.get("template", "")), name=body.get("template_name") or UNNAMED, **fields)


def export_in(body: Values) -> Values:
    text = document_text(body["adopt_stack_data"])
    export = parse_document(text, "adopt_stack_data", replace(limits(), file_size=limits().total_size))
    if not isinstance(export, dict):
        raise BadRequest("adopt_stack_data is not a map.")
    return export


def options_in(body: Values, *, keep_tags: bool = False) -> Options:
    return Options(
        auto_rollback=None if "disable_rollback" not in body else not body["disable_rollback"],
        timeout_minutes=body.get("timeout_mins") or None,
        tags=body.get("tags", None if keep_tags else ()),
        converge=body.get("converge", False),
        reason=body.get("reason", ""),
        checksum=body.get("checksum"),
    )
