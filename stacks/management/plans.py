"""Judges and prints a preview. It takes the JSON form, which may come through the API of an earlier release."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from resources.contract import Effect
from stacks.operations.stacks.previews import adds_to_action, described
from stacks.plan.decide import Action

Data = dict[str, Any]

WIDEST_VALUE = 70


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
    for field, heading in (("interrupts", "Interrupted"), ("loses_data", "Data is lost in")):
        if paths := dict.fromkeys(step["path"] for step in changes if step.get(field)):
            yield f"{heading}: {', '.join(paths)}"
    counts = Counter(step["action"] for step in changes)
    yield f"{', '.join(f'{count} to {action}' for action, count in counts.items()) or 'Nothing would change'}."


def _step_lines(step: Data) -> Iterator[str]:
    action = step["action"] if step["certain"] else f"may {step['action']}"
    because = f": {step['because']}" if step["because"] else ""
    yield f"{action:<12}{step['path']} ({step['type_name']}){because}{' LOSES DATA' * step['loses_data']}"
    for change in step["changes"]:
        forces = " (forces replacement)" if change["forces"] else ""
        yield f"{'':<14}{change['name']}: {_brief(change['old'])} -> {_brief(change['new'])}{forces}"
    for effect in (Effect(**effect) for effect in step.get("effects", ())):
        if adds_to_action(effect, step["action"]):
            yield f"{'':<12}! {effect.impact}: {described(effect)}"


def _brief(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= WIDEST_VALUE else f"{text[:WIDEST_VALUE]}..."
