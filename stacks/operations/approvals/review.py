"""What a reviewer reads of a stored plan: its preview, and how its files and parameters differ from the stack's."""

from typing import Any

from stacks.hot import Invalid, Source
from stacks.models import PlanKind, Revision, StoredPlan
from stacks.operations.access import Actor
from stacks.operations.approvals.wishes import Wish
from stacks.operations.stacks.differences import FileDifference, added_files, file_differences, setting_differences
from stacks.operations.stacks.previews import preview_from
from stacks.operations.stacks.reading import Reading
from stacks.plan.preview import Preview

Differences = tuple[list[FileDifference], list[tuple[str, Any, Any]]]


def source_differences(actor: Actor, plan: StoredPlan) -> Differences:
    """Return the files and the parameters that a create or an update changes, as this reader may see them."""
    if plan.kind not in (PlanKind.CREATE, PlanKind.UPDATE):
        return [], []
    base = plan.stack.revisions.filter(number=plan.revision).first() if plan.stack and plan.revision else None
    return differences_from(actor, base, Wish.from_data(plan.wish).source)


def differences_from(actor: Actor, base: Revision | None, source: Source) -> Differences:
    """Return how a source differs from a revision, or from nothing, as this reader may see it."""
    if not (after := _reading(actor, source)):
        return [FileDifference("", "unreadable", [], "This release of Anneal cannot read the plan's files.")], []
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
    return preview_from(data) if data else None
