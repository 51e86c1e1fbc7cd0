"""Clears the way for a create or an update, by carrying out the answers of `plan.conflicts.resolve`."""

import contextlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial

from resources.contract import Blocker, Change, Claim, CloudError, Failure, InUse
from resources.values import has_unknown
from stacks.engine.apply import steps
from stacks.engine.conflicts.blockers import against_update, behind_refusal, find_lost
from stacks.engine.conflicts.deleting import delete_first, delete_what_needs_it_alive
from stacks.engine.gate.permits import permit_for, plain_permit, rules_of
from stacks.engine.runtime.errors import Skipped
from stacks.engine.runtime.scheduler import until
from stacks.engine.state.declarations import type_of
from stacks.engine.state.events import acting_at, ended, under_way
from stacks.engine.state.run import Run
from stacks.plan.cause import CauseKind, Stopped
from stacks.plan.conflicts import Answer, Conflict, Need, Purpose, Resolution, deadlock, is_unsound, resolve
from stacks.plan.diff import Wanted
from stacks.plan.dispositions import Disposition
from stacks.plan.gate import Call
from stacks.plan.record import Doubt, Record, State, Status, Verb
from stacks.plan.relations import claims_for, claims_of, holders_of

Look = Callable[[], Awaitable[Sequence[Blocker]]]
_ORDER = (Answer.WAIT, Answer.MOVE, Answer.REFUSE, Answer.RELEASE, Answer.DELETE_FIRST)  # nothing is harmed in vain


class Resolver:
    """Serves the steps at one path."""

    def __init__(self, run: Run, path: str, type_name: str) -> None:
        self.run, self.path, self.type_name = run, path, type_name
        self.done: set[tuple[Answer, str, Claim | None]] = set()  # so that nothing is tried twice

    async def before_create(self, wanted: Wanted) -> Record | None:
        """Return a holder that is the wanted thing under another path, if there is one; then nothing is touched."""
        claims = list(wanted.resource_type.claims(wanted.values))
        need = Need(Purpose.TAKE, self.path, claims=claims, wanted=wanted, operation=self.run.job.number)
        return await self._clear(need) if claims else None

    async def before_update(self, record: Record, change: Change) -> None:
        resource_type, names = type_of(record), change.names.union(record.released)
        held = claims_of(resource_type, record.but(attempted={}))
        wanted = claims_for(resource_type, record, change.values)
        if claims := [claim for claim in wanted if claim.property in names or claim not in held]:
            await self._clear(Need(Purpose.TAKE, self.path, record, claims))
        if names & resource_type.hindered and self.run.ledger.get(record.id):
            certain = not has_unknown([change.values.get(name) for name in resource_type.hindered])
            look = partial(against_update, self.run, record, change)
            await self._clear(Need(Purpose.CHANGE, self.path, record), look, may_refuse=certain)

    async def after_refusal(self, refusal: CloudError) -> bool:
        """Clear what the cloud refused a step for. True if the step is worth another try."""
        run, tried = self.run, len(self.done)
        if not (acting := acting_at(run, self.path)) or acting.action is Verb.DELETE:
            return False
        try:
            await self._clear(Need(Purpose.TAKE, self.path, acting), partial(behind_refusal, run, acting, refusal))
        except Stopped as stop:
            if stop.kind is not CauseKind.IN_USE or stop.about:
                raise
        if (cleared := len(self.done) > tried) and run.ledger.get(acting.id):
            ended(run, acting.id, Status.FAILED, "The way is clear now, so it is tried again.", doubt=Doubt.FAILED)
        return cleared

    async def _clear(self, need: Need, look: Look | None = None, *, may_refuse: bool = True) -> Record | None:
        run = self.run
        rivals = (holder for c in need.claims for holder, _ in holders_of(run.ledger, c.kind, c.key))
        await find_lost(run, [holder for holder in rivals if holder.path != self.path])
        blockers = await look() if look else ()
        while True:
            found = resolve(need, run.ledger, run.this_pass.dispositions, blockers)
            found = [r for r in found if self._key(r) not in self.done and (may_refuse or r.answer != Answer.REFUSE)]
            if not found:
                if why := deadlock(need, run.ledger):
                    run.executor.note_stop(run, self.path, self.type_name, why)
                return None
            first = min(found, key=lambda resolution: _ORDER.index(resolution.answer))
            if first.answer is Answer.REFUSE or not first.target:
                raise _refusal(need, [r.conflict for r in found if r.answer is Answer.REFUSE])
            if first.answer is Answer.MOVE:
                rules = rules_of(run)
                if rules.protects(self.path) or not rules.protects(first.target.path):
                    return first.target
                need = replace(need, wanted=None)  # the move would take it out from under its protection
            elif first.answer is Answer.WAIT:
                need = await self._wait(need, first, first.target)
                blockers = await look() if look else ()
            else:
                need = await self._give_way(need, first, first.target)
                blockers = [blocker for blocker in blockers if blocker.id not in run.checkpoint.gone]
                blockers = [b for b in blockers if b != first.conflict.blocker or first.target.id in need.asked]

    def _key(self, resolution: Resolution) -> tuple[Answer, str, Claim | None]:
        waiting = resolution.answer is Answer.WAIT  # one holder may be waited for twice
        return (
            resolution.answer,
            resolution.target.id if resolution.target and not waiting else "",
            resolution.conflict.claim,
        )

    async def _wait(self, need: Need, resolution: Resolution, holder: Record) -> Need:
        run, waits = self.run, self.run.this_pass.waits
        if run.this_pass.dispositions.of(holder) is Disposition.STOPPED:
            raise Skipped

        def over() -> bool:
            now = run.ledger.get(holder.id)
            return not now or now.path != holder.path or waits.is_over(wait)

        wait = waits.add(self.path, holder, breakable=resolution.conflict.releasable)
        what = f"holds the {claim}" if (claim := resolution.conflict.claim) else "is in its way"
        run.checkpoint.waiting[self.path] = run.scrub(f"it waits for {holder.path}, which {what}", holder.values)
        in_cycle = not await until(over) or wait.in_cycle
        waits.remove(self.path)
        del run.checkpoint.waiting[self.path]
        if not in_cycle:
            self.done.add((Answer.WAIT, holder.id, None))
            return need
        if run.causes:  # nothing is taken apart for an operation that has already failed
            raise Skipped
        return replace(need, in_cycle=need.in_cycle | {holder.id})

    async def _give_way(self, need: Need, resolution: Resolution, holder: Record) -> Need:
        run, claim = self.run, resolution.conflict.claim
        self.done.add(self._key(resolution))
        if resolution.answer is Answer.DELETE_FIRST or not claim:
            because = f"{self.path} needs its {claim}" if claim else f"it is in the way of {self.path}"
            await delete_first(run, holder, because)
            return need
        if outgoing := run.this_pass.dispositions.of(holder) is Disposition.OUTGOING:
            if run.this_pass.dispositions.unwanted(holder.path):
                plain_permit(run, Call.DISPLACE, holder)
            await delete_what_needs_it_alive(run, holder)
        if outgoing or need.purpose is Purpose.CHANGE:
            run.checkpoint.taken.setdefault(self.path, {})[holder.id] = True
        try:
            await steps.release(run, holder.id, claim)
        except InUse:  # one that is no good and will not let go, such as a server on a dead host, is deleted first
            if not (outgoing and is_unsound(holder)):
                raise
            return replace(need, asked=need.asked | {holder.id})
        return need


def _refusal(need: Need, conflicts: list[Conflict]) -> Stopped:
    if blockers := [conflict.blocker for conflict in conflicts if conflict.blocker]:
        return Stopped("It cannot be changed while something else relies on it as it is.", CauseKind.IN_USE, blockers)
    holder, claim = conflicts[0].holder, conflicts[0].claim
    return Stopped(f"{need.path} needs the {claim}, which {holder and holder.path} keeps.", CauseKind.IN_USE)


async def give_back(run: Run, path: str) -> None:
    """After a failed step, return to others what they released for it. If that fails, their next update will."""
    for record_id in run.checkpoint.taken.pop(path, ()):
        original = run.ledger.get(record_id)
        if original and original.state is State.CURRENT and original.released and not original.attempted:
            with contextlib.suppress(Failure):
                await _take_back(run, path, original)
            if under_way(run, run.ledger[record_id], Verb.UPDATE):
                ended(run, record_id, Status.FAILED, "It could not take back what it had released.", doubt=Doubt.FAILED)


async def _take_back(run: Run, path: str, was: Record) -> None:
    for claim in claims_of(type_of(was), was):
        for holder, held in holders_of(run.ledger, claim.kind, claim.key):
            if holder.path == path and holder.id != was.id and holder.physical_id and held.releasable:
                await steps.release(run, holder.id, held)
    change = Change(was.values, frozenset(was.released))
    await steps.update(run, await permit_for(run, Call.UPDATE, was, change), change, "to take back what it released")
    # The failed step is what to show, and the original is no sounder than it was.
    run.ledger.change(was.id, operation=was.operation, revision=was.revision, doubt=was.doubt)
    run.ledger.change(was.id, health=was.health, problem=was.problem, drift=was.drift)
