"""How a server is shown, at each microversion."""

import hashlib

from stacks.sandbox.core.calls import HOST, ZONE, Call
from stacks.sandbox.core.store import Doc
from stacks.sandbox.nova.base import links, ports_of
from stacks.sandbox.nova.flavors import EPHEMERAL

STATUSES = {"building": "BUILD", "stopped": "SHUTOFF", "resized": "VERIFY_RESIZE"}
BUSY_STATUSES = {
    "resize_prep": "RESIZE",
    "resize_reverting": "REVERT_RESIZE",
    "rebuilding": "REBUILD",
    "rebooting": "REBOOT",
    "rebooting_hard": "HARD_REBOOT",
}
POWER_STATES = {"active": 1, "resized": 1, "paused": 3, "stopped": 4, "suspended": 7}
PLAIN = ("id", "name", "user_id", "metadata", "created", "updated", "accessIPv4", "accessIPv6", "key_name")
HOST_ID = hashlib.sha224(HOST.encode()).hexdigest()


def status_of(server: Doc) -> str:
    return BUSY_STATUSES.get(server["task_state"]) or STATUSES.get(server["vm_state"]) or server["vm_state"].upper()


def brief(call: Call, server: Doc) -> Doc:
    return {"id": server["id"], "name": server["name"], "links": links(call, "servers", server["id"])}


def view(call: Call, server: Doc) -> Doc:
    ports = [] if server["vm_state"] == "building" else ports_of(call, server)
    shown = {name: server[name] for name in PLAIN} | {
        "status": status_of(server),
        "tenant_id": server["project_id"],
        "hostId": HOST_ID if server["launched"] else "",
        "image": {"id": server["image"], "links": links(call, "images", server["image"])[1:]}
        if server["image"]
        else "",
        "flavor": _flavor(call, server["flavor"]),
        "addresses": _addresses(call, ports),
        "links": links(call, "servers", server["id"]),
        "config_drive": "True" if server["config_drive"] else "",
        "OS-DCF:diskConfig": server["OS-DCF:diskConfig"],
        "OS-EXT-AZ:availability_zone": ZONE,
        "OS-EXT-STS:vm_state": server["vm_state"],
        "OS-EXT-STS:task_state": server["task_state"],
        "OS-EXT-STS:power_state": POWER_STATES.get(server["vm_state"], 0),
        "OS-SRV-USG:launched_at": server["launched"],
        "OS-SRV-USG:terminated_at": None,
        "os-extended-volumes:volumes_attached": [_disk(call, disk) for disk in server["disks"]],
    }
    groups = [call.store.get("security_group", id) for port in ports for id in port["security_groups"]]
    if groups:
        shown["security_groups"] = [{"name": group["name"]} for group in groups if group]
    if server["vm_state"] == "error":
        shown["fault"] = server["fault"]
    elif shown["status"] in ("ACTIVE", "BUILD", "REBUILD", "RESIZE", "VERIFY_RESIZE"):
        shown["progress"] = 0
    return shown | _newer(call, server) | (_for_admin(call, server) if call.caller.admin else {})


def _newer(call: Call, server: Doc) -> Doc:
    fields = [
        (9, "locked", server["locked"]),
        (19, "description", server["description"]),
        (26, "tags", server["tags"]),
        (63, "trusted_image_certificates", None),
        (71, "server_groups", [server["group"]] if server["group"] in call.store.ids("server_group") else []),
        (73, "locked_reason", None),
        (90, "OS-EXT-SRV-ATTR:hostname", server["hostname"]),
        (100, "scheduler_hints", server["hints"]),
    ]
    return {name: value for minor, name, value in fields if call.since(minor)}


def _for_admin(call: Call, server: Doc) -> Doc:
    fields = {"host": HOST, "hypervisor_hostname": HOST, "instance_name": f"instance-{server['id'][:8]}"}
    if call.since(3):
        fields |= {"user_data": server["user_data"], "hostname": server["hostname"], "root_device_name": "/dev/sda"}
    return {f"OS-EXT-SRV-ATTR:{name}": value for name, value in fields.items()}


def _flavor(call: Call, flavor: Doc) -> Doc:
    if not call.since(47):
        return {"id": flavor["id"], "links": links(call, "flavors", flavor["id"])[1:]}
    sizes = {name: flavor[name] for name in ("vcpus", "ram", "disk", "swap", "extra_specs")}
    return sizes | {"original_name": flavor["name"], "ephemeral": flavor[EPHEMERAL]}


def _disk(call: Call, disk: Doc) -> Doc:
    return {"id": disk["volume"]} | ({"delete_on_termination": disk["delete_on_termination"]} if call.since(3) else {})


def _addresses(call: Call, ports: list[Doc]) -> Doc:
    addresses: dict[str, list[Doc]] = {}
    for port in sorted(ports, key=lambda port: port.get("_slot", 0)):
        fixed = [(each["ip_address"], "fixed") for each in port["fixed_ips"]]
        floating = [(f["floating_ip_address"], "floating") for f in call.store.find("floatingip", port_id=port["id"])]
        addresses.setdefault(call.store.need("network", port["network_id"])["name"], []).extend(
            {
                "version": 6 if ":" in address else 4,
                "addr": address,
                "OS-EXT-IPS:type": kind,
                "OS-EXT-IPS-MAC:mac_addr": port["mac_address"],
            }
            for address, kind in fixed + floating
        )
    return addresses
