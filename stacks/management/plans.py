"""A preview as lines of text. It is taken as JSON has it, since it may have come through the API."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from stacks.plan.decide import Action

Data = dict[str, Any]

WIDEST_VALUE = 70


def changes_in(plan: Data) -> list[Data]:
    return [step for step in plan["steps"] if step["action"] != Action.KEEP]


def plan_lines(plan: Data) -> Iterator[str]:
    for step in changes_in(plan):
        action = step["action"] if step["certain"] else f"may {step['action']}"
        because = f": {step['because']}" if step["because"] else ""
        yield f"{action:<12}{step['path']} ({step['type_name']}){because}{' LOSES DATA' * step['loses_data']}"
        for change in step["changes"]:
            forces = " (forces replacement)" if change["forces"] else ""
            yield f"{'':<14}{change['name']}: {_brief(change['old'])} -> {_brief(change['new'])}{forces}"
    yield from (f"Warning: {warning}" for warning in plan["warnings"])
    counts = Counter(step["action"] for step in changes_in(plan))
    yield f"{', '.join(f'{count} to {action}' for action, count in counts.items()) or 'Nothing would change'}."


def _brief(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= WIDEST_VALUE else f"{text[:WIDEST_VALUE]}..."
