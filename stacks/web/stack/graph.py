"""A stack's dependencies through all its levels. The browser folds them and lays them out."""

import json
from typing import Any

from django.http import HttpRequest, HttpResponse

from resources.values import masked
from stacks.models import Role, Stack
from stacks.operations.access import Actor
from stacks.plan.record import Status
from stacks.web.guards import on_stack
from stacks.web.stack.frame import stack_page
from stacks.web.stack.tree import Row, Tree

LONGEST_NOTE = 300


@on_stack(Role.VIEWER)
def graph(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    tree, paths = Tree(stack), dict(stack.stored_records.values_list("id", "path"))
    nodes = [_node(row, paths) for row in tree.rows(tree.paths())]
    return stack_page(request, actor, stack, "graph/graph.html", nodes=json.dumps(nodes, separators=(",", ":")))


def _node(row: Row, paths: dict[str, str]) -> dict[str, Any]:
    """Edges join records. Here they join paths, so one to an outgoing record ends at its replacement."""
    node: dict[str, Any] = {"path": row.path, "type": row.type_name, "icon": row.icon, "status": row.status}
    if record := row.record:
        node |= {
            "health": row.health,
            "id": masked(record.physical_id),
            "note": row.note[:LONGEST_NOTE],
            "needs": sorted({paths[need] for need in record.needs if need in paths} - {row.path}),
            "troubled": record.status is Status.FAILED or record.ailing or row.tone == "bad",
        }
    return {name: value for name, value in node.items() if value}
