"""A plan as Markdown, for a comment on a pull request.

Whatever a template or a cloud wrote goes inside code, where it is no link, mention, image or HTML.
"""

import re
from collections.abc import Iterable, Iterator

from stacks.hot import Problem
from stacks.management.plans import SUMMARIES, Data, changes_in, counted, plan_lines
from stacks.management.terminal import printable
from stacks.plan.decide import Action
from stacks.plan.texts import first_few

LONGEST_BLOCK = 40_000  # characters; GitHub takes 65,536 in a comment
LONGEST_SPAN = 200
MOST_NAMED = 20


def plan_markdown(name: str, plan: Data, stored: Data | None = None) -> str:
    changes = changes_in(plan)
    parts = [f"### Plan for {_span(name)}", f"**{counted(changes)}**"]
    harms = {"It would fail at": [step for step in changes if step["action"] == Action.STOP]}
    harms |= {heading: [step for step in changes if step.get(field)] for field, heading in reversed(SUMMARIES.items())}
    harms["Deleted or replaced"] = [step for step in changes if step["destroys"]]
    listed = [f"- **{heading}:** {_paths(steps)}" for heading, steps in harms.items() if steps]
    listed += [f"- **Not enough quota:** {_span(need['text'])}" for need in plan.get("quotas", ()) if need["short"]]
    if listed:
        parts.append("\n".join(listed))
    if len(lines := list(plan_lines(plan))) > 1:
        parts.append(_block(lines[:-1]))
    parts.append(f"Checksum: {_span(plan['checksum'])}")
    if stored:
        waits = " It needs a second person's approval." if stored["needs_approval"] else ""
        parts.append(f"Stored as [plan {stored['id']}](<{stored['url']}>).{waits}")
    return "\n\n".join(parts)


def problems_markdown(name: str, problems: Iterable[Problem]) -> str:
    return f"### No plan for {_span(name)}\n\n**The template is not valid.**\n\n{_block(map(str, problems))}"


def _paths(steps: list[Data]) -> str:
    paths = list(dict.fromkeys(step["path"] or "the stack" for step in steps))
    return first_few([_span(path) for path in paths], MOST_NAMED)


def _span(text: str) -> str:
    shown = printable([text])
    shown = shown if len(shown) <= LONGEST_SPAN else f"{shown[:LONGEST_SPAN]}…"
    ticks = _fence(shown, 1)
    return f"{ticks} {shown} {ticks}" if "`" in shown else f"{ticks}{shown}{ticks}"


def _block(lines: Iterable[str]) -> str:
    text = "\n".join(_fitting([printable([line]) for line in lines]))
    return f"{_fence(text, 3)}text\n{text}\n{_fence(text, 3)}"


def _fitting(lines: list[str]) -> Iterator[str]:
    room = LONGEST_BLOCK
    for number, line in enumerate(lines):
        if (room := room - len(line) - 1) < 0:
            yield f"... and {len(lines) - number} more lines, which `anneal plan` prints."
            return
        yield line


def _fence(text: str, shortest: int) -> str:
    """Return a run of backticks that is longer than any in the text, so that the text cannot close it."""
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
