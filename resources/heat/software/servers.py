"""Whether a deployment's server is still there to answer."""

from urllib.parse import quote

from resources.contract import Context, NotFound, Unreachable

LIFELESS = ("DELETED", "SOFT_DELETED", "ERROR")


def deployed_box(server_id: str) -> str:
    """Holds a message for as long as a server that Nova does not know exists."""
    return f"deployed-server:{server_id}"


def can_answer(ctx: Context, server_id: str) -> bool:
    if ctx.store.messages(deployed_box(server_id)):
        return True
    try:
        found = ctx.cloud.call("compute", "GET", f"/servers/{quote(server_id, safe='')}")
    except NotFound:
        return False
    except Unreachable:
        return True
    return "server" in found and found["server"]["status"] not in LIFELESS
