"""Who holds what, and who mentions what, among a stack's records."""

from collections.abc import Iterator

from resources.contract import Blocker, Claim, ResourceType
from resources.values import leaves
from stacks.engine.state.declarations import declaration_of, type_of
from stacks.engine.state.run import Run
from stacks.plan.record import Record

LONGEST_ID = 255


def claims_of(record: Record) -> list[Claim]:
    """While an update is unfinished, the thing may hold the old claims or the new."""
    kind = declaration_of(record)
    if not isinstance(kind, ResourceType) or record.external:
        return []
    claims = list(kind.claims(record.values))
    if record.attempted:
        tried = {name: value for name, value in {**record.values, **record.attempted}.items() if value is not None}
        claims += [claim for claim in kind.claims(tried) if claim not in claims]
    return claims


def holders_of(run: Run, claim: Claim) -> list[tuple[Record, Claim]]:
    records = run.ledger.where(_claim_keys, (claim.kind, claim.key))
    return [(record, held) for record in records for held in claims_of(record) if held.collides(claim)]


def users_of(run: Run, physical_id: str) -> list[Record]:
    """The records whose values mention an id."""
    users = run.ledger.where(_mentions, physical_id) if physical_id else []
    return [record for record in users if record.physical_id != physical_id]


def behind(run: Run, blocker: Blocker) -> Record | None:
    """The record of a blocker itself, or else of the thing that keeps it."""
    return run.ledger.owner(blocker.id) or run.ledger.owner(blocker.held_by)


def hold_on(run: Run, blocker: Blocker) -> tuple[Record, Claim] | None:
    """The release that would remove a blocker."""
    owner, keeper = run.ledger.owner(blocker.id), run.ledger.owner(blocker.held_by)
    for other in (*filter(None, [behind(run, blocker)]), *users_of(run, blocker.id), *users_of(run, blocker.held_by)):
        # What the stack owns is not its keeper's to give up: a server would only detach it.
        able = other.physical_id and not other.external and not (owner and keeper and other.id == keeper.id)
        if able and (claim := type_of(other).hold_on(other.thing, blocker)):
            return other, claim
    return None


def _claim_keys(record: Record) -> Iterator[tuple[str, str]]:
    return ((claim.kind, claim.key) for claim in claims_of(record))


def _mentions(record: Record) -> Iterator[str]:
    kind = declaration_of(record)
    if isinstance(kind, ResourceType) and not kind.pure:
        values = leaves([*record.values.values(), *record.attempted.values()])
        yield from (leaf for leaf in values if isinstance(leaf, str) and len(leaf) <= LONGEST_ID)
