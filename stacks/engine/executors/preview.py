"""The executor that writes steps down. It changes only the ledger, which is then thrown away."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from resources.contract import Blocker, Change, Claim, Effect, Impact, ResourceType
from resources.values import Unknown, Values, masked
from stacks.engine.conflicts.blockers import against_delete
from stacks.engine.evaluate.place import Place
from stacks.engine.executors.base import Executor
from stacks.engine.state.declarations import type_of
from stacks.engine.state.run import Run
from stacks.plan.cause import CauseKind, Stopped
from stacks.plan.conflicts import may_strand, stranded
from stacks.plan.decide import Action, Step
from stacks.plan.dispositions import RETAINED
from stacks.plan.gate import Call, Permit, Request
from stacks.plan.preview import PlannedStep, PreviewBuilder, is_certain, passed_on, property_changes
from stacks.plan.quotas import Transition
from stacks.plan.record import Record
from stacks.plan.relations import foundations_of, parents_of

_REMOVALS = {Call.REPLACE: Action.REPLACE, Call.DISPLACE: Action.RETAIN}
_canonical = json.JSONEncoder(sort_keys=True).encode


class PreviewExecutor(Executor):
    being_shown = True
    retry_pauses = ()  # somebody is waiting for the answer

    def __init__(self) -> None:
        self.steps = PreviewBuilder()
        self._retained: dict[str, list[Record]] = defaultdict(list)  # by the id of each thing that they stand on
        self._let_go: set[str] = set()  # the ids of the routers, servers and the like that have lost a part
        self._deleted: dict[str, Record] = {}  # by physical id
        self.transitions: list[Transition] = []

    async def create(self, run: Run, permit: Permit, *, repeat: bool) -> None:
        record = permit.request.record
        self.transitions.append(Transition(record, None, record.values))
        attributes = type_of(record).predict(record.values, None, frozenset())
        run.ledger.change(record.id, physical_id=Unknown(f"(id of the new {record.path})"), attributes=attributes)
        run.ledger.predicted.add(record.id)

    async def finish_create(self, run: Run, permit: Permit) -> None:
        run.ledger.predicted.add(permit.record_id)

    async def update(self, run: Run, permit: Permit, change: Change) -> None:
        record = run.ledger[permit.record_id]
        self.transitions.append(Transition(record, {**record.values, **record.drift}, change.values))
        changed = change.names or frozenset(record.values if permit.request.effects else ())  # as in a child stack
        run.ledger.change(record.id, attributes=type_of(record).predict(change.values, record.thing, changed))
        connections = type_of(record).hindered
        if connections and connections.isdisjoint(change.names) and record.id not in run.ledger.predicted:
            run.ledger.predicted_in_place.add(record.id)
        else:
            run.ledger.predicted_in_place.discard(record.id)
        run.ledger.predicted.add(record.id)
        run.ledger.predicted_gone.update(run.checkpoint.harmed.get(record.id, ()))

    async def release(self, run: Run, permit: Permit, claim: Claim) -> None:
        run.ledger.predicted_released.add((permit.record_id, claim.key))
        self.note_effects(run, permit.request.record, permit.request.effects)

    async def delete(self, run: Run, permit: Permit) -> None:
        record, dispositions = permit.request.record, run.this_pass.dispositions
        at_risk = permit.request.call is Call.DELETE and may_strand(record, run.ledger, dispositions)
        if at_risk and (why := stranded(record, run.ledger, dispositions, await against_delete(run, record))):
            raise Stopped(why, CauseKind.IN_USE)
        self.transitions.append(Transition(record, {**record.values, **record.drift}, None))
        await self._foresee_retained(run, record)
        if run.ledger.type_of(record):
            self._deleted[record.physical_id] = record
        self._let_go |= parents_of(run.ledger, record)
        run.ledger.predicted_gone.update(run.checkpoint.harmed.get(permit.record_id, ()))

    async def _foresee_retained(self, run: Run, record: Record) -> None:
        """Show a stop if a thing that is retained is in the way of a delete. The deletes behind it are still shown."""
        if not (users := self._retained.get(record.physical_id)):
            return
        blockers = await against_delete(run, record)
        if user := next((user for user in users for each in blockers if self._still_blocks(run, user, each)), None):
            why = f"It cannot be deleted while {user.path}, which is retained, needs it. Retain this too."
            self.steps.add(PlannedStep(record.path, Action.STOP, record.type_name, why, record_id=record.id))

    def _still_blocks(self, run: Run, retained: Record, blocker: Blocker) -> bool:
        """True if the retained thing is this blocker, and stays one after the walk's other deletes.

        The cloud still shows what the walk has deleted: the interface by which a retained router was here, or the
        association or the port to which a retained floating IP led.
        """
        if retained.physical_id not in (blocker.id, blocker.held_by) or blocker.held_by in self._let_go:
            return False
        if any(type_of(deleted).hold_on(deleted.thing, blocker) for deleted in self._deleted.values()):
            return False
        if not (claim := type_of(retained).hold_on(retained.thing, blocker)):
            return True
        held = run.ledger.owner(claim.key)
        going = held and run.this_pass.dispositions.to_delete(held) and not run.ledger.is_retained(held)
        return not (going or claim.key in self._deleted)

    def abandon(self, run: Run, record: Record) -> None:
        pass

    async def wait_until(self, run: Run, moment: float) -> None:
        pass

    async def wait_at_hook(self, run: Run, path: str, type_name: str, hook: str) -> None:
        pass

    def note_step(self, run: Run, place: Place, step: Step, values: Values, effects: Sequence[Effect] = ()) -> None:
        record, definition = step.record, place.definition
        container = not isinstance(definition.implementation, ResourceType)
        new_thing = step.action is Action.CREATE and not container
        planned = PlannedStep(
            place.path,
            step.action,
            definition.type_name,
            step.because and run.scrub(step.because),
            property_changes(step, values),
            certain=is_certain(step),
            container=container,
            record_id=record.id if record else "",
            physical_id=record.physical_id if record else "",
            needs=place.needed_paths,
            properties=masked(dict(values)),
            fingerprint=_fingerprint(definition.type_name, place.evaluated.written) if new_thing else "",
            hands_over=bool(record and not record.external and definition.external_id and step.action is Action.KEEP),
            passed_on=passed_on(step, run.ledger.get(record.id)) if container and record else (),
        )
        self.steps.add(planned.with_effects(_scrubbed(run, effects, values)) if effects else planned)

    def note_removal(self, run: Run, request: Request, because: str) -> None:
        record, action = request.record, _REMOVALS.get(request.call, Action.DELETE)
        if isinstance(record.physical_id, Unknown):
            return
        for foundation in foundations_of(run.ledger, record) if because == RETAINED else ():
            self._retained[foundation].append(record)
        first = request.call is Call.DELETE_FIRST  # only its reason can quote a value
        effects = _scrubbed(run, request.effects)
        planned = PlannedStep(
            record.path,
            action,
            record.type_name,
            run.scrub(because, record.values) if first else because,
            certain=action is not Action.REPLACE,
            container=record.container,
            record_id=record.id,
            physical_id=record.physical_id,
            loses_data=any(effect.impact is Impact.LOSES_DATA for effect in effects),
            effects=effects,
            irreversible=first,
            properties=masked(dict(record.values)),
            fingerprint="" if record.container else _fingerprint(record.type_name, record.written),
        )
        self.steps.add(planned)

    def note_effects(self, run: Run, record: Record, effects: Sequence[Effect]) -> None:
        self.steps.add_effects(record.id, _scrubbed(run, effects))

    def note_stop(self, run: Run, path: str, type_name: str, because: str) -> None:
        nearby = [record.values for record in run.ledger.at(path)]
        self.steps.add(PlannedStep(path, Action.STOP, type_name, run.scrub(because, *nearby)))

    def note_move(self, record: Record, to: str, because: str) -> None:
        move = PlannedStep(to, Action.MOVE, record.type_name, because, properties=masked(dict(record.values)))
        known = replace(move, container=record.container, record_id=record.id, physical_id=record.physical_id)
        self.steps.add(replace(known, moved_from=record.path))


def _scrubbed(run: Run, effects: Iterable[Effect], *nearby: Values) -> tuple[Effect, ...]:
    return tuple(replace(e, detail=run.scrub(e.detail, *nearby)) for e in effects)


def _fingerprint(type_name: str, written: Values) -> str:
    return hashlib.sha256(_canonical([type_name, masked(dict(written))]).encode()).hexdigest()
