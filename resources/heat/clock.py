"""Waiting for time to pass."""

from resources.contract import Context, NotYet

LONGEST_NAP = 3600.0


def wait(ctx: Context, seconds: float, physical_id: str | None = None, reason: str = "waiting") -> NotYet | None:
    """None once the action has lasted `seconds`."""
    left = ctx.started + seconds - ctx.now
    if seconds <= 0 or left <= 0:
        return None
    return NotYet(reason, min(left, LONGEST_NAP), physical_id, passive=True)
