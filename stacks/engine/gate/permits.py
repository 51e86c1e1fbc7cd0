"""Asks the gate for the permit without which no changing call is sent."""

from collections.abc import Iterable

from resources.contract import Change, Effect, Health
from stacks.engine.gate.effects import declared_effects, plain_effects
from stacks.engine.gate.targets import own_target, with_owners
from stacks.engine.runtime.errors import Stopped
from stacks.engine.runtime.refresh import refresh
from stacks.engine.state.declarations import holds_data
from stacks.engine.state.events import under_way
from stacks.engine.state.run import Run
from stacks.plan.dispositions import Disposition
from stacks.plan.gate import Call, Permit, Refusal, Request, Rules, check
from stacks.plan.paths import within_any
from stacks.plan.record import Record, State, Verb

_VERBS = {Call.CREATE: Verb.CREATE, Call.UPDATE: Verb.UPDATE, Call.DELETE: Verb.DELETE, Call.DELETE_FIRST: Verb.DELETE}


async def permit_for(run: Run, call: Call, record: Record, change: Change | None = None) -> Permit:
    """Find out what a call would do, and return its permit. Raises `Stopped` if the gate refuses it."""
    return passed(run, await request_for(run, call, record, change))


def plain_permit(run: Run, call: Call, record: Record, *effects: Effect) -> Permit:
    """Return the permit for a call whose effects are known without asking the type or the cloud."""
    return passed(run, _request(run, call, record, [*plain_effects(run, call, record), *effects]))


async def request_for(run: Run, call: Call, record: Record, change: Change | None = None) -> Request:
    """A call that an earlier slice began has been let through, and is not left half done."""
    if call in _VERBS and under_way(run, record, _VERBS[call]):
        return Request(call, record)
    if _VERBS.get(call) is Verb.DELETE and record.health is Health.MISSING and record.physical_id:
        await refresh(run, record)  # it may be back, or its name may now be somebody else's
        record = run.ledger.get(record.id) or record
    if record.container:
        return _request(run, call, record, ())
    declared = await declared_effects(run, call, record, change)
    owners = await with_owners(run, call, record, change, declared)
    request = _request(run, call, record, [*plain_effects(run, call, record), *owners])
    if not (declared or owners):
        return request
    taken = tuple(own.id for effect in declared if effect.takes_over and (own := own_target(run, record, effect)))
    return request._replace(owners={effect: owner for effect, owner in owners.items() if owner}, taken_over=taken)


def passed(run: Run, request: Request) -> Permit:
    if isinstance(answer := check(request, rules_of(run)), Refusal):
        raise Stopped(answer.message, answer.kind, about=request.record.id)
    return answer


def rules_of(run: Run) -> Rules:
    return Rules(run.job.protected, *run.job.confirmed, run.executor.being_shown)


def _request(run: Run, call: Call, record: Record, effects: Iterable[Effect]) -> Request:
    ledger, this_pass, path = run.ledger, run.this_pass, record.path
    kept = replaced = False
    if call is Call.DELETE_FIRST and record.is_live:
        kept = holds_data(record) or ledger.is_retained(record) or within_any(path, this_pass.retained)
    elif call is Call.DELETE and record.state is not State.CURRENT:
        replaced = ledger.current(path) is not None and not this_pass.dispositions.unwanted(path)
    elif call is Call.RELEASE:
        replaced = this_pass.dispositions.of(record) is Disposition.OUTGOING
    return Request(
        call, record, tuple(effects), restricted=this_pass.restricted.get(path, ()), kept=kept, replaced=replaced
    )
