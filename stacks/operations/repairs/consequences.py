"""What follows from a repair's edits: the steps that are left for the next update, and the stack's outputs."""

import contextlib
import copy
from collections.abc import Iterable
from dataclasses import replace

from resources.contract import Failure, ResourceType
from resources.values import Values, has_unknown, masked
from stacks.engine.apply.walk import build_tree, evaluate_outputs
from stacks.engine.evaluate.place import Place
from stacks.engine.lifecycle.amend import Amendment, records_after
from stacks.engine.lifecycle.preview import preview_run
from stacks.engine.lifecycle.start import Target
from stacks.engine.runtime.scheduler import InRequest
from stacks.engine.state.ledger import Ledger
from stacks.engine.state.run import Run
from stacks.models import Stack
from stacks.plan.decide import Action
from stacks.plan.preview import PlannedStep
from stacks.plan.record import Record
from stacks.plan.verdict import Mismatch, Remainder


def remainders_of(ledger: Ledger, steps: Iterable[PlannedStep]) -> dict[str, Remainder]:
    """Return, by path, what a preview would do to things that stay."""
    return {
        step.path: Remainder(step.action, step.because, [Mismatch(c.name, c.new, c.old) for c in step.changes])
        for step in steps
        if step.action in (Action.UPDATE, Action.REPLACE, Action.STOP)
        and not (step.container or _only_mends(step, ledger.current(step.path)))
    }


def _only_mends(step: PlannedStep, record: Record | None) -> bool:
    """True if the step is there because the record is unhealthy, which the verdict says already."""
    if record is None or not record.unhealthy:
        return False
    return all(
        change.name in record.drift and change.new == masked(record.values.get(change.name)) for change in step.changes
    )


def with_outputs(stack: Stack, ledger: Ledger, amendment: Amendment, target: Target) -> Amendment:
    """Return the amendment with the outputs, of the stack and of its nested stacks, that its records then give.

    An output that they do not give keeps its stored value, so that nothing is blanked.
    """
    after = records_after(ledger, amendment)
    run = _evaluated(stack, after, target)
    put = {record.id: record for record in amendment.put}
    for record in after:
        if record.template and (fresh := run.ledger.get(record.id)):
            given = {name: value for name, value in fresh.attributes.items() if _is_given(value)}
            if (attributes := {**record.attributes, **given}) != record.attributes:
                errors = {name: error for name, error in record.output_errors.items() if name not in given}
                put[record.id] = record.but(attributes=attributes, output_errors=errors)
    outputs = _merged(stack.outputs, run.this_pass.outputs)
    return replace(amendment, put=list(put.values()), stack={**amendment.stack, "outputs": outputs})


def _evaluated(stack: Stack, records: list[Record], target: Target) -> Run:
    """Walk the tree with every resource left as it is, so that only containers and outputs are worked out."""
    run = preview_run(copy.copy(stack), records, target=target)

    async def keep(run: Run, place: Place, _: ResourceType) -> None:
        if current := run.ledger.current(place.path):
            run.this_pass.dispositions.staying[place.path] = current.id

    async def walking() -> None:
        with contextlib.suppress(Failure):
            await build_tree(run, target, keep)
            await evaluate_outputs(run, target)

    run.scheduler.run(walking(), InRequest())
    return run


def _merged(stored: Values, fresh: Values | None) -> Values:
    if fresh is None:
        return stored
    return {
        name: output if _is_given(output["value"]) else stored.get(name, {**output, "value": None})
        for name, output in fresh.items()
    }


def _is_given(value: object) -> bool:
    return value is not None and not has_unknown(value)
