"""Nested templates and groups: containers in the one tree, not operations of their own."""

import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace

from resources.contract import ContainerType, Failure, Undecided
from resources.values import has_unknown
from stacks.engine.apply.cleanup import clean_up
from stacks.engine.apply.hooks import pass_hook, resume_post_hook
from stacks.engine.conflicts.deleting import vacate
from stacks.engine.evaluate.attributes import evaluate_fresh
from stacks.engine.evaluate.groups import group_of, learn
from stacks.engine.evaluate.place import Level, Place, restate
from stacks.engine.evaluate.references import resolve
from stacks.engine.gate.permits import plain_permit, request_for
from stacks.engine.state.checkpoint import Batches
from stacks.engine.state.events import begun, ended
from stacks.engine.state.run import Run
from stacks.hot import Identity, Template
from stacks.plan.decide import Action, Step
from stacks.plan.gate import Call
from stacks.plan.outline import outline_for
from stacks.plan.paths import join, name_of
from stacks.plan.record import TEMPLATE, Fields, Record, State, Status, Verb

Build = Callable[[Run, Level], Awaitable[bool]]
UNDECIDED = "what it holds is known after apply"


async def build_container(run: Run, place: Place, build: Build) -> bool:
    """`build` builds the members. False if one of them failed."""
    kind, definition = place.definition.implementation, place.definition
    implementation = kind.type_name if isinstance(kind, ContainerType) else TEMPLATE
    existing = _record_for(run, place.path, implementation)
    creating = not existing or not existing.made
    if definition.hooks and not (existing and existing.operation == run.job.number):
        await pass_hook(run, place.path, definition.type_name, definition.hooks, f"pre-{_verb(creating)}")
    record = _open(run, place, implementation, existing)
    try:
        if isinstance(kind, ContainerType):
            results = await _build_group(run, place, kind, record, build)
        else:
            assert isinstance(kind, Template)
            results = await _build_template(run, place, kind, record, build)
    except Undecided:
        await _plan_undecided(run, place, record)
        return True
    if results is None:
        return False
    changed = _close(run, place, record.id, results, existing)
    if changed:
        await pass_hook(run, place.path, definition.type_name, definition.hooks, f"post-{_verb(creating)}")
    if definition.hooks:
        await resume_post_hook(run, place.path, definition.type_name, definition.hooks)
    return True


def _verb(creating: bool) -> str:
    return "create" if creating else "update"


def _record_for(run: Run, path: str, implementation: str) -> Record | None:
    return next((record for record in run.ledger.at(path) if record.implementation == implementation), None)


def _open(run: Run, place: Place, implementation: str, existing: Record | None) -> Record:
    """A container is current from the start: it is nothing but the place where its members are."""
    if (current := run.ledger.current(place.path)) and not current.container:
        plain_permit(run, Call.REPLACE, current)
    if existing:
        record = existing
    else:
        record = place.new_record(run, implementation, place.facts(run))
        record = begun(run, record.but(physical_id=record.id, container=True), Verb.CREATE)
    if record.state is not State.CURRENT:
        record = run.ledger.promote(record.id)
    if record.status is not Status.COMPLETE or not record.made:
        begun(run, record, Verb.UPDATE if record.made else Verb.CREATE)
    run.this_pass.dispositions.staying[place.path] = record.id
    return restate(run, record.id, place.facts(run))


def _close(run: Run, place: Place, record_id: str, results: Fields, before: Record | None) -> bool:
    """Returns whether anything changed."""
    record = restate(run, record_id, results)
    same = before and (before.values, list(before.outline)) == (record.values, list(record.outline))
    changed = not same or record.status is not Status.COMPLETE
    if changed:
        begun(run, record, Verb.UPDATE if record.made else Verb.CREATE)
        ended(run, record.id, made=True, revision=run.job.revision)
    action = Action.CREATE if not before else Action.UPDATE if changed else Action.KEEP
    run.executor.note_step(run, place, Step(action, before), place.evaluated.written)
    return changed


def _identity(run: Run, record: Record) -> Identity:
    return Identity(record.name, record.physical_id, run.job.tenant, run.job.region)


def _outline(run: Run, record_id: str, outline: dict[str, str]) -> None:
    if list(outline.items()) != list(run.ledger[record_id].outline.items()):
        run.ledger.change(record_id, outline=outline)


async def _build_template(run: Run, place: Place, template: Template, record: Record, build: Build) -> Fields | None:
    scope = place.level.scope.nested(place.definition, place.evaluated, _identity(run, record))
    run.this_pass.budget.add_values(place.path, "parameters", scope.parameters.values())
    _outline(run, record.id, {name: definition.type_name for name, definition in scope.definitions.items()})
    restate(run, record.id, {"template": template.file, "values": dict(scope.parameters)})
    run.this_pass.dispositions.members[place.path] = scope.definitions
    if minutes := place.evaluated.timeout_minutes:
        run.checkpoint.deadlines.setdefault(place.path, time.time() + 60 * minutes)
    if not await build(run, Level(place.path, scope, record.name)):
        return None
    run.checkpoint.deadlines.pop(place.path, None)
    run.this_pass.budget.require_room()
    outputs = await evaluate_fresh(run, place.path, scope.outputs) if template.outputs else {}
    run.this_pass.budget.add_values(place.path, "outputs", (output.value for output in outputs.values()))
    return {
        "attributes": {name: output.value for name, output in outputs.items()},
        "output_errors": {name: run.scrub(output.error) for name, output in outputs.items() if output.error},
    }


async def _build_group(run: Run, place: Place, kind: ContainerType, record: Record, build: Build) -> Fields | None:
    """Build a group batch by batch. The checkpoint has what is built and when the pause ends, for a later slice."""
    values, references = await resolve(run, kind, place.evaluated.written, record.references)
    await learn(run, kind, record, values)
    batches = run.checkpoint.batches.get(record.id, Batches(built=[], until=0))
    while True:
        await run.executor.wait_until(run, batches["until"])
        group = group_of(run, kind, run.ledger[record.id], values, place.evaluated.update_policy)
        expansion = kind.expand(replace(group, built=(built := frozenset(batches["built"]))))
        outline = outline_for(expansion, run.ledger[record.id].outline)
        for members in (expansion.members, *expansion.later):
            await run.executor.wait_until(run, batches["until"])
            scope = place.level.scope.group(place.definition, members, _identity(run, record))
            if first := members is expansion.members:
                _outline(run, record.id, outline)
                restate(run, record.id, {"data": expansion.state})
                run.this_pass.dispositions.members[place.path] = {*outline, *expansion.held}
            if not await build(run, Level(place.path, scope, record.name)):
                return None
            if not expansion.more:
                return {"values": values, "written": place.evaluated.written, "references": references}
            if not await _finish_batch(run, Level(place.path, scope, record.name), None if first else members, build):
                return None
            batches["built"] += (fresh := [name for name in members if name not in built])
            changed = any(_touched(run, join(place.path, name)) for name in fresh)
            batches["until"] = time.time() + expansion.pause if changed else 0
            run.checkpoint.batches[record.id] = batches


async def _finish_batch(run: Run, batch: Level, names: Iterable[str] | None, build: Build) -> bool:
    """Clean up a batch before the next begins. What has to move off an outgoing subnet for that is put back first."""
    gone = len(run.checkpoint.gone)
    if not await vacate(run, batch.path, names):
        return False
    if len(run.checkpoint.gone) > gone and not await build(run, batch):
        return False
    return await clean_up(run, batch.path, names)


def _touched(run: Run, path: str) -> bool:
    return any(record.operation == run.job.number for record in run.ledger.at(path))


async def _plan_undecided(run: Run, place: Place, record: Record) -> None:
    """Note that anything in a container may be replaced, as its members hang on a value that is known after apply."""
    if not has_unknown(place.evaluated.written):
        raise Failure("Its members cannot be worked out.")
    run.ledger.predicted.add(record.id)
    run.this_pass.dispositions.members[place.path] = {name_of(member.path) for member in run.ledger.members(place.path)}
    step = Step(Action.UPDATE, record, UNDECIDED) if record.made else Step(Action.CREATE, None, UNDECIDED)
    run.executor.note_step(run, place, step, place.evaluated.written)
    for member in run.ledger.under(place.path):
        if not member.container:
            request = await request_for(run, Call.REPLACE, member)
            run.executor.note_removal(run, request, f"what {place.path} holds is known after apply")
