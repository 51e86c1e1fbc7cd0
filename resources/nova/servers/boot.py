"""The request that makes a server, and the tag by which it is found again."""

import base64
from collections.abc import Iterable
from typing import Any

from resources.contract import CloudError, Context, Failure, Unreachable
from resources.nova import ports, texts
from resources.nova.servers import block_devices, interfaces, user_data
from resources.values import Values

_MARK = "anneal:"
_FIELDS = {
    "flavor": "flavorRef",
    "key_name": "key_name",
    "availability_zone": "availability_zone",
    "config_drive": "config_drive",
    "diskConfig": "OS-DCF:diskConfig",
    "admin_pass": "adminPass",
}


def boot(ctx: Context, values: Values) -> str:
    body = _server(ctx, values)
    hints = {"os:scheduler_hints": values["scheduler_hints"]} if values.get("scheduler_hints") else {}
    try:
        request = {"server": body | {"networks": interfaces.for_boot(ctx, values)}, **hints}
        answer = ctx.cloud.call("compute", "POST", "/servers", request, microversion=_microversion(ctx, values))
    except CloudError as error:
        if not isinstance(error, Unreachable):  # nothing booted, so the addresses are freed for the next try
            ports.delete(ctx, ports.spare(ctx))
        raise
    return str(answer["server"]["id"])


def find(ctx: Context) -> list[str]:
    rows = ctx.cloud.rows("compute", "/servers/detail", "servers", {"tags": mark(ctx)}, microversion="2.52")
    return [row["id"] for row in sorted(rows, key=lambda row: row["created"]) if mark(ctx) in row.get("tags", ())]


def mark(ctx: Context) -> str:
    return _MARK + ctx.token


def unmarked(tags: Iterable[str]) -> list[str]:
    return [tag for tag in tags if not tag.startswith(_MARK)]


def marked(ctx: Context, tags: Iterable[str]) -> list[str]:
    return [*dict.fromkeys(tags), mark(ctx)]


def shown(server: Values) -> Values:
    """Without the token, and without the user data that admins are sent, whose secrets base64 would hide."""
    fields = {name: value for name, value in server.items() if name != "OS-EXT-SRV-ATTR:user_data"}
    return {**fields, "tags": unmarked(server["tags"])}


def files(values: Values) -> dict[str, Any]:
    contents = texts.sent({path: content or "" for path, content in values.get("personality", {}).items()})
    listed = [{"path": path, "contents": base64.b64encode(text.encode()).decode()} for path, text in contents.items()]
    return {"personality": listed} if listed else {}


def _server(ctx: Context, values: Values) -> dict[str, Any]:
    body = {field: values[name] for name, field in _FIELDS.items() if values.get(name, "") != ""}
    optional = {
        "metadata": texts.sent(values.get("metadata", {})),
        "user_data": user_data.encoded(ctx, values),
        "security_groups": [{"name": group} for group in values.get("security_groups", ())],
        "block_device_mapping_v2": block_devices.for_boot(ctx, values),
    }
    return {
        "name": values.get("name") or ctx.name,
        "imageRef": "" if block_devices.boots_from_volume(values) else values["image"],
        "tags": marked(ctx, values.get("tags", ())),
        **body,
        **{field: value for field, value in optional.items() if value},
        **files(values),
    }


def _microversion(ctx: Context, values: Values) -> str:
    """2.52 takes tags, 2.57 no longer takes files, 2.60 takes shared volumes, 2.67 takes volume types."""
    if not ctx.cloud.supports("compute", microversion="2.52"):
        raise Failure("This Nova is too old: servers need compute microversion 2.52.")
    devices = block_devices.devices(values)
    if any("volume_type" in device for device in devices):
        return "2.67"
    if devices and not values.get("personality") and ctx.cloud.supports("compute", microversion="2.60"):
        return "2.60"
    return "2.52"
