"""Writes steps into a preview. Outside a preview, these do nothing."""

import hashlib
import json

from resources.values import Unknown, Values, masked
from stacks.engine.apply.guards import retained
from stacks.engine.evaluate.place import Place
from stacks.engine.state.declarations import holds_data
from stacks.engine.state.run import Run
from stacks.plan.decide import Action, Step
from stacks.plan.preview import PlannedStep, is_certain, property_changes
from stacks.plan.record import Record

_canonical = json.JSONEncoder(sort_keys=True).encode


def draft_step(run: Run, place: Place, step: Step, values: Values, *, container: bool = False, moved: str = "") -> None:
    if not run.draft:
        return
    record = step.record
    new_thing = step.action is Action.CREATE and not container
    replaces = record is not None and step.action is Action.REPLACE
    run.draft.add(
        PlannedStep(
            place.path,
            step.action,
            place.definition.type_name,
            step.because and run.scrub(step.because),
            property_changes(step),
            certain=is_certain(step),
            container=container,
            record_id=record.id if record else "",
            physical_id=record.physical_id if record else "",
            loses_data=bool(replaces and record and holds_data(record) and not retained(run, record)),
            moved_from=moved,
            needs=place.needed_paths,
            properties=masked(dict(values)),
            fingerprint=_fingerprint(place.definition.type_name, place.evaluated.written) if new_thing else "",
        )
    )


def draft_removal(run: Run, record: Record, action: Action, because: str, *, early: bool = False) -> None:
    if run.draft and not isinstance(record.physical_id, Unknown):
        # Only an early delete's reason can quote a value.
        run.draft.add(removal(record, action, run.scrub(because, record.values) if early else because, early=early))


def removal(record: Record, action: Action, because: str, *, early: bool = False, certain: bool = True) -> PlannedStep:
    return PlannedStep(
        record.path,
        action,
        record.type_name,
        because,
        certain=certain,
        container=record.container,
        record_id=record.id,
        physical_id=record.physical_id,
        loses_data=action is not Action.RETAIN and holds_data(record) and record.deletion_policy != "Snapshot",
        irreversible=early,
        properties=masked(dict(record.values)),
        fingerprint="" if record.container else _fingerprint(record.type_name, record.written),
    )


def _fingerprint(type_name: str, written: Values) -> str:
    return hashlib.sha256(_canonical([type_name, masked(dict(written))]).encode()).hexdigest()
