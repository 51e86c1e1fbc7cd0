"""Brings one path to its definition: asks `decide` for the next step and carries it out, until there is none."""

from collections.abc import Sequence
from dataclasses import replace

from resources.contract import (
    CannotChange,
    Change,
    CloudError,
    Effect,
    Health,
    MustReplace,
    NotFound,
    Observation,
    ResourceType,
)
from resources.values import Unknown, Values, leaves
from stacks.engine.apply import steps
from stacks.engine.apply.hooks import pass_hook, resume_post_hook
from stacks.engine.apply.importing import NothingToImport, import_thing, may_make_instead
from stacks.engine.conflicts.resolver import Resolver
from stacks.engine.evaluate.definitions import restate_kept, text_of, wanted_at
from stacks.engine.evaluate.place import Place, restate
from stacks.engine.evaluate.references import pins_of, still_there
from stacks.engine.gate.permits import permit_for, plain_permit
from stacks.engine.runtime.calls import call_with_retry
from stacks.engine.runtime.errors import Skipped
from stacks.engine.runtime.refresh import find, refresh
from stacks.engine.runtime.scheduler import until
from stacks.engine.state.events import begun, ended, under_way
from stacks.engine.state.run import Run
from stacks.plan.cause import CauseKind, Stopped
from stacks.plan.decide import Action, Knowledge, Step, decide
from stacks.plan.diff import Difference, Wanted
from stacks.plan.gate import Call
from stacks.plan.record import Doubt, Fields, Record, State, Status, Verb


async def converge(run: Run, place: Place, resource_type: ResourceType) -> None:
    if run.checkpoint.deleting:  # what is being deleted first cannot be kept
        await until(lambda: not any(r.id in run.checkpoint.deleting for r in run.ledger.at(place.path)), patient=True)
    current = run.ledger.current(place.path)
    if current and current.id in run.ledger.predicted and not (current.released or current.health is Health.MISSING):
        # A preview has planned it in an earlier pass.
        run.this_pass.dispositions.staying[place.path] = current.id
    else:
        await Convergence(run, place, resource_type).converge()


class Convergence:
    """The work at one path. Each of its steps returns whether the path is done."""

    wanted: Wanted

    def __init__(self, run: Run, place: Place, resource_type: ResourceType) -> None:
        self.run, self.place, self.resource_type, self.path = run, place, resource_type, place.path
        self.resolver = Resolver(run, place.path, place.definition.type_name)
        self.seen: dict[str, Observation] = {}
        self.searched: set[str] = set()
        self.already_so: dict[str, frozenset[str]] = {}
        self.impossible: dict[str, dict[str, str]] = {}
        self.taken_up: set[str] = set()
        self.pinned = False

    async def converge(self) -> None:
        run, job = self.run, self.run.job
        known = Knowledge(
            job.number,
            self.seen,
            self.searched,
            job.operation.converge,
            job.going_back,
            self.already_so,
            self.taken_up,
            healing=job.healing is not None,
            impossible=self.impossible,
        )
        records = run.ledger.at(self.path)
        await self._resolve(pins_of(records) if records else {})
        if self.place.definition.hooks:
            await self._pre_hook()
        for record in records:
            if record.handed_over and not self.wanted.external_id and run.ledger.get(record.id):
                run.ledger.change(record.id, external=False, handed_over=False)
        while True:
            step = decide(run.ledger.at(self.path), self.wanted, known)
            try:
                if await self._carry_out(step):
                    return
            except CloudError as refusal:
                if not await self.resolver.after_refusal(refusal):
                    raise
                self._require_inputs(self._facts()["needs"], whole=True)

    async def _carry_out(self, step: Step) -> bool:
        if step.action is Action.IMPORT:
            return await self._import()
        if step.record is None or step.action is Action.REPLACE:
            return await self._create(step)
        match step.action:
            case Action.KEEP:
                return await self._keep(step, step.record)
            case Action.UPDATE:
                return await self._update(step, step.record)
            case Action.REVIVE:
                await self._revive(step, step.record)
            case Action.FIND:
                self.searched.add((await find(self.run, step.record)).id)
            case Action.REFRESH:
                self.seen[step.record.id] = await refresh(self.run, step.record)
            case Action.COMPARE if step.difference:
                await self._compare(step.record, step.difference.change)
            case _:
                raise Stopped(step.because, step.kind)
        return False

    async def _resolve(self, pins: Values) -> None:
        self.wanted = await wanted_at(self.run, self.place, self.resource_type, pins)
        self.pinned = any(text in pins for text in self.wanted.references)

    def _facts(self) -> Fields:
        return self.place.facts(self.run, self.wanted.references.values())

    def _stay(self, record_id: str) -> None:
        self.run.this_pass.dispositions.staying[self.path] = record_id

    async def _compare(self, record: Record, change: Change) -> None:
        """Look before destroying: ask which of the changes that force a replacement are already so."""
        self.already_so[record.id] = frozenset()
        if isinstance(record.physical_id, Unknown):
            return
        try:
            self.already_so[record.id] = await call_with_retry(
                self.run, record, lambda ctx, thing: frozenset(self.resource_type.already_so(ctx, thing, change))
            )
        except NotFound:
            self.seen[record.id] = await refresh(self.run, record)

    def _remark(self, step: Step) -> str:
        """Note for the operation's summary what the cloud cannot put back. Returns it, if it is news."""
        remarks = self.run.checkpoint.remarks
        if not (step.difference and step.difference.staying) or self.path in remarks:
            return ""
        return remarks.setdefault(self.path, self.run.scrub(" ".join(step.difference.staying)))

    async def _keep(self, step: Step, record: Record) -> bool:
        run = self.run
        self._stay(record.id)
        run.executor.note_step(run, self.place, step, record.values)
        values = step.difference.values if step.difference else record.values
        if remark := self._remark(step):
            record = run.ledger.put(record.having(values))
        record = restate_kept(run, self.place, self.wanted, record, values)
        unsettled = record.status is not Status.COMPLETE or record.action is Verb.DELETE
        if remark or unsettled or record.doubt or record.attempted:
            reason = "It was looked at, and needs no change." if record.id in self.seen else "It needs no change."
            ended(run, record.id, Status.COMPLETE, remark or reason, action=Verb.UPDATE, doubt=Doubt.NONE, attempted={})
        elif record.id in self.seen or self.wanted.restoring:
            run.ledger.change(record.id, operation=run.job.number)
        await resume_post_hook(run, self.path, record.type_name, record.hooks)
        return True

    async def _update(self, step: Step, record: Record) -> bool:
        run, difference = self.run, step.difference
        assert difference
        if self.pinned and record.id in self.seen:
            sent = set(leaves([difference.values.get(name) for name in difference.names]))
            await self._resolve(await still_there(run, self.wanted.references, sent))
            self.pinned = False
            return False
        try:
            return await self._update_in_place(step, record, difference)
        except MustReplace as reason:
            if under_way(run, run.ledger[record.id], Verb.UPDATE):
                why = "It cannot be changed in place."
                ended(run, record.id, Status.COMPLETE, why, attempted=record.attempted, doubt=record.doubt)
            return await self._create(Step(Action.REPLACE, run.ledger[record.id], str(reason), difference))
        except CannotChange as reason:
            if reason.name in (known := self.impossible.setdefault(record.id, {})):
                raise
            known[reason.name] = str(reason)
            return False
        except NotFound:
            self.seen[record.id] = await refresh(run, run.ledger[record.id])
            if self.seen[record.id].health is not Health.MISSING:
                raise
            ended(run, record.id, Status.FAILED, "It no longer exists, so it is made again.", doubt=Doubt.FAILED)
            return False

    async def _update_in_place(self, step: Step, record: Record, difference: Difference) -> bool:
        run, change = self.run, difference.change
        permit = await permit_for(run, Call.UPDATE, record, change)
        self._stay(record.id)
        run.executor.note_step(run, self.place, step, change.values, permit.request.effects)
        if not under_way(run, record, Verb.UPDATE):
            needs = self._facts()["needs"]
            await self.resolver.before_update(record, change)
            self._require_inputs(needs)
        if run.ledger.get(record.id):
            restate(run, record.id, self._facts())
            because = ". ".join(filter(None, [step.because, self._remark(step)]))
            await steps.update(run, permit, change, because, **text_of(run, self.place, self.wanted, record))
        if not run.ledger.get(record.id):  # another step deleted it first while this one waited
            return False
        await self._hook("post-update")
        return True

    async def _revive(self, step: Step, record: Record) -> None:
        run = self.run
        if current := run.ledger.current(self.path):
            plain_permit(run, Call.DISPLACE, current)
        self._stay(record.id)
        run.executor.note_step(run, self.place, step, record.values)
        if record.made:
            run.ledger.promote(record.id)
            why = "It still exists and is sound, so it is used again."
            ended(run, record.id, Status.COMPLETE, why, action=Verb.UPDATE)
            return
        if self.wanted.external_id:
            await self._adopt_external(record)
        else:
            if record.operation != run.job.number:
                self.taken_up.add(record.id)
            await steps.finish_create(run, await permit_for(run, Call.CREATE, record))
        self.seen.pop(record.id, None)
        await self._hook("post-create")

    async def _import(self) -> bool:
        try:
            seen = await import_thing(self.run, self.place, self.wanted)
        except NothingToImport:
            if not may_make_instead(self.run, self.wanted):
                raise
            self.wanted = replace(self.wanted, import_id=None)
            return False
        self.seen |= seen
        if seen:
            await self._hook("post-create")
        return False

    async def _create(self, step: Step) -> bool:
        run, old = self.run, step.record
        if self.pinned:  # a new thing is made from what the names mean today
            await self._resolve({})
        if old and self.place.definition.deletion_policy == "Retain" and not old.container:
            old = restate(run, old.id, {"deletion_policy": "Retain"})
        effects = (await permit_for(run, Call.REPLACE, old)).request.effects if old else ()
        record = self._new_record()
        permit = None if self.wanted.external_id else await permit_for(run, Call.CREATE, record)
        self._stay("")
        for taken in map(run.ledger.get, permit.request.taken_over if permit else ()):
            alike = taken and taken.implementation == record.implementation
            if taken and alike and taken.id not in run.ledger.predicted:  # it may have drifted into what is wanted here
                await refresh(run, taken)
        if permit and (twin := await self._clear_the_way(old, effects)):
            # It arrives as an earlier record of this path, so it is looked at before it is trusted.
            run.executor.note_move(twin, self.path, f"it is the same thing as {twin.path}")
            run.ledger.change(twin.id, path=self.path, state=State.RETIRED)
            return False
        self._require_inputs(record.needs)
        effects += permit.request.effects if permit else ()
        run.executor.note_step(run, self.place, replace(step, record=old), self.wanted.values, effects)
        for earlier in run.ledger.at(self.path):
            if not earlier.physical_id and earlier.id != record.id:  # a create that made parts at most
                await steps.delete(run, plain_permit(run, Call.DELETE, earlier))
        self._stay(record.id)
        if permit:
            await steps.create(run, permit, f"It replaces {old.physical_id}: {run.scrub(step.because)}." if old else "")
        else:
            await self._adopt_external(record)
        await self._hook("post-update" if old else "post-create")
        return True

    async def _clear_the_way(self, old: Record | None, effects: Sequence[Effect]) -> Record | None:
        """Return a record that is the wanted thing under another path, if there is one.

        A preview that stops here still shows what the replacement costs. Otherwise confirming it would only lead to
        a request to preview again, and never to what is in the way.
        """
        try:
            return await self.resolver.before_create(self.wanted)
        except Stopped:
            if old:
                self.run.executor.note_effects(self.run, old, effects)
            raise

    def _require_inputs(self, needs: tuple[str, ...], *, whole: bool = False) -> None:
        """Leave the step to the next pass if clearing its way has taken along something that it depends on.

        With `whole`, also if such a thing has had to release something, as a server does its port.
        """
        this_pass = self.run.this_pass
        for needed in map(self.run.ledger.get, needs):
            harmed = needed and (needed.health is Health.MISSING or (whole and needed.released))
            if not needed or (harmed and needed.path in this_pass.disturbed):
                this_pass.postponed = True
                raise Skipped

    def _new_record(self) -> Record:
        """Return the record for a create. One that this operation began keeps its token."""
        run, wanted = self.run, self.wanted
        for record in run.ledger.at(self.path):
            if not record.physical_id and under_way(run, record, Verb.CREATE) and record.values == wanted.values:
                return record
        fields: Fields = {"values": wanted.values, **self._facts(), **text_of(run, self.place, wanted)}
        if current := run.ledger.current(self.path):
            fields["moves"] = current.moves
        return self.place.new_record(run, self.resource_type.type_name, fields)

    async def _adopt_external(self, record: Record) -> None:
        run = self.run
        record = begun(run, record.but(physical_id=self.wanted.external_id or "", external=True), Verb.CREATE)
        if (await refresh(run, record)).health is Health.MISSING:
            raise Stopped(f"The external {record.type_name} {record.physical_id} does not exist.", CauseKind.MISSING)
        run.ledger.promote(record.id)
        ended(run, record.id, made=True)

    async def _pre_hook(self) -> None:
        current = self.run.ledger.current(self.path)
        made_now = current and current.operation == self.run.job.number and current.action is Verb.CREATE
        if not made_now:
            await self._hook("pre-update" if current else "pre-create")

    async def _hook(self, hook: str) -> None:
        definition = self.place.definition
        if definition.hooks:
            await pass_hook(self.run, self.path, definition.type_name, definition.hooks, hook)
