"""Explains why a server could not be made or changed."""

import re
from collections.abc import Iterator

from resources.contract import Blocker, Context, Failure
from resources.neutron.floating_ips import floating
from resources.nova import api, volumes
from resources.nova.servers import block_devices, networks
from resources.values import Values

_QUOTA = re.compile(r"quota exceeded|LimitExceeded|ExceedsAvailableQuota", re.I)
# Nova's wording, and Cinder's for a size and for a count.
_QUOTA_NAME = re.compile(r"quota exceeded for (?:resources: )?([^:.]+)|allowed (.+?) quota\.|for quota '(.+?)'", re.I)


def quota(error: Failure, otherwise: str) -> list[Blocker]:
    """Return the quota that a refusal names, if it is about one. `otherwise` is for a refusal that gives no name."""
    if not _QUOTA.search(str(error)):
        return []
    named = _QUOTA_NAME.search(str(error))
    name = "".join(named.groups("")).strip("[]' ") if named else otherwise
    return [Blocker("quota", name, relation="is used up")]


def gone(ctx: Context, wanted: dict[str, str | None]) -> list[Blocker]:
    """Those that no longer exist, of the given kinds and ids."""
    missing = ((kind, name) for kind, name in wanted.items() if name and not ctx.cloud.lookup(kind, name))
    return [Blocker(kind, name, relation="no longer exists") for kind, name in missing]


def holders(ctx: Context, volume_id: str) -> list[Blocker]:
    with api.refusing(404):
        ids = [row["server_id"] for row in volumes.get_volume(ctx, volume_id)["attachments"]]
        names = {match.id: match.name for server in ids for match in ctx.cloud.lookup("server", server)}
        return [Blocker("server", one, names.get(one, ""), relation="has the volume attached") for one in ids]
    return []


def of_server(ctx: Context, values: Values, error: Failure) -> list[Blocker]:
    found = quota(error, "for servers") + floating.unrouted(error)
    found += gone(ctx, {"image": values.get("image"), "flavor": values["flavor"], "keypair": values.get("key_name")})
    for entry in networks.entries_of(values.get("networks")):
        found += _in_the_way(ctx, entry, str(error))
    for device in block_devices.devices(values):
        if "volume_id" in device and "volume" in str(error).lower():
            found += holders(ctx, device["volume_id"])
    return found


def _in_the_way(ctx: Context, entry: Values, words: str) -> Iterator[Blocker]:
    """Only what the error mentions: in an update, the server itself holds the rest."""
    if "port" in entry and entry["port"] in words:
        with api.refusing(404):
            port = ctx.cloud.call("network", "GET", api.path("ports", entry["port"]))["port"]
            if port["device_id"]:
                yield Blocker("port", port["id"], port["name"], port["device_id"], "is already attached")
    elif "fixed_ip" in entry and entry["fixed_ip"] in words:
        address = entry["fixed_ip"]
        for port in ctx.cloud.rows("network", "/ports", "ports", {"fixed_ips": f"ip_address={address}"}):
            if networks.place([{key: entry[key] for key in entry if key != networks.EXTRA}], [port])[0]:
                yield Blocker("port", port["id"], port["name"], port["device_id"], f"has the address {address}")
