"""Asks the gate for the permit without which no changing call is sent."""

from collections.abc import Iterable

from resources.contract import Change, Context, Effect, Health, NotFound, Thing
from resources.values import Unknown
from stacks.engine.gate.targets import with_owners
from stacks.engine.runtime.calls import call_with_retry
from stacks.engine.runtime.errors import WouldStop
from stacks.engine.runtime.refresh import refresh
from stacks.engine.state.declarations import holds_data
from stacks.engine.state.events import under_way
from stacks.engine.state.run import Run
from stacks.plan.cause import Stopped
from stacks.plan.dispositions import Disposition
from stacks.plan.effects import own_target, plain_effects, removes, sparing
from stacks.plan.gate import Call, Permit, Refusal, Request, Rules, check
from stacks.plan.record import Record, State, Verb

_VERBS = {Call.CREATE: Verb.CREATE, Call.UPDATE: Verb.UPDATE, Call.DELETE: Verb.DELETE, Call.DELETE_FIRST: Verb.DELETE}
_ASKED = {Call.CREATE: "create_effects", Call.UPDATE: "update_effects"}


async def permit_for(run: Run, call: Call, record: Record, change: Change | None = None) -> Permit:
    """Find out what a call would do, and return its permit. Raises `Stopped` if the gate refuses it."""
    return passed(run, await request_for(run, call, record, change))


def plain_permit(run: Run, call: Call, record: Record, *effects: Effect) -> Permit:
    """Return the permit for a call whose effects are known without asking the type or the cloud."""
    return passed(run, _request(run, call, record, [*plain_effects(run.ledger, call, record), *effects]))


async def request_for(run: Run, call: Call, record: Record, change: Change | None = None) -> Request:
    """A call that an earlier slice began has been let through, and is not left half done."""
    if call in _VERBS and under_way(run, record, _VERBS[call]):
        return Request(call, record)
    if _VERBS.get(call) is Verb.DELETE and record.health is Health.MISSING and record.physical_id:
        await refresh(run, record)  # it may be back, or its name may now be somebody else's
        record = run.ledger.get(record.id) or record
    if record.container:
        return _request(run, call, record, ())
    declared = await _declared_effects(run, call, record, change)
    owners = await with_owners(run, call, record, change, declared)
    request = _request(run, call, record, [*plain_effects(run.ledger, call, record), *owners])
    if not (declared or owners):
        return request
    taken = tuple(own.id for e in declared if e.takes_over and (own := own_target(run.ledger, record, e)))
    claims = tuple(claim for e in declared if (claim := sparing(run.ledger, run.this_pass.dispositions, record, e)))
    return request._replace(owners={e: owner for e, owner in owners.items() if owner}, taken_over=taken, sparing=claims)


def passed(run: Run, request: Request) -> Permit:
    if isinstance(answer := check(request, rules_of(run)), Refusal):
        raise Stopped(answer.message, answer.kind, about=request.record.id)
    return answer


def rules_of(run: Run) -> Rules:
    return Rules(run.job.protected, *run.job.confirmed, run.executor.being_shown, run.job.healing)


async def _declared_effects(run: Run, call: Call, record: Record, change: Change | None) -> list[Effect]:
    """Ask the type, which may look at the cloud. If it cannot tell, this raises, and nothing is done."""
    resource_type = run.ledger.type_of(record)
    asked = "delete_effects" if removes(run.ledger, call, record) else _ASKED.get(call)
    if not (resource_type and asked and resource_type.declares(asked)) or isinstance(record.physical_id, Unknown):
        return []

    def ask(ctx: Context, thing: Thing) -> Iterable[Effect]:
        if call is Call.CREATE:
            return resource_type.create_effects(ctx, thing.values)
        return resource_type.update_effects(ctx, thing, change) if change else resource_type.delete_effects(ctx, thing)

    try:
        return await call_with_retry(run, record, lambda ctx, thing: list(ask(ctx, thing)))
    except NotFound:
        return []
    except WouldStop as stop:  # so that confirming the preview lets the step get as far as its real cause
        run.executor.note_effects(run, record, stop.effects)
        raise


def _request(run: Run, call: Call, record: Record, effects: Iterable[Effect]) -> Request:
    ledger, this_pass, path = run.ledger, run.this_pass, record.path
    kept = replaced = False
    if call in (Call.DELETE_FIRST, Call.RELEASE):
        this_pass.foresee_policies(path)
    if call is Call.DELETE_FIRST and record.is_live:
        kept = holds_data(record) or this_pass.dispositions.retains(ledger, record)
    elif call is Call.DELETE and record.state is not State.CURRENT:
        replaced = ledger.current(path) is not None and not this_pass.dispositions.unwanted(path)
    elif call is Call.RELEASE:
        replaced = this_pass.dispositions.of(record) is Disposition.OUTGOING
    return Request(
        call, record, tuple(effects), restricted=this_pass.restricted.get(path, ()), kept=kept, replaced=replaced
    )
