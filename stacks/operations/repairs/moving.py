"""Move: gives a record, and all below it, another path."""

import time

from stacks.engine.lifecycle.amend import Amendment
from stacks.engine.state.ledger import Ledger
from stacks.models import Stack
from stacks.models.ids import new_id
from stacks.operations.errors import Absent, BadRequest, Conflict
from stacks.plan.paths import ancestors, name_of, within
from stacks.plan.record import TEMPLATE, Record, State, Status


def move(stack: Stack, ledger: Ledger, path: str, to: str) -> Amendment:
    if not ledger.at(path):
        raise Absent(f"There is no resource at {path}.")
    if not all(to.split("/")) or not to.isprintable():
        raise BadRequest("A path is names joined by /, such as network/subnet.")
    if within(to, path):
        raise BadRequest(f"{path} cannot be moved into itself.")
    if ledger.at(to):
        raise Conflict(f"There already is a resource at {to}.")

    def moved(old: str) -> str:
        return to + old.removeprefix(path) if old and within(old, path) else old

    last = stack.good.number if stack.good else 0
    records = [record.moved(moved(record.path), last) for record in ledger if within(record.path, path)]
    notes = [f"Update the stack next, with a template that has it at {to}. Otherwise it counts as no longer wanted."]
    protected = {"protected": [moved(old) for old in stack.protected]}
    put = [*_containers(stack, ledger, to), *records]
    return Amendment("move", put=put, stack=protected, notes=notes, unsettles=True)


def _containers(stack: Stack, ledger: Ledger, to: str) -> list[Record]:
    """Stand-ins for the containers that the next update will define."""
    made = []
    for path in ancestors(to):
        if records := ledger.at(path):
            if not any(record.container for record in records):
                raise BadRequest(f"{path} is neither a nested stack nor a group, so nothing can be in it.")
            continue
        record_id, now = new_id(), time.time()
        container = Record(record_id, path, TEMPLATE, "OS::Heat::Stack", State.CURRENT, record_id, container=True)
        name = f"{stack.name}-{name_of(path)}-{record_id[-12:]}"
        made.append(container.but(name=name, made=True, status=Status.COMPLETE, created=now, updated=now))
    return made
