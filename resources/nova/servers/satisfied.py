"""Tells which of the changes that would replace a server it satisfies as it is."""

from resources.contract import Change, Context, Thing
from resources.nova import api, ports
from resources.nova.servers import block_devices, networks, updates
from resources.values import Values, has_unknown


def names(ctx: Context, thing: Thing, change: Change) -> list[str]:
    server = api.get_server(ctx, thing.physical_id)
    known = (name for name in sorted(change.names) if not has_unknown(change.values.get(name)))
    return [name for name in known if _satisfies(ctx, thing, server, name, change.values)]


def _satisfies(ctx: Context, thing: Thing, server: Values, name: str, values: Values) -> bool:
    """Where leaving a property out lets the cloud choose, whatever the server has will do."""
    wanted = values.get(name)
    match name:
        case "flavor":
            return bool(server["flavor"]["id"] == wanted)
        case "image" if block_devices.boots_from_volume(values):  # then no image is sent
            return block_devices.same(thing.values, values)
        case "image":
            return bool(server["image"] and server["image"]["id"] == wanted)
        case "key_name":
            return bool((server.get("key_name") or None) == wanted)
        case "availability_zone":
            return not wanted or _is_in(server, wanted)
        case "config_drive":
            return wanted is None or bool(server.get("config_drive")) == wanted
        case "diskConfig":
            return wanted is None or server.get("OS-DCF:diskConfig") == wanted
        case "user_data":
            return updates.boots_with(thing, values)
        case "admin_user":
            return bool(values["user_data_format"] == "RAW")
        case "security_groups":
            return _has_groups(ctx, thing, wanted)
        case "scheduler_hints":
            return _follows(ctx, thing, wanted or {})
    return bool(wanted == thing.values.get(name))


def _is_in(server: Values, place: str) -> bool:
    """True if the server is in "zone" or "zone:host:node". Only admins are shown the last two, and may ask for them."""
    fields = ("OS-EXT-AZ:availability_zone", "OS-EXT-SRV-ATTR:host", "OS-EXT-SRV-ATTR:hypervisor_hostname")
    return all(not part or server.get(field) == part for part, field in zip(place.split(":"), fields, strict=False))


def _has_groups(ctx: Context, thing: Thing, wanted: list[str] | None) -> bool:
    """True if every port that the server made has just these groups, or the default one if none are wanted.

    If it has had to give up its ports for a while, what they had counts, so that the answer is the preview's.
    """

    def or_default(groups: list[str] | None) -> set[str]:
        return set(groups or (match.id for match in ctx.cloud.lookup("security_group", "default")))

    own, groups = ports.deleted_with(ctx, thing), or_default(wanted)
    if not own and any("port" not in entry for entry in networks.entries_of(thing.values.get("networks"))):
        return or_default(thing.values.get("security_groups")) == groups
    return all(set(port["security_groups"]) == groups for port in own if port.get("port_security_enabled", True))


def _follows(ctx: Context, thing: Thing, hints: Values) -> bool:
    """True if the server was placed by these hints. Of them, Nova shows only the group."""
    old = thing.values.get("scheduler_hints", {})
    if any(old.get(key) != value for key, value in hints.items() if key != "group"):
        return False
    if "group" not in hints:
        return "group" not in old
    with api.refusing(400, 404):
        group = ctx.cloud.call("compute", "GET", api.path("os-server-groups", str(hints["group"])))["server_group"]
        return thing.physical_id in group["members"]
    return False
