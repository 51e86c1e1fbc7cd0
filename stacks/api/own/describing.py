"""The template text for things that exist already."""

from typing import Any

from resources.schema import ListOf
from stacks.api.calls import Call, endpoint
from stacks.api.fields import Words
from stacks.api.own.answers import texts
from stacks.models import Role
from stacks.operations.stacks import describing

QUERY = {"id": ListOf(Words(), doc="The id of a thing in the cloud. May be repeated.", required=True)}


@endpoint(Role.OPERATOR, query=QUERY, strict=True, gives=texts(template="YAML, with an import_id for each thing."))
def describe(call: Call) -> Any:
    """Writes a template that imports these things. Nothing is changed."""
    return {"template": describing.describe(call.actor, call.query["id"])}
