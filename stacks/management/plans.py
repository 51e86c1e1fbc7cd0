"""Judges and prints a preview. It takes the JSON form, which may come through the API of an earlier release."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from resources.contract import Effect
from stacks.operations.stacks.line_changes import value_lines, why_alike
from stacks.operations.stacks.previews import adds_to_action, described
from stacks.plan.decide import Action

Data = dict[str, Any]

WIDEST_VALUE = 70
SUMMARIES = {"interrupts": "Interrupted", "reaches": "Reaches outside the stack", "loses_data": "Data is lost in"}


def changes_in(plan: Data) -> list[Data]:
    return [step for step in plan["steps"] if step["action"] != Action.KEEP or step.get("effects")]


def verdicts(plan: Data) -> dict[str, bool]:
    """Say, for each value of `--fail-on`, whether the plan does that."""
    changes = changes_in(plan)
    return {
        "change": bool(changes),
        "destroy": any(map(_destroys, changes)),
        "data_loss": any(step["loses_data"] for step in changes),
        "interruption": any(step.get("interrupts") for step in changes),
        "reach": any(step.get("reaches") for step in changes),
    }


def _destroys(step: Data) -> bool:
    """True if a thing or its data goes. A stop counts, since it may stand for a replacement that needs a person."""
    removes = step["action"] in (Action.REPLACE, Action.DELETE, Action.STOP) and not step["container"]
    return bool(removes or step["loses_data"] or step.get("destroys"))


def plan_lines(plan: Data) -> Iterator[str]:
    changes = changes_in(plan)
    for step in changes:
        yield from _step_lines(step)
    yield from (f"Warning: {warning}" for warning in plan["warnings"])
    for field, heading in SUMMARIES.items():
        if paths := dict.fromkeys(step["path"] for step in changes if step.get(field)):
            yield f"{heading}: {', '.join(paths)}"
    if stops := [step["path"] or "the stack" for step in changes if step["action"] == Action.STOP]:
        yield f"It would fail at: {', '.join(stops)}"
    counts = Counter(step["action"] for step in changes)
    yield f"{', '.join(f'{count} to {action}' for action, count in counts.items()) or 'Nothing would change'}."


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
    old, new, forces = change["old"], change["new"], " (forces replacement)" * change["forces"]
    if lines := value_lines(old, new):
        yield f"{change['name']}:{forces}"
        yield from ("  ..." if line.kind == "gap" else f"  {line.sign} {line.text}" for line in lines)
    else:
        yield f"{change['name']}: {why_alike(old, new) or ' -> '.join(_brief(old, new))}{forces}"


def _brief(old: Any, new: Any) -> Iterator[str]:
    """Shorten two long values to the part where they begin to differ."""
    texts = [json.dumps(value, ensure_ascii=False) for value in (old, new)]
    common = next((n for n, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), 0)
    start = common - WIDEST_VALUE // 2 if common > WIDEST_VALUE // 2 and max(map(len, texts)) > WIDEST_VALUE else 0
    for text in texts:
        yield "..." * bool(start) + text[start : start + WIDEST_VALUE] + "..." * (len(text) > start + WIDEST_VALUE)
