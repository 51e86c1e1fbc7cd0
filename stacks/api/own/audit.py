"""The audit log of the whole installation, as JSON lines."""

import json

from django.http import StreamingHttpResponse

from resources.schema import Integer
from stacks.api.calls import Call, endpoint
from stacks.models import Role
from stacks.operations.audit_export import LARGEST_PAGE, lines_after
from stacks.operations.errors import Forbidden

JSON_LINES = "application/x-ndjson"
QUERY = {
    "after": Integer(doc="The cursor of the last line that you have.", default=0, minimum=0, maximum=2**63 - 1),
    "limit": Integer(doc="The most lines to give.", default=LARGEST_PAGE, minimum=1, maximum=LARGEST_PAGE),
}


@endpoint(Role.ADMIN, query=QUERY, strict=True)
def export(call: Call) -> StreamingHttpResponse:
    """Gives the audit log of all projects as JSON lines, in the order of their cursors. Only a superuser may ask."""
    if not call.principal.superuser:
        raise Forbidden("Only a superuser may export the audit log of the whole installation.")
    lines = lines_after(call.query["after"], call.query["limit"])
    return StreamingHttpResponse((f"{json.dumps(line)}\n" for line in lines), content_type=JSON_LINES)
