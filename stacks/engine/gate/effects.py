"""What a call would do: what the engine knows of any such call, and what the type declares."""

from collections.abc import Iterable

from resources.contract import Change, Context, Effect, Health, Impact, NotFound, Thing
from resources.values import Unknown
from stacks.engine.runtime.calls import call_with_retry
from stacks.engine.state.run import Run
from stacks.plan.gate import Call
from stacks.plan.record import Record

DESTROYED = Effect(Impact.DESTROYS, "it is deleted")
DATA_LOST = Effect(Impact.LOSES_DATA, "the data in it is lost")
_ASKED = {Call.CREATE: "create_effects", Call.UPDATE: "update_effects"}


def removes(run: Run, call: Call, record: Record) -> bool:
    """True if the call ends in the delete of a thing that the stack owns and that may exist."""
    if call is Call.REPLACE and run.ledger.is_retained(record):
        return False
    exists = record.physical_id and not isinstance(record.physical_id, Unknown) and record.health is not Health.MISSING
    owned = exists and not (record.container or record.external)
    return bool(owned) and call in (Call.REPLACE, Call.DELETE, Call.DELETE_FIRST)


def plain_effects(run: Run, call: Call, record: Record) -> list[Effect]:
    if not (record.is_live and removes(run, call, record)):
        return []
    resource_type = run.ledger.type_of(record)
    holds_data = resource_type and resource_type.holds_data and not resource_type.lists_losses
    return [DESTROYED, DATA_LOST] if holds_data and record.deletion_policy != "Snapshot" else [DESTROYED]


async def declared_effects(run: Run, call: Call, record: Record, change: Change | None) -> list[Effect]:
    """Ask the type, which may look at the cloud. If it cannot tell, this raises, and nothing is done."""
    resource_type = run.ledger.type_of(record)
    asked = "delete_effects" if removes(run, call, record) else _ASKED.get(call)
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
