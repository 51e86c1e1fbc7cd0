"""Takes a server to a state in which Nova detaches from it, and starts one again that was stopped for that.

Any resource's step may stop a server. So the note of that is in the project's store, and not in a record.
"""

from resources.contract import Context, Failure, InUse, NotYet
from resources.nova import api
from resources.values import Values

_COPYING = ("image_", "migrating", "resize_migrating", "shelving")  # tasks that take as long as the disk is large
# Nova neither attaches nor detaches in these states. Each action leads to one in which it does.
_WAY_OUT = {
    "ERROR": "os-stop",
    "SUSPENDED": "resume",
    "RESCUE": "unrescue",
    "SHELVED": "unshelve",
    "SHELVED_OFFLOADED": "unshelve",
}


def open_to_detach(ctx: Context, server: Values) -> NotYet | None:
    """Bring the server to a state in which Nova lets go of ports and volumes. Raise `InUse` if it is stuck."""
    if wait := api.busy(ctx, server):
        if not api.task(server).startswith(_COPYING) and api.age(ctx, server["updated"]) > api.STUCK_AFTER:
            state = api.task(server) or server["status"]
            raise InUse(f"Server {server['id']} is stuck in {state}, where Nova detaches nothing from it.")
        return wait
    if not (action := _WAY_OUT.get(server["status"])):
        return None
    if ctx.progress.get("opened") == [server["id"], action]:
        raise InUse(f"Server {server['id']} stays in {server['status']}, where Nova detaches nothing from it.")
    if action == "os-stop":
        ctx.store.post(_box(server["id"]), {"fault": api.fault(server), "at": ctx.now})
    api.act(ctx, server["id"], action)
    return api.waiting(ctx, f"taking the server out of {server['status']}", opened=[server["id"], action])


def stopped_for(ctx: Context, server: Values) -> str:
    """Return the fault that a server had when a step stopped it, if it is still off for that reason.

    One that has changed long after that may have been mended and switched off by a person, so it does not count.
    """
    notes = ctx.store.messages(_box(server["id"])) if server["status"] == "SHUTOFF" else []
    untouched = notes and ctx.now - api.age(ctx, server["updated"]) < notes[-1]["at"] + api.STUCK_AFTER
    return str(notes[-1]["fault"]) if untouched else ""


def is_left_stopped(ctx: Context, server_id: str) -> bool:
    """True if a step has stopped the server, and it is still off. Nova is asked only if one ever did."""
    return bool(ctx.store.messages(_box(server_id)) and stopped_for(ctx, api.server_row(ctx, server_id)))


def start_again(ctx: Context, server_id: str) -> NotYet | None:
    """Start a server that a step has stopped. None once there is nothing left to do."""
    if not ctx.store.messages(_box(server_id)):
        return None
    server = api.server_row(ctx, server_id)
    if wait := api.busy(ctx, server):
        return wait
    if not stopped_for(ctx, server):
        ctx.store.empty(_box(server_id))
        return None
    if ctx.progress.get("started") == server_id:
        raise Failure(f"Server {server_id} was stopped to detach from it, and Nova could not start it again.")
    api.act(ctx, server_id, "os-start")
    return api.waiting(ctx, "starting the server again", started=server_id)


def _box(server_id: str) -> str:
    return f"stopped {server_id}"
