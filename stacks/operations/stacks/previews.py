"""What an operation would do. A preview may look at the cloud, and changes nothing."""

from dataclasses import fields, replace
from typing import Any

from resources.contract import Effect, Impact
from stacks.engine.lifecycle.preview import preview_operation
from stacks.engine.lifecycle.start import Target, target_of
from stacks.hot import Source
from stacks.models import Operation, OperationKind, Stack, records_of
from stacks.operations.access import Actor
from stacks.operations.stacks.changes import new_stack
from stacks.operations.stacks.naming import with_names
from stacks.operations.stacks.quotas import with_quotas
from stacks.operations.templates.validation import checked
from stacks.plan.decide import Action
from stacks.plan.preview import PlannedStep, Preview, PropertyChange
from stacks.plan.quotas import QuotaNeed
from stacks.plan.record import Record

WOULD_FAIL = "It would fail at"
# The fields of a step that the API and the commands give as they are. They are public.
STEP_FIELDS = (
    *("path", "action", "type_name", "because", "certain", "container", "record_id", "physical_id", "moved_from"),
    *("loses_data", "interrupts", "destroys", "irreversible", "needs", "properties", "fingerprint"),
)
QUOTA_FIELDS = ("service", "name", "needed", "exact", "limit", "used", "free", "short", "text")


def preview_create(actor: Actor, name: str, source: Source) -> Preview:
    actor.require_planner()
    stack = new_stack(actor, name)
    target = checked(stack, source)
    return with_quotas(preview_operation(stack, target), stack, target)


def preview_update(
    actor: Actor, stack: Stack, source: Source, *, converge: bool = False, records: list[Record] | None = None
) -> Preview:
    """Preview an update to a new source. `records` stand in for the stack's own, as after a move."""
    actor.require_planner(stack)
    operation = Operation(kind=OperationKind.UPDATE, converge=converge)
    return _named_preview(stack, checked(stack, source), operation, records)


def preview_checked(stack: Stack, target: Target) -> Preview:
    """Preview an update to a source that has been validated for this stack."""
    return _named_preview(stack, target, Operation(kind=OperationKind.UPDATE), None)


def preview_stored(stack: Stack, operation: Operation, records: list[Record] | None = None) -> Preview:
    """Preview an unsaved operation that goes to a stored revision, or to nothing, such as a restore or a delete."""
    target = target_of(stack, operation.revision) if operation.revision else None
    return _named_preview(stack, target, operation, records)


def _named_preview(stack: Stack, target: Target | None, operation: Operation, records: list[Record] | None) -> Preview:
    if records is None:
        records = records_of(stack) if stack.revision_id else []
    preview = with_quotas(preview_operation(stack, target, operation, records=records), stack, target)
    return with_names(preview, stack, records)


def plan_data(preview: Preview) -> dict[str, Any]:
    """Return a preview as the API and the commands' JSON give it."""
    steps = [_step_data(step) | {"folded": preview.folds(step)} for step in preview.steps]
    needs = [{name: getattr(need, name) for name in QUOTA_FIELDS} for need in preview.quotas]
    quotas = {"quotas": needs, "quota_gaps": preview.quota_gaps}
    return {"steps": steps, "warnings": preview.warnings, "checksum": preview.checksum, **quotas}


def stop_warnings(preview: Preview) -> list[str]:
    """Say where it would fail, for Heat's previews, whose lists have no word for that."""
    return [f"{WOULD_FAIL} {s.path or 'the stack'}: {s.because}" for s in preview.steps if s.action is Action.STOP]


def _step_data(step: PlannedStep) -> dict[str, Any]:
    parts = {"changes": [vars(change) for change in step.changes], "effects": list(map(_effect_data, step.effects))}
    return {name: getattr(step, name) for name in STEP_FIELDS} | parts | {"reaches": reaches(step)}


def preview_from(data: dict[str, Any]) -> Preview:
    """Return the preview that `plan_data` describes, to be shown."""
    needs = tuple(QuotaNeed(*(need[field.name] for field in fields(QuotaNeed))) for need in data.get("quotas", ()))
    gaps = [*data.get("quota_gaps", ()), *["These figures are from when the preview was made."] * bool(needs)]
    return Preview(tuple(map(_step_from, data["steps"])), tuple(data["warnings"]), needs, tuple(gaps))


def _step_from(data: dict[str, Any]) -> PlannedStep:
    stored = {field.name: data[field.name] for field in fields(PlannedStep) if field.name in data}
    changes = tuple(PropertyChange(**change) for change in data["changes"])
    effects = tuple(Effect(**effect | {"impact": Impact(effect["impact"])}) for effect in data["effects"])
    return replace(PlannedStep(**stored), action=Action(data["action"]), changes=changes, effects=effects)


def reaches(step: PlannedStep) -> bool:
    """True if the step changes or deletes something that the stack does not own."""
    return any(effect.impact is Impact.REACHES for effect in step.effects)


def _effect_data(effect: Effect) -> dict[str, str]:
    return {name: getattr(effect, name) for name in ("impact", "detail", "target", "target_kind")}


def adds_to_action(effect: Effect, action: str) -> bool:
    """False for the effect that only repeats its step's action: that a delete or a replacement destroys the thing."""
    return bool(effect.target) or effect.impact != Impact.DESTROYS or action not in (Action.DELETE, Action.REPLACE)


def described(effect: Effect) -> str:
    """Return an effect's detail, followed by its target if the detail does not name that."""
    if not effect.target or effect.target in effect.detail:
        return effect.detail
    return f"{effect.detail} ({f'{effect.target_kind} {effect.target}'.strip()})"
