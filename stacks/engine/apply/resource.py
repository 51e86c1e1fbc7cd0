"""Brings one path to its definition: asks `decide` for the next step and carries it out, until there is none."""

from dataclasses import replace
from typing import Any

from resources.contract import CloudError, Health, MustReplace, NotFound, Observation, ResourceType
from resources.values import Values, leaves
from stacks.engine.apply import executors
from stacks.engine.apply.claims import acquire
from stacks.engine.apply.drafting import draft_step
from stacks.engine.apply.guards import guard, guard_protection
from stacks.engine.apply.hindrances import clear_hindrances, make_way
from stacks.engine.apply.hooks import pass_hook, resume_post_hook
from stacks.engine.evaluate.definitions import restate_kept, restored_before, text_of, wanted_at
from stacks.engine.evaluate.place import Place, restate
from stacks.engine.evaluate.references import pins_of, still_there
from stacks.engine.runtime.errors import Stopped
from stacks.engine.runtime.refresh import find, refresh
from stacks.engine.state.events import begun, ended, under_way
from stacks.engine.state.run import Run
from stacks.plan.decide import Action, Knowledge, Step, decide
from stacks.plan.diff import Wanted
from stacks.plan.record import Doubt, Record, State, Status


class Convergence:
    """Each step returns whether the path is done."""

    wanted: Wanted

    def __init__(self, run: Run, place: Place, kind: ResourceType) -> None:
        self.run, self.place, self.kind, self.path = run, place, kind, place.path
        self.seen: dict[str, Observation] = {}
        self.searched: set[str] = set()
        self.pinned = False

    async def converge(self) -> None:
        run = self.run
        known = Knowledge(run.number, self.seen, self.searched, run.operation.converge)
        records = run.ledger.at(self.path)
        if "replace" in self.place.definition.restricted_actions:
            run.irreplaceable.add(self.path)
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
                if not await make_way(run, self.path, refusal):
                    raise

    async def _carry_out(self, step: Step) -> bool:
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
            case Action.LOOK:
                self.seen[step.record.id] = await refresh(self.run, step.record)
            case _:
                raise Stopped(step.because, step.kind)
        return False

    async def _resolve(self, pins: Values) -> None:
        self.wanted = await wanted_at(self.run, self.place, self.kind, pins)
        self.pinned = any(text in pins for text in self.wanted.references)

    def _facts(self) -> dict[str, Any]:
        return self.place.facts(self.run, self.wanted.references.values())

    async def _keep(self, step: Step, record: Record) -> bool:
        run = self.run
        if restored_before(run, self.place, self.wanted, record):
            return await self._create(Step(Action.REPLACE, record, "it is restored from the same snapshot again"))
        run.dispositions.staying[self.path] = record.id
        draft_step(run, self.place, step, record.values)
        values = step.difference.values if step.difference else record.values
        record = restate_kept(run, self.place, self.wanted, record, values)
        if record.status is not Status.COMPLETE or record.action == "DELETE" or record.doubt or record.attempted:
            reason = "It was looked at, and needs no change." if record.id in self.seen else "It needs no change."
            ended(run, record.id, reason=reason, action="UPDATE", doubt=Doubt.NONE, attempted={})
        elif record.id in self.seen:
            run.ledger.change(record.id, operation=run.number)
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
        self._require_allowed("update")
        run.dispositions.staying[self.path] = record.id
        draft_step(run, self.place, step, difference.values)
        await acquire(run, self.path, replace(self.wanted, values=difference.values), record.id)
        if not run.ledger.get(record.id):
            return False
        await clear_hindrances(run, run.ledger[record.id], difference.change)
        restate(run, record.id, self._facts())
        text = text_of(run, self.place, self.wanted, record)
        try:
            await executors.update(run, record.id, difference.change, step.because, **text)
        except MustReplace as reason:
            untried: dict[str, Any] = {"attempted": record.attempted, "doubt": record.doubt}
            untouched = ended(run, record.id, reason="It cannot be changed in place.", **untried)
            return await self._create(Step(Action.REPLACE, untouched, str(reason)))
        except NotFound:
            self.seen[record.id] = await refresh(run, run.ledger[record.id])
            if self.seen[record.id].health is not Health.MISSING:
                raise
            ended(run, record.id, Status.FAILED, "It no longer exists, so it is made again.", doubt=Doubt.FAILED)
            return False
        await self._hook("post-update")
        return True

    async def _revive(self, step: Step, record: Record) -> None:
        run = self.run
        guard_protection(run, run.ledger.current(self.path))
        run.dispositions.staying[self.path] = record.id
        draft_step(run, self.place, step, record.values)
        if record.made:
            run.ledger.promote(record.id)
            ended(run, record.id, reason="It still exists and is sound, so it is used again.", action="UPDATE")
            return
        await (self._adopt_external(record) if self.wanted.external_id else executors.finish_create(run, record))
        self.seen.pop(record.id, None)
        await self._hook("post-create")

    async def _create(self, step: Step) -> bool:
        run, old = self.run, step.record
        if self.pinned:  # a new thing is made from what the names mean today
            await self._resolve({})
        if old:
            self._require_allowed("replace")
            guard(run, old)
            if (policy := self.place.definition.deletion_policy) == "Retain" and not old.container:
                step = replace(step, record=restate(run, old.id, {"deletion_policy": policy}))
        run.dispositions.staying[self.path] = ""
        if not self.wanted.external_id and (twin := await acquire(run, self.path, self.wanted, may_move=True)):
            self._move(twin)
            return False
        draft_step(run, self.place, step, self.wanted.values)
        record = await self._fresh_record()
        run.dispositions.staying[self.path] = record.id
        if self.wanted.external_id:
            await self._adopt_external(record)
        else:
            await executors.create(
                run, record, f"It replaces {old.physical_id}: {run.scrub(step.because)}." if old else ""
            )
        await self._hook("post-update" if old else "post-create")
        return True

    async def _fresh_record(self) -> Record:
        """A create that this operation began keeps its token. What older ones left of themselves goes first."""
        run, wanted = self.run, self.wanted
        fields = {"values": wanted.values, **self._facts(), **text_of(run, self.place, wanted)}
        for record in run.ledger.at(self.path):
            if record.physical_id:
                continue
            if under_way(run, record, "CREATE") and record.values == wanted.values:
                return record
            await executors.delete(run, record.id)
        return self.place.new_record(run, self.kind.type_name, **fields)

    async def _adopt_external(self, record: Record) -> None:
        run = self.run
        record = begun(run, record.but(physical_id=self.wanted.external_id, external=True), "CREATE")
        if (await refresh(run, record)).health is Health.MISSING:
            raise Stopped(f"The external {record.type_name} {record.physical_id} does not exist.", "Missing")
        run.ledger.promote(record.id)
        ended(run, record.id, made=True)

    def _move(self, twin: Record) -> None:
        """It arrives as an earlier record of this path, so it is looked at before it is trusted."""
        step = Step(Action.MOVE, twin, f"it is the same thing as {twin.path}")
        draft_step(self.run, self.place, step, twin.values, moved=twin.path)
        self.run.ledger.change(twin.id, path=self.path, state=State.RETIRED)

    def _require_allowed(self, action: str) -> None:
        restricted = self.place.definition.restricted_actions
        if action in restricted:
            raise Stopped(f"{action} is restricted for this resource by the environment.", "Restricted")

    async def _pre_hook(self) -> None:
        current = self.run.ledger.current(self.path)
        made_now = current and current.operation == self.run.number and current.action == "CREATE"
        if not made_now:
            await self._hook("pre-update" if current else "pre-create")

    async def _hook(self, hook: str) -> None:
        definition = self.place.definition
        if definition.hooks:
            await pass_hook(self.run, self.path, definition.type_name, definition.hooks, hook)
