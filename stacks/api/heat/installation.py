"""What this installation is, and whether its engine works."""

import socket
import time
from importlib.metadata import version
from typing import Any

from stacks.api.calls import Call, endpoint
from stacks.api.times import stamp
from stacks.models import Role, Stack
from stacks.operations.errors import Forbidden

OVERDUE_SECONDS = 60


@endpoint(Role.VIEWER)
def build_info(call: Call) -> Any:
    """Shows Anneal's version."""
    build = {"revision": f"anneal {version('anneal-stacks')}"}
    return {"api": build, "engine": build}


@endpoint(Role.ADMIN)
def services(call: Call) -> Any:
    """Shows the engine as one service, which is down if a stack has waited a minute for a worker."""
    if not call.principal.sees_other_projects:
        raise Forbidden("Only an admin of the cloud, or of the whole installation, may list services.")
    host, now = socket.gethostname(), time.time()
    service = {
        **dict.fromkeys(("id", "engine_id", "binary"), "anneal"),
        **dict.fromkeys(("host", "hostname"), host),
        **dict.fromkeys(("created_at", "deleted_at")),
        "topic": "engine",
        "report_interval": OVERDUE_SECONDS,
        "updated_at": stamp(now),
        "status": "down" if Stack.objects.due(now - OVERDUE_SECONDS).exists() else "up",
    }
    return {"services": [service]}
