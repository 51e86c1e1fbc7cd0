"""A stack's dependencies through all its levels. The browser folds them and lays them out."""

import json
from collections import defaultdict
from typing import Any

from django.http import HttpRequest, HttpResponse

from resources.values import masked
from stacks.models import Role, Stack
from stacks.operations.access import Actor
from stacks.operations.stacks.verdicts import whole_verdict
from stacks.plan.paths import ancestors, join
from stacks.plan.record import Record, State
from stacks.web.guards import on_stack
from stacks.web.stack.frame import stack_page
from stacks.web.stack.tree import Row, Tree, row_of

LONGEST_NOTE = 300


@on_stack(Role.VIEWER)
def graph(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    records = stack.stored_records.all().briefs()
    paths = {record.id: record.path for record in records}
    tree = Tree(stack, records, whole_verdict(stack, records))
    troubled = tree.troubled | {above for path in tree.troubled for above in ancestors(path)}
    nodes = [_node(tree.noted(row), paths, troubled=row.path in troubled) for row in _rows(stack, records)]
    return stack_page(request, actor, stack, "graph/graph.html", nodes=json.dumps(nodes, separators=(",", ":")))


def _rows(stack: Stack, records: list[Record]) -> list[Row]:
    """What is wanted or recorded, level by level, and within a level in the order of its template."""
    types: dict[str, str] = dict(stack.outline)
    at = defaultdict(list)
    for record in records:
        at[record.path].append(record)
        if record.state is not State.RETIRED:
            types |= {join(record.path, name): kind for name, kind in record.outline.items()}
    paths = sorted(dict.fromkeys([*types, *at]), key=lambda path: path.count("/"))
    return [row_of(path, types.get(path, ""), at[path]) for path in paths]


def _node(row: Row, paths: dict[str, str], *, troubled: bool) -> dict[str, Any]:
    """Edges join records. Here they join paths, so one to an outgoing record ends at its replacement."""
    node: dict[str, Any] = {"path": row.path, "type": row.type_name, "icon": row.icon, "status": row.status}
    node |= {"troubled": troubled, "note": row.note[:LONGEST_NOTE]}
    if record := row.record:
        node |= {
            "health": row.health,
            "id": masked(record.physical_id),
            "needs": sorted({paths[need] for need in record.needs if need in paths} - {row.path}),
        }
    return {name: value for name, value in node.items() if value}
