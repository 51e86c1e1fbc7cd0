"""A hook pauses a step until somebody clears it."""

from collections.abc import Collection

from stacks.engine.state.run import Run
from stacks.models import OperationKind

_UNATTENDED = (OperationKind.ROLLBACK, OperationKind.SCALE, OperationKind.HEAL)  # a heal changes nothing with a hook


async def pass_hook(run: Run, path: str, type_name: str, hooks: Collection[str], hook: str) -> None:
    if hook in hooks and run.job.operation.kind not in _UNATTENDED:
        await run.executor.wait_at_hook(run, path, type_name, hook)


async def resume_post_hook(run: Run, path: str, type_name: str, hooks: Collection[str]) -> None:
    """Wait at the hook that follows a step, if an earlier slice did the step and was waiting there."""
    if hooks and (hook := run.checkpoint.hooks.get(path, "")).startswith("post-"):
        await pass_hook(run, path, type_name, hooks, hook)
