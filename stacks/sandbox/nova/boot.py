"""POST /servers."""

import base64
import re
import secrets
import time
from typing import Any

from stacks.sandbox import glance
from stacks.sandbox.cinder.base import now
from stacks.sandbox.core.calls import ZONE, Call, Refusal, new_id, timestamp
from stacks.sandbox.core.checks import (
    Fields,
    Since,
    address,
    boolean,
    checked,
    identifier,
    integer,
    listed,
    mapping,
    one_of,
    optional,
    read,
    record,
    reference,
    text,
)
from stacks.sandbox.core.contents import content_of
from stacks.sandbox.core.store import Doc
from stacks.sandbox.core.transitions import later, step
from stacks.sandbox.neutron.networks import topology
from stacks.sandbox.neutron.security import GROUPS, default_group
from stacks.sandbox.nova import disks, flavors, groups, keypairs, labels, nics
from stacks.sandbox.nova.base import api, check_quota, fail, links, save
from stacks.sandbox.nova.mappings import (
    MAPPINGS,
    NO_BOOT_ORDER,
    OLD_MAPPINGS,
    check_boot_order,
    map_at_boot,
    modernize,
    of_image,
)

NIC = record({"uuid": identifier, "port": optional(identifier), "fixed_ip": address, "tag": text(60, 1)})


def encoded(value: Any) -> Any:
    try:
        base64.b64decode("".join(text(65535)(value).split()), validate=True)
    except ValueError:
        raise ValueError("It is not base64, or is longer than 65535 characters") from None
    return value


def _name(value: Any) -> Any:
    if text(255, 1)(value) != value.strip() or not value.isprintable():
        raise ValueError("The name must be printable characters, and cannot start or end with whitespace")
    return value


EDITABLE: Fields = {
    "name": _name,
    "description": Since(19, optional(text())),
    "hostname": Since(90, text(255, 1)),
    "accessIPv4": address,
    "accessIPv6": address,
    "OS-DCF:diskConfig": one_of("AUTO", "MANUAL"),
}
REBUILDABLE: Fields = EDITABLE | {
    "imageRef": lambda id: identifier(id) if id != "" else "",
    "metadata": labels.metadata,
    "adminPass": text(),
    "personality": Since(1, listed(record({"path": text(), "contents": encoded}), 5), until=57),
}
FIELDS: Fields = REBUILDABLE | {
    "flavorRef": reference,
    "networks": lambda wanted: wanted if wanted in ("auto", "none") else listed(NIC)(wanted),
    "security_groups": listed(record({"name": text(255, 1)}, ["name"])),
    "key_name": text(255, 1),
    "user_data": encoded,
    "availability_zone": text(255, 1),
    "config_drive": boolean,
    "block_device_mapping": OLD_MAPPINGS,
    "block_device_mapping_v2": MAPPINGS,
    "min_count": integer(1, 1),
    "max_count": integer(1, 1),
    "tags": Since(52, labels.tags),
}
DISK_TOO_SMALL = "Flavor's disk is smaller than the minimum size specified in image metadata."
DEFAULTS: Doc = {
    **{"description": None, "key_name": None, "user_data": None, "metadata": {}, "tags": [], "config_drive": False},
    **{"accessIPv4": "", "accessIPv6": "", "OS-DCF:diskConfig": "MANUAL"},
}


@api.route("POST", "/servers", 202)
def create(call: Call) -> Doc:
    given = read(call, "server", FIELDS, ["name", "flavorRef", *["networks"] * call.since(37)])
    server = _describe(call, given)
    mappings = given.get("block_device_mapping_v2") or [*map(modernize, given.get("block_device_mapping", ()))]
    check_boot_order(given.get("block_device_mapping_v2", []))
    server["image"] = _image(call, given.get("imageRef", ""), server["flavor"], mappings)
    server |= {"_actions": ["create"], "_min_disk": server["flavor"]["disk"]}  # no resize may go below that
    server |= content_of(call.store.get("image", server["image"]) or {})
    check_quota(call, instances=1, cores=server["flavor"]["vcpus"], ram=server["flavor"]["ram"])
    security = [security_group(call, group["name"]) for group in given.get("security_groups", ())]
    problem = _plug(call, server, given.get("networks", []), security)
    for each in sorted([*of_image(call, server["image"]), *mappings], key=lambda each: not each.get("device_name")):
        map_at_boot(call, server, each)
    later(call, "server", server, built, problem)
    shown = {"id": server["id"], "links": links(call, "servers", server["id"])}
    shown |= {
        "adminPass": given.get("adminPass") or secrets.token_urlsafe(9),
        "OS-DCF:diskConfig": server["OS-DCF:diskConfig"],
    }
    return {"server": shown | {"security_groups": given.get("security_groups") or [{"name": "default"}]}}


def _describe(call: Call, given: Doc) -> Doc:
    if given.get("availability_zone", ZONE).partition(":")[0] != ZONE:
        raise Refusal(400, "The requested availability zone is not available")
    check_key(call, given.get("key_name"))
    hints = call.body.get("os:scheduler_hints") or call.body.get("OS-SCH-HNT:scheduler_hints") or {}
    hints = checked("os:scheduler_hints", hints, mapping())
    return {name: given.get(name, default) for name, default in DEFAULTS.items()} | {
        "id": new_id(),
        "project_id": call.tenant,
        "user_id": call.caller.user,
        "name": given["name"],
        "hostname": given.get("hostname") or re.sub(r"[^a-z0-9]+", "-", given["name"].lower()).strip("-")[:63],
        "flavor": flavors.get(call, given["flavorRef"], 400),
        "hints": hints,
        "group": groups.get(call, checked("group", hints["group"], identifier), 400)["id"]
        if "group" in hints
        else None,
        **{"vm_state": "building", "task_state": "spawning", "locked": False, "launched": None, "disks": []},
        **{"created": timestamp(), "updated": timestamp(), "_born": time.time()},
    }


def check_key(call: Call, name: str | None) -> None:
    if name and not call.store.get("keypair", keypairs.key_id(call, name)):
        raise Refusal(400, "Invalid key_name provided.")


def check_image(image: Doc, flavor: Doc) -> None:
    if image["status"] != "active":
        raise Refusal(400, f"Image {image['id']} is not active.")
    if flavor["ram"] < image["min_ram"]:
        raise Refusal(400, "Flavor's memory is too small for requested image.")
    if 0 < flavor["disk"] < image["min_disk"]:
        raise Refusal(400, DISK_TOO_SMALL)


def _image(call: Call, id: str, flavor: Doc, mappings: list[Doc]) -> str:
    roots = [each for each in mappings if each.get("boot_index") == 0]
    on_volume = [each for each in roots if each.get("destination_type") == "volume" or each["source_type"] != "image"]
    if not id and not mappings:
        raise Refusal(400, "Missing imageRef attribute")
    if len(roots) > 1 or not (id or on_volume):
        raise Refusal(400, NO_BOOT_ORDER)
    if id:
        if not (image := glance.visible(call, id)):
            raise Refusal(400, f"Image {id} could not be found.")
        check_image(image, flavor)
    return "" if on_volume else id


def security_group(call: Call, name: str) -> str:
    default_group(call, call.tenant)
    group = call.store.get("security_group", name)
    if group and GROUPS.sees(call, group):
        return name
    named = list(call.store.ids("security_group", name=name, project_id=call.tenant))
    if len(named) > 1:
        raise Refusal(409, f"Multiple security groups found matching '{name}'. Use an ID to be more specific.")
    if not named:
        raise Refusal(400, f"Security group {name} not found.")
    return named[0]


def _plug(call: Call, server: Doc, wanted: str | list[Doc], security: list[str]) -> str:
    """Returns what Nova would only find out during the build."""
    if isinstance(wanted, str) and not call.since(37):
        raise Refusal(
            400, f"Invalid input for field/attribute networks. Value: {wanted}. '{wanted}' is not of type 'array'"
        )
    if wanted == "none":
        return ""
    if isinstance(wanted, str) or not wanted:
        network = nics.only_network(call) or (topology.allocate(call, call.tenant)["id"] if wanted else None)
        wanted = [{"uuid": network}] if network else []
    _check_ports(call, [nic["port"] for nic in wanted if nic.get("port")])
    for nic in wanted:
        if not (nic.get("port") or nic.get("uuid")) or (nic.get("port") and "fixed_ip" in nic):
            raise Refusal(400, "Bad networks format: give a port, or a network's uuid and perhaps a fixed_ip")
        try:
            nics.plug(call, server, nic, security, missing=400)
        except Refusal as refusal:
            if not refusal.kind:
                raise
            if refusal.kind == "SecurityGroupCannotBeApplied":  # Nova tries the next host, and hides the cause
                tried = "Exceeded maximum number of retries. Exhausted all hosts available for retrying build failures"
                return f"{tried} for instance {server['id']}."
            return f"Build of instance {server['id']} aborted: Failed to allocate the network(s). {refusal.message}"
    return ""


def _check_ports(call: Call, ids: list[str]) -> None:
    for id in ids:
        if ids.count(id) > 1:
            raise Refusal(400, f"Port ID '{id}' was specified twice: you cannot attach a port multiple times.")
        port = nics.free_port(call, id, 400)
        if not port["fixed_ips"] and port.get("ip_allocation") != "none":
            raise Refusal(400, f"Port {id} requires a FixedIP in order to be used.")


@step("server")
def built(call: Call, server: Doc, problem: str) -> None:
    if (server["vm_state"], server["task_state"]) != ("building", "spawning"):
        return
    if problem or call.doom:
        nics.unplug_all(call, server)
        for disk in [disk for disk in server["disks"] if not disk["delete_on_termination"]]:
            disks.disconnect(call, server, disk)
        fail(call, server, problem or call.doom)
        return
    for disk in server["disks"]:
        disks.connect(call, server, disk)
    save(call, server, vm_state="active", task_state=None, launched=now())
