"""A hook pauses a step until somebody clears it."""

import time
from collections.abc import Collection

from stacks.engine.evaluate.references import forget_lookups
from stacks.engine.lifecycle.inbox import hooks_box
from stacks.engine.runtime.calls import pause
from stacks.engine.state.run import Run
from stacks.engine.state.store import ProjectStore
from stacks.models import EventData, OperationKind
from stacks.plan.record import shown_record

A_LONG_TIME = 3600.0  # clearing the hook ends the wait


async def pass_hook(run: Run, path: str, type_name: str, hooks: Collection[str], hook: str) -> None:
    if hook not in hooks or run.draft or run.operation.kind in (OperationKind.ROLLBACK, OperationKind.SCALE):
        return
    waiting, store = run.notes.setdefault("hooks", {}), ProjectStore(run.stack.project_id)
    while {"path": path, "hook": hook} not in store.messages(hooks_box(run.number)):
        if waiting.get(path) != hook:
            waiting[path] = hook
            _log(run, path, type_name, f"{hook.partition('-')[2].upper()} paused until Hook {hook} is cleared")
        await pause(run, A_LONG_TIME, passive=True)
    if waiting.get(path) == hook:
        del waiting[path]
        forget_lookups(run)  # a hook is where people work on the cloud
        _log(run, path, type_name, f"Hook {hook} is cleared")


async def resume_post_hook(run: Run, path: str, type_name: str, hooks: Collection[str]) -> None:
    """A later slice finds the step done, and must still wait at the hook that follows it."""
    if hooks and (hook := run.notes.get("hooks", {}).get(path, "")).startswith("post-"):
        await pass_hook(run, path, type_name, hooks, hook)


def _log(run: Run, path: str, type_name: str, reason: str) -> None:
    record = shown_record(records) if (records := run.ledger.at(path)) else None
    action, status = (record.action, record.status.value) if record else ("INIT", "COMPLETE")
    run.ledger.log(
        EventData(time.time(), path, action, status, reason, type_name, record.physical_id if record else "")
    )
