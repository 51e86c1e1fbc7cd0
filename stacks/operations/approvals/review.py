"""What a reviewer reads of a stored plan: its preview, and how its files and parameters differ from the stack's."""

from dataclasses import fields
from typing import Any

from resources.contract import Effect, Impact
from stacks.hot import Invalid, Source
from stacks.models import PlanKind, StoredPlan
from stacks.operations.access import Actor
from stacks.operations.approvals.wishes import Wish
from stacks.operations.stacks.differences import FileDifference, added_files, file_differences, setting_differences
from stacks.operations.stacks.reading import Reading
from stacks.plan.decide import Action
from stacks.plan.preview import PlannedStep, Preview, PropertyChange

Differences = tuple[list[FileDifference], list[tuple[str, Any, Any]]]


def source_differences(actor: Actor, plan: StoredPlan) -> Differences:
    """Return the files and the parameters that a create or an update changes, as this reader may see them."""
    if plan.kind not in (PlanKind.CREATE, PlanKind.UPDATE):
        return [], []
    if not (after := _reading(actor, Wish.from_data(plan.wish).source)):
        return [FileDifference("", "unreadable", [], "This release of Anneal cannot read the plan's files.")], []
    base = plan.stack.revisions.filter(number=plan.revision).first() if plan.stack and plan.revision else None
    if before := base and _reading(actor, base.source()):
        return file_differences(before, after), setting_differences(before, after)
    return added_files(after), setting_differences(None, after)


def _reading(actor: Actor, source: Source) -> Reading | None:
    try:
        return Reading(actor, source)
    except Invalid:
        return None


def preview_of(plan: StoredPlan) -> Preview | None:
    """Return the preview that was stored with the plan, if it has one."""
    data = plan.shown["plan"]
    return Preview(tuple(map(_step, data["steps"])), tuple(data["warnings"])) if data else None


def _step(data: dict[str, Any]) -> PlannedStep:
    typed: dict[str, Any] = {
        "action": Action(data["action"]),
        "changes": tuple(PropertyChange(**change) for change in data["changes"]),
        "effects": tuple(Effect(**{**effect, "impact": Impact(effect["impact"])}) for effect in data["effects"]),
    }
    return PlannedStep(**{field.name: data[field.name] for field in fields(PlannedStep) if field.name in data} | typed)
