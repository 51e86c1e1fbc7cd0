"""Metadata and extra specs: maps in which Nova and Cinder store only text."""

import json

from resources.contract import Context
from resources.nova import api
from resources.values import Values


def sent(written: Values) -> dict[str, str]:
    return {str(key): value if isinstance(value, str) else json.dumps(value) for key, value in written.items()}


def seen(held: Values, recorded: Values) -> Values:
    return recorded if held == sent(recorded) else held


def set_specs(ctx: Context, service: str, url: str, held: Values, written: Values) -> None:
    wanted = sent(written)
    if not wanted.items() <= held.items():
        ctx.cloud.call(service, "POST", url, {"extra_specs": wanted})
    for key in sorted(held.keys() - wanted.keys()):
        ctx.cloud.call(service, "DELETE", url + api.path(key))
