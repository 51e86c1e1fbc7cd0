"""Undo: puts back the records as they were before a repair that edited only records."""

from stacks.engine.lifecycle.amend import Amendment
from stacks.engine.state.ledger import Ledger
from stacks.models import Operation, OperationKind, Role, Stack
from stacks.models.record import record_from_data
from stacks.models.verdict import standing_repairs
from stacks.operations.access import Actor
from stacks.operations.errors import Absent, Conflict
from stacks.operations.stacks.ownership import require_unowned
from stacks.plan.record import Doubt

OPERATORS_MAY_UNDO = ("mark unhealthy", "mark healthy")


def can_undo(stack: Stack) -> Operation | None:
    """The repair that undo would take back: the latest not yet undone, if the cloud has not been changed since."""
    latest = None if stack.busy else next(standing_repairs(stack), None)
    return latest if latest and latest.audit.get("undoable") else None


def role_to_undo(repair: Operation) -> Role:
    return Role.OPERATOR if repair.audit["name"] in OPERATORS_MAY_UNDO else Role.ADMIN


def undoable_by(actor: Actor, stack: Stack) -> Operation | None:
    """Return the repair that this person may undo now, if there is one."""
    repair = can_undo(stack)
    return repair if repair and actor.may(role_to_undo(repair)) else None


def undo(actor: Actor, stack: Stack, ledger: Ledger, operation_id: int) -> Amendment:
    repair = stack.operations.filter(id=operation_id, kind=OperationKind.REPAIR).first()
    if repair is None:
        raise Absent(f"Stack {stack.name} has no repair {operation_id}.")
    audit = repair.audit
    actor.require(role_to_undo(repair))
    if can_undo(stack) != repair:
        raise Conflict("Only the latest repair can be undone, and only until the stack is next changed.")
    before = {data["id"]: record_from_data(data) for data in audit["before"]}
    put = []
    for record in before.values():
        now = ledger.get(record.id)
        back = record.physical_id and (now is None or now.physical_id != record.physical_id)
        if back:
            require_unowned(stack.project, record.physical_id, record.implementation, beside=stack)
        put.append(record.but(doubt=record.doubt or Doubt.ASKED) if back and not record.container else record)
    drop = [added for data in audit["after"] if data["id"] not in before and (added := ledger.get(data["id"]))]
    name = f"undo {audit['name']}"
    return Amendment(name, put=put, drop=drop, stack=audit["stack_before"], audit={"undoes": repair.id}, undoable=False)
