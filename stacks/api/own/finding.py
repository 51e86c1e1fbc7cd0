"""The search for stacks and resources."""

from typing import Any

from resources.schema import Boolean, Integer, ListOf, Map, Text
from stacks.api.calls import Call, endpoint
from stacks.api.fields import Words
from stacks.api.own.answers import texts
from stacks.models import Project, Role
from stacks.operations import finding
from stacks.plan.terms import Field

QUERY = {
    "text": Words(doc="An id, name, IP address, image, flavor, type or template file, or its start.", required=True),
    "project": Words(doc="Look only in the project with this name."),
    "limit": Integer(doc="The most hits to return.", default=finding.USUAL_HITS, minimum=1, maximum=finding.MOST_HITS),
}
HIT = {
    **texts(project_id="The project.", project_name="Its name.", stack_id="The stack.", stack_name="Its name."),
    **texts(path="The resource. Empty if the stack itself matched.", type_name="Its type.", physical_id="Its id."),
    **texts(state="current, pending while it is being made, or retired while it awaits clean-up."),
    "field": Text(doc="What matched.", allowed=tuple(Field)),
    "value": Text(doc="The whole of what matched."),
}
GIVES = {"hits": ListOf(Map(HIT)), "more": Boolean(doc="The limit may have left some out.")}


@endpoint(Role.VIEWER, query=QUERY, strict=True, gives=GIVES)
def find(call: Call) -> Any:
    """Finds stacks and resources in the token's project, or for an admin of the whole installation in all."""
    projects = Project.objects.filter(**({} if call.principal.superuser else {"id": call.actor.project.id}))
    if "project" in call.query:
        projects = projects.filter(name=call.query["project"])
    found = finding.find(projects, call.query["text"], call.query["limit"])
    return {"hits": [hit._asdict() for hit in found.hits], "more": found.more}
