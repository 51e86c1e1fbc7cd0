"""Slow work, without a thread: a step is noted for later, and taken by the first call that comes after its time."""

import logging
import time
from collections.abc import Callable
from typing import Any

from stacks.sandbox.core.calls import Call, Caller, new_id
from stacks.sandbox.core.store import Doc, Store

Step = Callable[..., None]
STEPS: dict[str, tuple[str, Step]] = {}

logger = logging.getLogger(__name__)


def step(kind: str) -> Callable[[Step], Step]:
    """Declares the end of a transition. It gets a call and the thing, and is skipped if the thing is gone.

    A timer stores the function's name, so renaming it strands the transitions that are under way.
    """

    def register(finish: Step) -> Step:
        STEPS[f"{kind}.{finish.__name__}"] = (kind, finish)
        return finish

    return register


def later(call: Call, kind: str, doc: Doc, finish: Step, *arguments: Any) -> None:
    """Saves `doc` as it is now, and runs `finish` on it once the sandbox's pace has passed."""
    call.store.put(kind, doc)
    timer = {
        "id": new_id(),
        "project_id": doc["project_id"],
        "due": time.time() + call.pace,
        "step": f"{kind}.{finish.__name__}",
        "thing": doc["id"],
        "arguments": arguments,
        "doom": call.doom,
        "rule": call.stalled_by,
    }
    call.store.put("stalled" if call.stalled_by else "timer", timer)


def release(store: Store, rule: str) -> None:
    for timer in store.find("stalled", rule=rule):
        store.delete("stalled", timer["id"])
        store.put("timer", timer)


def advance(store: Store, pace: float) -> None:
    """All timers run for the same time, so the oldest is always the next one due."""
    while (timer := store.first("timer")) and timer["due"] <= time.time():
        try:
            with store.transaction():
                store.delete("timer", timer["id"])
                kind, finish = STEPS[timer["step"]]
                if doc := store.get(kind, timer["thing"]):
                    caller = Caller(timer["project_id"], timer["project_id"], admin=True)
                    finish(Call(store, caller, pace, doom=timer["doom"]), doc, *timer["arguments"])
        except Exception:
            # Left in place, it would fail every call of every tenant.
            logger.exception("The sandbox could not finish %s of %s", timer["step"], timer["thing"])
            with store.transaction():
                store.delete("timer", timer["id"])
