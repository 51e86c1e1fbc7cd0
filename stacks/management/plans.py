"""Judges and prints a preview. It takes the JSON form, which may come through the API of an earlier release."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from resources.contract import Effect
from stacks.operations.stacks.previews import WOULD_FAIL, adds_to_action, described
from stacks.operations.stacks.value_changes import ValueChange, value_changes
from stacks.plan.decide import Action
from stacks.plan.preview import PropertyChange

Data = dict[str, Any]

WIDEST_VALUE = 200
SUMMARIES = {"interrupts": "Interrupted", "reaches": "Reaches outside the stack", "loses_data": "Data is lost in"}


def changes_in(plan: Data) -> list[Data]:
    steps = (step for step in plan["steps"] if not step.get("folded"))
    return [step for step in steps if step["action"] != Action.KEEP or step.get("effects")]


def verdicts(plan: Data) -> dict[str, bool]:
    """Say, for each value of `--fail-on`, whether the plan does that."""
    changes = changes_in(plan)
    return {
        "change": bool(changes),
        "destroy": any(map(_destroys, changes)),
        "data_loss": any(step["loses_data"] for step in changes),
        "interruption": any(step.get("interrupts") for step in changes),
        "reach": any(step.get("reaches") for step in changes),
        "quota": any(need["short"] for need in plan.get("quotas", ())),
    }


def _destroys(step: Data) -> bool:
    """True if a thing or its data goes. A stop counts, since it may stand for a replacement that needs a person."""
    removes = step["action"] in (Action.REPLACE, Action.DELETE, Action.STOP) and not step["container"]
    return bool(removes or step["loses_data"] or step.get("destroys"))


def plan_lines(plan: Data) -> Iterator[str]:
    changes = changes_in(plan)
    for step in changes:
        yield from _step_lines(step)
    yield from (f"Warning: {warning}" for warning in plan["warnings"] if not warning.startswith(WOULD_FAIL))
    for field, heading in SUMMARIES.items():
        if paths := dict.fromkeys(step["path"] for step in changes if step.get(field)):
            yield f"{heading}: {', '.join(paths)}"
    yield from quota_lines(plan)
    if stops := [step["path"] or "the stack" for step in changes if step["action"] == Action.STOP]:
        yield f"{WOULD_FAIL}: {', '.join(stops)}"
    yield counted(changes)


def counted(changes: list[Data]) -> str:
    counts = Counter(step["action"] for step in changes)
    return f"{', '.join(f'{count} to {action}' for action, count in counts.items()) or 'Nothing would change'}."


def edit_lines(edits: list[Data]) -> Iterator[str]:
    for edit in edits:
        yield f"{'record':<12}{edit['path']} ({edit['type_name']})"
        yield from (f"{'':<14}{name}: {old or '-'} -> {new or '-'}" for name, (old, new) in edit["fields"].items())


def quota_lines(plan: Data) -> Iterator[str]:
    for need in plan.get("quotas", ()):
        yield f"{'NOT ENOUGH QUOTA' if need['short'] else 'Quota'}: {need['text']}"
    yield from (f"Quota: {gap}" for gap in plan.get("quota_gaps", ()))


def _step_lines(step: Data) -> Iterator[str]:
    action = step["action"] if step["certain"] else f"may {step['action']}"
    because = f": {step['because']}" if step["because"] else ""
    yield f"{action:<12}{step['path']} ({step['type_name']}){because}{' LOSES DATA' * step['loses_data']}"
    for change in step["changes"]:
        yield from (f"{'':<14}{line}" for line in _change_lines(change))
    for effect in (Effect(**effect) for effect in step.get("effects", ())):
        if adds_to_action(effect, step["action"]):
            yield f"{'':<12}! {effect.impact}: {described(effect)}"


def _change_lines(change: Data) -> Iterator[str]:
    name, forces = change["name"], " (forces replacement)" * change["forces"]
    known = {"hidden": change.get("hidden", False), "names": change.get("names", {})}
    parts = value_changes(PropertyChange(name, change["old"], change["new"], **known))
    if len(parts) == 1 and not (parts[0].where or parts[0].lines):
        yield f"{name}: {_in_words(parts[0])}{forces}"
        return
    yield f"{name}:{forces}"
    for part in parts:
        if heading := " ".join(filter(None, [part.place and f"{part.place}:", _in_words(part)])):
            yield f"  {heading}"
        yield from ("  ..." if line.kind == "gap" else f"  {line.sign} {line.text}" for line in part.lines)


def _in_words(part: ValueChange) -> str:
    old, new = _brief(part.old), _brief(part.new)
    return {"changed": f"{old} -> {new}", "added": f"adds {new}", "removed": f"removes {old}"}.get(part.kind, part.note)


def _brief(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= WIDEST_VALUE else f"{text[:WIDEST_VALUE]}…"
