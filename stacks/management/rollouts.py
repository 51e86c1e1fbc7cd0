"""Prints a rollout and its combined preview, from the API's JSON."""

from collections.abc import Iterator

from stacks.management.plans import Data, plan_lines
from stacks.management.stored_plans import difference_lines
from stacks.plan.texts import first_few

MOST_NAMED = 5


def status_line(rollout: Data) -> str:
    counts = ", ".join(f"{count} {state}" for state, count in rollout["counts"].items() if count)
    return f"Rollout {rollout['id']} is {rollout['state']}: {counts}. {rollout['note']}".strip()


def held_up_lines(rollout: Data) -> Iterator[str]:
    under_way = (stack for stack in rollout["stacks"] if stack["state"] in ("previewing", "running"))
    yield from (f"{stack['stack_name']}: {stack['note']}" for stack in under_way if stack["note"])


def cause_lines(causes: list[Data]) -> Iterator[str]:
    """The causes are a rollout's, each with its state, or else the project's, each with its key."""
    for cause in causes:
        what = cause["state"].capitalize() if "state" in cause else f"Cause {cause['key']}"
        yield f"{what} in {_named(cause['stacks'])}:"
        yield from (f"  {line}" for line in cause["cause"].split("\n"))


def preview_lines(preview: Data) -> Iterator[str]:
    for loss in preview["losses"]:
        yield f"! {loss['impact']}: {', '.join(loss['paths'])}: {loss['detail']}, in {_named(loss['stacks'])}"
    if not preview["losses"]:
        yield "No data is lost, and nothing that works is destroyed."
    for group in preview["groups"]:
        yield f"{group['label']}, {_named(group['stacks'])}:"
        yield from (f"  {line}" for line in (*group["notes"], *plan_lines(group["plan"]), *difference_lines(group)))


def _named(names: list[str]) -> str:
    return f"{len(names)} stack{'s' * (len(names) > 1)} ({first_few(names, MOST_NAMED)})"
