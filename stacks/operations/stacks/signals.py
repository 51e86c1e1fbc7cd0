"""Signals to resources, and what guests poll. A guest's credential is the signed URL of one record."""

import time
from typing import Any

from django.db import transaction

from resources.contract import Failure, ResourceType
from resources.heat.waiting.handles import Handle
from resources.values import Values
from stacks.engine.evaluate.programs import limits
from stacks.engine.lifecycle import inbox
from stacks.engine.runtime.contexts import context_in_request
from stacks.engine.runtime.guests import record_id_in
from stacks.engine.runtime.secrets import Scrubber
from stacks.engine.state.declarations import declaration_of
from stacks.hot import HOOKS
from stacks.hot.limits import weigh
from stacks.hot.problems import Mistake
from stacks.models import CHANGES, Event, EventData, OperationKind, Role, Stack, StoredRecord
from stacks.operations.access import Actor
from stacks.operations.errors import Absent, BadRequest, NotSupported
from stacks.operations.stacks.echoes import with_secrets_marked
from stacks.operations.stacks.locking import locked
from stacks.plan.paths import name_of, parent_of
from stacks.plan.record import Record, Status, shown_record


def signal(actor: Actor, stack: Stack, path: str, message: Any) -> None:
    """`{"unset_hook": NAME}` clears a hook, as in Heat. Anything else goes to the resource."""
    actor.require(Role.OPERATOR, stack)
    _require_within_limits(message)
    if isinstance(message, dict) and "unset_hook" in message:
        clear_hook(actor, stack, path, message["unset_hook"])
    else:
        _deliver(stack, record_at(stack, path), message)


def clear_hook(actor: Actor, stack: Stack, path: str, hook: Any) -> None:
    actor.require(Role.OPERATOR, stack)
    if hook not in HOOKS:
        raise BadRequest(f"Invalid hook type {hook}. The hooks are: {', '.join(HOOKS)}.")
    with locked(actor, stack) as fresh:
        if waiting_hooks(fresh).get(path) != hook:
            raise BadRequest(f'The "{hook}" hook is not defined on {name_of(path)}, or nothing waits at it.')
        inbox.clear_hook(fresh, path, hook)


def waiting_hooks(stack: Stack) -> dict[str, str]:
    """The hook at which each paused path waits."""
    return dict(stack.operation.notes.get("hooks", {})) if stack.busy and stack.operation else {}


def guest_signal(credential: str, message: Any) -> None:
    _require_within_limits(message)
    _deliver(*_guest(credential, "signal"), message)


def guest_metadata(credential: str) -> Values:
    return _metadata(*_guest(credential, "metadata"))


def metadata(actor: Actor, stack: Stack, path: str) -> Values:
    """Return a resource's metadata, with its secrets marked."""
    actor.require(Role.VIEWER, stack)
    found = _metadata(stack, record := record_at(stack, path))
    # A handle shows its signals. Those that came through Swift, or to an earlier release, were stored unmarked.
    return with_secrets_marked(stack, found) if isinstance(declaration_of(record), Handle) else found


def record_at(stack: Stack, path: str) -> Record:
    if records := stack.stored_records.all().filter(parent=parent_of(path), path=path).records():
        return shown_record(records)
    raise Absent(f"There is no resource at {path}.")


def _require_within_limits(message: Any) -> None:
    try:
        weigh(message, limits())
    except Mistake as error:
        raise BadRequest(f"The signal is refused: {error}.") from None


def _guest(credential: str, purpose: str) -> tuple[Stack, Record]:
    row = StoredRecord.objects.select_related("stack__project").filter(id=record_id_in(credential, purpose)).first()
    if row is None:
        raise Absent("This address is not valid, or its resource no longer exists.")
    return row.stack, row.record


def _metadata(stack: Stack, record: Record) -> Values:
    kind = declaration_of(record)
    if not isinstance(kind, ResourceType):
        return record.metadata
    return kind.metadata(context_in_request(stack, record), record.thing)


def _deliver(stack: Stack, record: Record, message: Any) -> None:
    kind = declaration_of(record)
    if not isinstance(kind, ResourceType):
        raise BadRequest(f"{record.type_name} takes no signals.")
    _require_awake(stack, record)
    message = with_secrets_marked(stack, message)
    scrub = Scrubber(lambda: (stack.parameters, record.values, record.attributes, message))
    with transaction.atomic():
        fresh = Stack.objects.select_for_update().get(id=stack.id)
        if not fresh.stored_records.filter(id=record.id).exists():
            raise Absent(f"{record.path} has been deleted.")
        try:
            received = kind.signal(context_in_request(stack, record), record.thing, message)
        except Failure as error:
            raise BadRequest(scrub(str(error))) from None
        _log(fresh, record, scrub(received.reason or "Signal received"))
        inbox.signalled(fresh, received.adjustment)


def _require_awake(stack: Stack, record: Record) -> None:
    """Refuse a signal to a suspended stack, unless a step may be waiting for it, as a SUSPEND deployment does."""
    if not stack.suspended or record.status is Status.IN_PROGRESS:
        return
    if not (stack.busy and stack.operation and stack.operation.kind in (*CHANGES, OperationKind.RESUME)):
        with transaction.atomic():
            _log(Stack.objects.select_for_update().get(id=stack.id), record, "Refused: the stack is suspended.")
        raise NotSupported(f"Stack {stack.name} is suspended, so {record.path} takes no signal. Resume it first.")


def _log(stack: Stack, record: Record, reason: str) -> None:
    event = EventData(time.time(), record.path, "SIGNAL", "COMPLETE", reason, record.type_name, record.physical_id)
    Event.objects.store(stack.id, stack.operation_id if stack.busy else None, [event])
