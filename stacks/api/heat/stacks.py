"""One stack: finding, showing, creating, updating and deleting it."""

from typing import Any
from urllib.parse import quote

from rest_framework.response import Response

from resources.schema import Property
from stacks.api.calls import Call, endpoint, root_of, stack_id_in
from stacks.api.fields import flag
from stacks.api.heat import shapes
from stacks.api.heat.sources import ADOPT, CREATE, PATCH, UPDATE, export_in, options_in, parts_in, source_in
from stacks.models import Role
from stacks.operations.errors import Absent, BadRequest
from stacks.operations.stacks import changes
from stacks.operations.stacks.adoption import adopt_stack
from stacks.operations.stacks.tree import StackNode, find_level
from stacks.operations.templates.sources import patch_stack


@endpoint(Role.VIEWER)
def lookup(call: Call, wanted: str, rest: str = "") -> Response:
    """Redirects from a stack's name, id or ARN to its own address."""
    level = find_level(call.actor, stack_id_in(wanted))
    query = call.request.query_params.urlencode()
    location = call.url(level.name, level.id) + quote(rest, errors="replace") + (f"?{query}" if query else "")
    return Response(status=302, headers={"Location": location})


@endpoint(Role.OPERATOR, body={**CREATE, **ADOPT, "converge": Property()}, status=201)
def create(call: Call) -> Response:
    """Creates a stack, or adopts one."""
    if "converge" in call.body:
        raise BadRequest("Only an update can converge.")
    name, options = call.body["stack_name"], options_in(call.body)
    if "adopt_stack_data" in call.body:
        if options.checksum is not None:
            raise BadRequest("An adoption has no plan, so it takes no checksum.")
        stack = adopt_stack(call.actor, name, export_in(call.body), parts_in(call.body), options)
    else:
        stack = changes.create_stack(call.actor, name, source_in(call.body), options)
    url = call.url(stack.name, stack.id)
    return Response(
        {"stack": {"id": stack.id, "links": [{"href": url, "rel": "self"}]}}, 201, headers={"Location": url}
    )


@endpoint(Role.VIEWER, query={"resolve_outputs": flag("Include the outputs.", default=True)})
def show(call: Call, level: StackNode) -> Any:
    """Shows a stack, also a nested or deleted one."""
    return {"stack": shapes.detail(call, level, with_outputs=call.query["resolve_outputs"])}


@endpoint(Role.OPERATOR, body=UPDATE, status=202)
def update(call: Call, level: StackNode) -> None:
    """Updates a stack to a whole new source."""
    changes.update_stack(call.actor, root_of(level), source_in(call.body), options_in(call.body))


@endpoint(Role.OPERATOR, body=PATCH, status=202)
def patch(call: Call, level: StackNode) -> None:
    """Updates a stack. What the request leaves out stays as it is."""
    cleared, options = call.body.get("clear_parameters", ()), options_in(call.body, keep_tags=True)
    patch_stack(call.actor, root_of(level), parts_in(call.body), cleared, options)


@endpoint(Role.OPERATOR, status=204)
def delete(call: Call, level: StackNode) -> None:
    """Deletes a stack and its resources."""
    changes.delete_stack(call.actor, root_of(level))


@endpoint(Role.VIEWER)
def list_outputs(call: Call, level: StackNode) -> Any:
    """Lists a stack's outputs, without their values."""
    rows = shapes.outputs(call, level, afresh=False)
    return {"outputs": [{"output_key": row["output_key"], "description": row["description"]} for row in rows]}


@endpoint(Role.VIEWER)
def show_output(call: Call, level: StackNode, key: str) -> Any:
    """Shows one output."""
    for row in shapes.outputs(call, level):
        if row["output_key"] == key:
            return {"output": row}
    raise Absent(f"Stack {level.name} has no output {key}.")
