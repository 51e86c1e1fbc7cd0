"""One place in the tree, with every record that it has."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse

from resources.contract import ResourceType
from stacks.engine.state.declarations import declaration_of, lives_outside
from stacks.engine.state.ledger import Ledger
from stacks.models import Role, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import Absent
from stacks.operations.repairs.advice import advice_on_record
from stacks.plan.paths import ancestors, name_of, parent_of
from stacks.plan.record import Record, State, shown_record
from stacks.plan.relations import is_link
from stacks.web.guards import on_stack
from stacks.web.pages import asked, page, version_of
from stacks.web.stack.tree import Tree

MOST_LISTED = 50


@dataclass(frozen=True)
class Comparison:
    name: str
    wanted: Any
    recorded: Any
    seen: Any
    drifted: bool
    unsettled: bool  # an update tried to set it and did not finish


@on_stack(Role.VIEWER)
def resource(request: HttpRequest, actor: Actor, stack: Stack) -> HttpResponse:
    path = asked(request, "path")
    siblings = stack.stored_records.all().filter(parent=parent_of(path)).briefs()
    records = stack.stored_records.all().filter(parent=parent_of(path), path=path).records()
    events = list(stack.events.filter(path=path).order_by("-id")[:15]) if path else []
    wanted = not records and path in Tree(stack).types  # the template has it, and nothing has been made for it
    if not (records or events or wanted):
        raise Absent(f"Stack {stack.name} has no resource at {path}.")
    context = {
        "stack": stack,
        "path": path,
        "name": name_of(path),
        "above": [(place, name_of(place)) for place in reversed(list(ancestors(path)))],
        "events": events,
        "wanted": wanted,
        **(_details(stack, records, siblings) if records else {}),
    }
    return page(request, actor, "stack/resource.html", version=version_of(stack), **context)


def _details(stack: Stack, records: list[Record], siblings: list[Record]) -> dict[str, Any]:
    record = shown_record(records)
    current = next((other for other in records if other.state is State.CURRENT), record)
    needs, kind = set(record.needs), declaration_of(record)
    return {
        "record": record,
        "others": [other for other in records if other is not record],
        "comparisons": comparisons(record, current),
        "attributes": sorted(record.attributes.items()),
        "needs": [other for other in siblings if other.id in needs][:MOST_LISTED],
        "needed_by": [other for other in siblings if record.id in other.needs][:MOST_LISTED],
        "protected": any(place in stack.protected for place in ("", record.path, *ancestors(record.path))),
        "mendable": record.unhealthy and not advice_on_record(stack, record),
        "relinkable": lives_outside(record.but(external=False)) and not is_link(Ledger(siblings), record),
        "takes_signals": isinstance(kind, ResourceType) and type(kind).signal is not ResourceType.signal,
    }


def comparisons(newest: Record, current: Record) -> list[Comparison]:
    """What a replacement or an unfinished update is after, beside what is recorded and what a check saw."""
    wanted = {**newest.written, **newest.attempted}
    return [
        Comparison(
            name,
            wanted.get(name),
            current.values.get(name),
            current.drift.get(name),
            name in current.drift,
            name in newest.attempted or newest.values.get(name) != current.values.get(name),
        )
        for name in sorted({*wanted, *current.values}, key=lambda name: (name not in wanted, name))
    ]
