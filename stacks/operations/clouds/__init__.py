"""Binds a project to a tenant of a real cloud."""

from stacks.operations.clouds.binding import (
    Connection,
    WouldStrandStacks,
    connect,
    disconnect,
    may_connect,
    present_connection,
    summary,
    try_entry,
)
from stacks.operations.clouds.clouds_file import WhichCloud, from_clouds_yaml
from stacks.operations.clouds.entries import Extras, NeedsPassword, from_application_credential, text_of
from stacks.operations.clouds.openrc import from_openrc

__all__ = [
    "Connection",
    "Extras",
    "NeedsPassword",
    "WhichCloud",
    "WouldStrandStacks",
    "connect",
    "disconnect",
    "from_application_credential",
    "from_clouds_yaml",
    "from_openrc",
    "may_connect",
    "present_connection",
    "summary",
    "text_of",
    "try_entry",
]
