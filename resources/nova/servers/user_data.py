"""Packs a server's user data for cloud-init or Ignition."""

import base64
import gzip
import json
import re
from email.message import Message
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from typing import Any
from urllib.parse import quote

from resources.contract import Context, Failure
from resources.heat.software.multipart import parts_in
from resources.nova.servers import guest
from resources.values import Values, plain

LONGEST = 65535  # Nova's limit, after base64
COLLECTORS = ("ec2",)

# os-collect-config and cfn-init read the first; older images read the second.
_FOLDERS = ("/var/lib/heat-cfntools", "/var/lib/cloud/data")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")

_SAVE_FILES = f"""#part-handler
import os


def list_types():
    return ["text/x-cfninitdata"]


def handle_part(data, content_type, filename, payload):
    if content_type not in list_types():
        return
    for folder in {_FOLDERS!r}:
        if not os.path.isdir(folder):
            os.makedirs(folder, 0o700)
        target = os.path.join(folder, os.path.basename(filename))
        with os.fdopen(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as out:
            out.write(payload if isinstance(payload, bytes) else payload.encode("utf-8"))
"""

# Templates call the tools as /opt/aws/bin/cfn-*. A boothook runs before any of their commands and scripts.
_LINK_TOOLS = """#!/bin/sh
if command -v cfn-create-aws-symlinks >/dev/null; then
    cfn-create-aws-symlinks >/dev/null
fi
"""

# A shell would run a file without "#!" line by line, as root, even if it is a cloud-config.
_RUN_SCRIPT = f"""#!/bin/sh
script={_FOLDERS[0]}/cfn-userdata
log=/var/log/heat-provision.log
(umask 077 && touch "$log")
if [ "$(head -c 2 "$script")" = '#!' ]; then
    chmod 700 "$script"
    "$script" >>"$log" 2>&1 || exit
elif [ -s "$script" ]; then
    echo 'The user data does not start with #!, so it was not run.' >>"$log"
fi
date >{_FOLDERS[0]}/provision-finished
"""


def polls(values: Values) -> bool:
    return bool(values["user_data_format"] == "SOFTWARE_CONFIG")


def encoded(ctx: Context, values: Values) -> str:
    """What Nova is sent; empty if there is nothing."""
    text, packed = _packed(ctx, values)
    content = base64.b64encode(text.encode())
    if len(content) > LONGEST and packed:
        content = base64.b64encode(gzip.compress(text.encode(), mtime=0))
    if len(content) > LONGEST:
        raise Failure(f"The user data takes {len(content)} bytes in base64, and Nova accepts {LONGEST}.")
    return content.decode()


def _packed(ctx: Context, values: Values) -> tuple[str, bool]:
    """The text, and whether it is a multipart made here, which cloud-init also reads compressed."""
    text: str = plain(values.get("user_data", ""))
    if values["user_data_format"] == "HEAT_CFNTOOLS":
        script = [_part(text, "x-cfninitdata", "cfn-userdata"), _part(_RUN_SCRIPT, "x-shellscript", "run-userdata")]
        return _multipart(script, ctx.metadata, values), True
    if _UUID.fullmatch(text) and (config := ctx.store.config(text)):
        text = plain(config.config) if isinstance(config.config, str) else json.dumps(config.config)
    if values["user_data_format"] == "RAW":
        return text, False
    metadata = guest.at_boot(ctx, values, COLLECTORS)
    if ignition := _ignition(text):
        return _with_files(ignition, metadata), False
    return _multipart(_parts_of(text), metadata, values), True


def _multipart(own: list[Message], metadata: Values, values: Values) -> str:
    parts = [_part(_SAVE_FILES, "part-handler", "save-files.py"), _part(_LINK_TOOLS, "cloud-boothook", "link-tools")]
    if user := values.get("admin_user"):
        parts.append(_part(f"#cloud-config\nuser: {json.dumps({'name': user})}\n", "cloud-config", "default-user"))
    if metadata:
        own = [*own, _part(json.dumps(metadata), "x-cfninitdata", "cfn-init-data")]
    return MIMEMultipart(_subparts=[*parts, *own]).as_string()


def _parts_of(text: str) -> list[Message]:
    if parts := parts_in(text):
        return parts
    return [_part(text, "plain", "user-data")] if text else []  # cloud-init tells a plain part by its first line


def _part(text: str, subtype: str, filename: str) -> Message:
    part = MIMEText(text, subtype, "us-ascii" if text.isascii() else "utf-8")
    part.add_header("Content-Disposition", "attachment", filename=filename)
    return part


def _ignition(text: str) -> dict[str, Any] | None:
    try:
        document: dict[str, Any] = json.loads(text)
        return document if document["ignition"]["version"] else None
    except (ValueError, LookupError, TypeError):
        return None


def _with_files(document: dict[str, Any], metadata: Values) -> str:
    file = {"mode": 0o600, "contents": {"source": f"data:,{quote(json.dumps(metadata))}"}}
    if str(document["ignition"]["version"]).startswith("2."):
        file["filesystem"] = "root"
    try:
        files = document.setdefault("storage", {}).setdefault("files", [])
        files.extend({**file, "path": f"{folder}/cfn-init-data"} for folder in _FOLDERS)
    except AttributeError:
        raise Failure('In the Ignition user data, "storage" must be a map and its "files" a list.') from None
    return json.dumps(document)
