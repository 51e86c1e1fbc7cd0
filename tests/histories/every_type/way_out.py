"""How every history ends: the faults stop, and the recommended repairs, an update and a delete must all work."""

from stacks.engine.state.declarations import declaration_of
from stacks.models import Leftover, SoftwareConfig, SoftwareDeployment
from stacks.operations import leftovers
from stacks.operations.repairs import Request, diagnose, propose
from stacks.operations.stacks import changes, previews, protection
from tests.histories.every_type.clouds import kept_by_nova, ordered_keys
from tests.histories.every_type.events import check, stop_faults

MOST_REPAIRS = 3
ALWAYS_UPDATED = ("OS::Heat::Stack", "OS::Heat::UpdateWaitConditionHandle")


def find_the_way_out(history, design):
    stop_faults(history, design)
    history.run()
    history.delete_what_was_retained()
    for path in history.stack.row.protected:
        protection.protect(history.actor, history.stack.row, path, on=False)
    history.data.protect([], [])
    _delete_the_other_stack(history)
    if _follow_advice(history):
        check(history, design)
        assert history.harmed or history.stack.row.status == "COMPLETE", f"a check finds: {history.stack.reason}"
    standing = _follow_advice(history)
    _clear_what_was_stuck(history)
    if standing:
        history.assert_sound("the recommended repairs")
        history.assert_like_twin()
        history.unseen = False
        history.update(design)
        if _follow_advice(history):
            _assert_settled(history)
    if not history.stack.row.deleted_at:
        history.make(Request("delete"))
        if history.stack.row.failure and history.retention.stood_in_the_way:  # the admin has deleted that by now
            history.make(Request("delete"))
        assert history.stack.row.deleted_at, history.stack.reason
    history.cloud.settle()
    for leftover in kept_by_nova(history.cloud.project) if history.snapshot else ():  # as it had a snapshot
        leftovers.remove(leftover.id)
    for leftover in ordered_keys(history.cloud.project):
        leftovers.remove(leftover.id)
    assert not (left := history.cloud.things()), f"the delete left {left}"
    stored = (Leftover, SoftwareConfig, SoftwareDeployment)
    assert not (kept := [row for model in stored for row in model.objects.filter(project=history.cloud.project)]), kept


def _delete_the_other_stack(history):
    if other := history.other:
        history.tell("delete the other stack")
        sound, history.other = history.at_rest(), None
        history.data.shown(propose(history.actor, other.row, Request("delete"), "a test").preview)
        changes.delete_stack(history.actor, other.row)
        history.run()
        assert other.row.deleted_at, other.reason
        if sound:
            history.assert_sound("the other stack's delete")


def _follow_advice(history):
    """Makes the recommended repair until the stack is sound. False if that leaves no revision standing.

    Only an admin's skip gets past a thing that is stuck for good and that the cloud will not delete.
    """
    skipped_in = None
    for step in range(MOST_REPAIRS + 1):
        row = history.stack.row
        diagnosis = diagnose(history.actor, row)
        if diagnosis.sound or row.deleted_at:
            return bool(row.good) and not row.deleted_at
        assert step < MOST_REPAIRS, f"the recommended repairs do not lead out: {row.reason}"
        if not diagnosis.recommended and (design := _corrected(history, diagnosis)):
            history.tell("advised: correct the template")
            history.update(design)
            continue
        named = (child for child in history.site.rows() if any(child.name in a.text for a in diagnosis.advice))
        skips = ((each, skip) for each in (row, *named) for skip in _skips_of_what_is_stuck(history, each))
        where, offer = next(skips, (row, diagnosis.recommended or diagnosis.offers[0]))
        history.make(offer.request, "advised: " if where is row else "advised, in its stack: ", where)
        skipped_in = where if offer.request.name == "skip" else skipped_in
        if skipped_in and _is_obstructed(history, skipped_in):
            history.tell("the cloud's operator removes what was skipped")
            _clear_what_was_stuck(history)
    return False


def _corrected(history, diagnosis):
    """Returns the design that gave a thing the value which cannot be changed, if the advice is to write that again."""
    fixed = {cause.path for cause in diagnosis.causes if cause.kind in ("Immutable", "Impossible")}
    if not (fixed and any(advice.in_template for advice in diagnosis.advice)):
        return None
    return next((history.revisions[r.revision] for r in history.stack.records() if r.path in fixed), None)


def _is_obstructed(history, row):
    """True if what was skipped holds a range or a name that the template wants, which no repair can get past."""
    diagnosis = diagnose(history.actor, next(each for each in history.site.rows() if each.id == row.id))
    keeps = any(advice.text.startswith("What was skipped") for advice in diagnosis.advice)
    return keeps or any(cause.obstacles for cause in diagnosis.causes)


def _skips_of_what_is_stuck(history, row):
    if not (stuck := history.cloud.faulty and history.faults.stuck()):
        return []
    paths = {record.path for record in history.site.records_of(row.id) if record.physical_id in stuck}
    offers = diagnose(history.actor, row).offers
    return [offer for offer in offers if offer.request.name == "skip" and set(offer.request.paths) <= paths]


def _clear_what_was_stuck(history):
    if history.cloud.faulty:
        stuck = history.faults.stuck()
        history.faults.unstick()
        history.cloud.settle()
        listed = Leftover.objects.filter(project=history.cloud.project)
        stuck |= {leftover.physical_id for leftover in listed.filter(why__startswith="It is stuck in")}
        # A skip also lets go of what the thing stands on, which can be deleted only after it.
        for _ in range(listed.count() if listed.filter(physical_id__in=stuck).exists() else 0):
            for leftover in listed.all():
                leftovers.remove(leftover.id)
        history.data.vanished()


def _assert_settled(history):
    """A converging update to the same revision has nothing to do."""
    history.assert_sound("the last update")
    row = history.stack.row
    preview = previews.preview_update(history.actor, row, row.good.source(), converge=True)
    if any(declaration_of(r).always_replaced(r.values) for r in history.records() if not r.container):
        return
    steps = [s for s in preview.changes if s.certain and not s.container and s.type_name not in ALWAYS_UPDATED]
    assert not steps or history.cannot_go_back, f"there is still this to do: {[(s.path, s.because) for s in steps]}"
