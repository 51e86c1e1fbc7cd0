"""Reads things that exist in a cloud as the resources of a template, each with its `import_id`."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from resources import marks
from resources.cloud.lookup import KINDS, tenant_of
from resources.contract import Cloud, CloudError, NotFound, ResourceType, Unreachable
from resources.neutron.security import rules
from resources.nova import addresses
from resources.nova.servers import boot
from resources.registry import all_types
from resources.schema import Flaw, Reference
from resources.values import Values, map_leaves

# The types that can be written, by kind, in the order in which an id is tried.
TYPES = {
    "server": "OS::Nova::Server",
    "volume": "OS::Cinder::Volume",
    "network": "OS::Neutron::Net",
    "subnet": "OS::Neutron::Subnet",
    "port": "OS::Neutron::Port",
    "router": "OS::Neutron::Router",
    "security_group": "OS::Neutron::SecurityGroup",
    "floatingip": "OS::Neutron::FloatingIP",
    "server_group": "OS::Nova::ServerGroup",
    "keypair": "OS::Nova::KeyPair",
}
_EMPTY: tuple[Any, ...] = (None, "", [], {})
# What the cloud chose, what another resource sets, and what only an admin may ask for.
_UNWRITTEN = frozenset(
    {"tenant_id", "device_id", "device_owner", "mac_address", "floating_ip_address", "fixed_ip_address", "subnetpool"}
    | {"floating_subnet", "distributed", "ha", "availability_zone", "multiattach", "snapshot_id", "source_volid"}
    | {"user", "config_drive", "backup_id"}
)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Existing(NamedTuple):
    kind: str
    id: str
    row: Values

    @property
    def resource_type(self) -> ResourceType:
        found = all_types()[TYPES[self.kind]]
        assert isinstance(found, ResourceType)
        return found


def identify(cloud: Cloud, given: str) -> Existing | None:
    """Return the project's own thing that has this id, if one of `TYPES` has. A key pair's id is its name."""
    thing_id = given.lower() if _UUID.fullmatch(given.lower()) else given
    for kind in TYPES if _UUID.fullmatch(thing_id) else ["keypair"]:
        where = KINDS[kind]
        if not cloud.supports(where.service) or (kind == "keypair" and not cloud.lookup(kind, thing_id)):
            continue
        try:
            url = f"{where.path}/{quote(thing_id, safe='')}"
            answer = cloud.call(where.service, "GET", url, microversion="2.26" if where.service == "compute" else None)
        except CloudError as error:
            if isinstance(error, NotFound) or (error.status in (403, 404) and not isinstance(error, Unreachable)):
                continue
            raise
        if isinstance(answer, dict) and where.singular in answer:
            row = answer[where.singular]
            return Existing(kind, thing_id, row) if tenant_of(row) in ("", cloud.tenant) else None
    return None


def resources_for(cloud: Cloud, things: list[Existing]) -> dict[str, Values]:
    """Return a resource for each thing, by name, and for each router interface and attachment between two of them."""
    names: dict[str, str] = {}
    for thing in things:
        names[thing.id] = _free_name(thing.row.get("name") or thing.kind, names.values())
    referable = {thing.id: names[thing.id] for thing in things if _UUID.fullmatch(thing.id)}
    resources = {}
    for thing in things:
        others = {thing_id: name for thing_id, name in referable.items() if thing_id != thing.id}
        properties = {
            # Things may name each other in their rules or metadata, which get_resource would make a cycle.
            name: value if name in ("rules", "metadata") else _referring(value, others)
            for name, value in _properties(cloud, thing, names)
        }
        if key := names.get(properties.get("key_name", "")):
            properties["key_name"] = {"get_resource": key}
        resources[names[thing.id]] = _resource(TYPES[thing.kind], thing.id, properties)
    for hint, type_name, link_id, ends in _links(cloud, things, names):
        resources[_free_name(hint, resources)] = _resource(type_name, link_id, _referring(ends, referable))
    return resources


def _resource(type_name: str, thing_id: str, properties: Values) -> Values:
    return {"type": type_name, "import_id": thing_id} | ({"properties": properties} if properties else {})


def _referring(value: Any, names: Mapping[str, str]) -> Any:
    return map_leaves(value, lambda leaf: {"get_resource": names[leaf]} if leaf in names else leaf)


def _free_name(wanted: str, taken: Any) -> str:
    base = re.sub(r"[^a-z0-9]+", "_", wanted.lower()).strip("_")[:60] or "thing"
    base = base if base[0].isalpha() else f"the_{base}"
    return next(name for n in range(1, len(taken) + 2) if (name := base if n == 1 else f"{base}_{n}") not in taken)


def _properties(cloud: Cloud, thing: Existing, among: Mapping[str, str]) -> Iterator[tuple[str, Any]]:
    """Yield each property that the cloud shows and that is not as by default."""
    kind = thing.resource_type
    row = {**thing.row, "description": marks.unmarked(thing.row.get("description"))}
    reshaped = _RESHAPED.get(thing.kind, lambda *_: {})(cloud, row, among)
    for name, declared in kind.properties.items():
        fields = (getattr(kind, "renamed", {}).get(name, name), *declared.former_names)
        value = next((row[field] for field in fields if field in row and name not in _UNWRITTEN), None)
        value = reshaped.get(name, None if value in _EMPTY else value)
        flaws: list[Flaw] = []
        if value is None or (value := declared.clean(value, (name,), flaws)) in (None, declared.default) or flaws:
            continue
        named = isinstance(declared, Reference) and value not in among
        yield name, _name_or_id(cloud, declared.kind, value) if named and isinstance(declared, Reference) else value


def _name_or_id(cloud: Cloud, kind: str, thing_id: str) -> str:
    """Return the thing's name if that means only this thing."""
    name = next((match.name for match in cloud.lookup(kind, thing_id) if match.id == thing_id), "")
    return name if name and [match.id for match in cloud.lookup(kind, name)] == [thing_id] else thing_id


def _server(cloud: Cloud, row: Values, among: Mapping[str, str]) -> Values:
    ports = addresses.in_novas_order(row, _ports_of(cloud, row["id"]))
    roots = [] if row["image"] else [each for each in _attachments(cloud, row["id"]) if _is_root(each)]
    doomed = {each["id"] for each in row["os-extended-volumes:volumes_attached"] if each.get("delete_on_termination")}
    disks = [{"volume_id": root["volumeId"], "delete_on_termination": root["volumeId"] in doomed} for root in roots]
    return {
        "flavor": row["flavor"]["id"],
        "image": row["image"]["id"] if row["image"] else None,
        "block_device_mapping_v2": disks or None,
        "networks": [_interface(port, among) for port in ports] or [{"allocate_network": "none"}],
        "security_groups": None,  # they are its ports'
        "tags": boot.unmarked(row.get("tags", ())) or None,
    }


def _interface(port: Values, among: Mapping[str, str]) -> Values:
    """Nova gives the ports that it makes no name. Any other was made beforehand, and outlives the server."""
    if port["id"] in among or port["name"]:
        return {"port": port["id"]}
    address = {"fixed_ip": port["fixed_ips"][0]["ip_address"]} if port["fixed_ips"] else {}
    return {"network": port["network_id"], **address}


def _volume(_: Cloud, row: Values, __: Mapping[str, str]) -> Values:
    added = ("anneal:token", "readonly", "attached_mode", "src_backup_id")
    return {"metadata": {key: value for key, value in row["metadata"].items() if key not in added}}


def _router(_: Cloud, row: Values, __: Mapping[str, str]) -> Values:
    gateway = row.get("external_gateway_info") or {}
    no_snat = {"enable_snat": False} if gateway.get("enable_snat") is False else {}
    return {"external_gateway_info": {"network": gateway["network_id"], **no_snat} if gateway else None}


def _security_group(_: Cloud, row: Values, __: Mapping[str, str]) -> Values:
    listed = []
    for rule in sorted(row["security_group_rules"], key=rules.meaning):
        fields = {name: rule[name] for name in rules.FIELDS if rule.get(name) not in _EMPTY}
        if remote := rule.get("remote_group_id"):
            fields |= {"remote_mode": "remote_group_id"} | ({} if remote == row["id"] else {"remote_group_id": remote})
        # One with a token is a stack's, and a template cannot name an address group: without it, all would pass.
        if not (marks.token_in(rule.get("description")) or rule.get("remote_address_group_id")):
            listed.append(fields)
    return {"rules": listed}


_RESHAPED: dict[str, Callable[[Cloud, Values, Mapping[str, str]], Values]] = {
    "server": _server,
    "volume": _volume,
    "router": _router,
    "security_group": _security_group,
    "subnet": lambda _, row, __: {"gateway_ip": row["gateway_ip"] or ""},
    "keypair": lambda _, row, __: {"public_key": row["public_key"].strip(), "type": None},
}


def _links(cloud: Cloud, things: list[Existing], names: Mapping[str, str]) -> Iterator[tuple[str, str, str, Values]]:
    """Yield a name, the type, the id and the properties of each link between two of the things."""
    for thing in things:
        if thing.kind == "router":
            ports = [port for port in _ports_of(cloud, thing.id) if "interface" in port["device_owner"]]
            for subnet in (ip["subnet_id"] for port in ports for ip in port["fixed_ips"] if ip["subnet_id"] in names):
                link_id, ends = f"{thing.id}:subnet_id={subnet}", {"router": thing.id, "subnet": subnet}
                yield f"{names[subnet]}_interface", "OS::Neutron::RouterInterface", link_id, ends
        for each in _attachments(cloud, thing.id) if thing.kind == "server" else ():
            if (volume := each["volumeId"]) in names and (thing.row["image"] or not _is_root(each)):
                ends = {"instance_uuid": thing.id, "volume_id": volume}
                yield f"{names[volume]}_attachment", "OS::Cinder::VolumeAttachment", volume, ends


def _ports_of(cloud: Cloud, device_id: str) -> list[dict[str, Any]]:
    return cloud.rows("network", "/ports", "ports", {"device_id": device_id})


def _attachments(cloud: Cloud, server_id: str) -> list[dict[str, Any]]:
    return cloud.rows("compute", f"/servers/{server_id}/os-volume_attachments", "volumeAttachments")


def _is_root(attachment: Values) -> bool:
    return bool(re.fullmatch(r"/dev/(v|s|xv|h)da", attachment.get("device") or ""))
