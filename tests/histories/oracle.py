"""What the cloud must look like, worked out from the design and not from the engine."""

from collections import Counter, defaultdict

KINDS = {
    "OS::Neutron::Net": "network",
    "OS::Neutron::Subnet": "subnet",
    "OS::Neutron::Port": "port",
    "OS::Neutron::Router": "router",
    "OS::Neutron::FloatingIP": "floatingip",
    "OS::Neutron::SecurityGroup": "security_group",
    "OS::Nova::Server": "server",
    "OS::Nova::ServerGroup": "server_group",
    "OS::Cinder::Volume": "volume",
}


def assert_cloud_matches(design, ids, cloud):
    """Everything wanted is there and wired up, and nothing else is: so nothing was made twice or leaked."""
    wanted = Counter()
    for name, site in design.sites.items():
        for prefix in site.prefixes(name):
            wanted.update(KINDS[r["type"]] for r in site.resources(name).values() if r["type"] in KINDS)
            wanted["port"] += site.routed + (site.server == "network") + site.visited
            _assert_wired(
                name, site, {k.removeprefix(prefix): v for k, v in ids.items() if k.startswith(prefix)}, cloud
            )
        if site.wrap in ("file", "registry"):
            wanted["router"] += 1
            assert cloud.get("router", ids[f"{name}-label"])["name"] == site.cidr
        if site.visited and site.wrap != "emptied":
            assert cloud.get("port", ids[f"{name}-visitor/port"])["network_id"] == ids[f"{name}/net"]
    there = {kind: len(found) for kind, found in cloud.everything().items() if kind in KINDS.values()}
    assert there == dict(+wanted)


def _assert_wired(name, site, ids, cloud):
    subnet = cloud.get("subnet", ids[site.subnet_name])
    assert (subnet["cidr"], subnet["network_id"]) == (site.cidr, ids["net"])
    assert cloud.get("network", ids["net"])["name"] == f"{name}-net"
    assert [ip["subnet_id"] for ip in cloud.get("port", ids["port"])["fixed_ips"]] == [subnet["id"]]
    if site.routed:
        assert cloud.get("floatingip", ids["address"])["port_id"] == ids["port"]
    if site.server == "none":
        return
    server = cloud.get("server", ids[site.server_name])
    ports = cloud.find("port", device_id=server["id"])
    assert len(ports) == 1
    [port] = ports
    assert (server["status"], server["flavor"]["id"]) == ("ACTIVE", "1" if site.flavor == "m1.tiny" else "2")
    assert (port["id"] == ids["port"], port["fixed_ips"][0]["subnet_id"]) == (site.server == "port", subnet["id"])
    if site.volume:
        assert [a["server_id"] for a in cloud.get("volume", ids["volume"])["attachments"]] == [server["id"]]


class Anchors:
    """Things that must keep their ids for as long as they are sound and nothing forces a new one."""

    def __init__(self):
        self.known = defaultdict(set)  # (path, what would force a new one) -> the ids that it has had
        self.spoiled = set()

    def remember(self, design, ids):
        for key in _keys(design, ids):
            self.known[key].add(ids[key[0]])
        # What has moved to another path is no longer owed to its old one: a rename with other changes is a new thing.
        paths = {physical_id: path for path, physical_id in ids.items()}
        for (path, _), had in self.known.items():
            had -= {physical_id for physical_id in had if paths.get(physical_id, path) != path}

    def assert_kept(self, design, ids, existed):
        for key in _keys(design, ids):
            if sound := (self.known[key] & existed) - self.spoiled:
                assert ids[key[0]] in sound, f"{key[0]} was replaced though {sound} was sound"


def _keys(design, ids):
    for name, site in design.sites.items():
        for prefix in site.prefixes(name):
            yield prefix + "net", None
            yield prefix + "left", None
            yield prefix + site.subnet_name, (ids[prefix + "net"], site.cidr)
            if site.volume:
                yield prefix + "volume", None
            if site.server != "none":
                yield prefix + site.server_name, site.user_data
            if site.server != "none" and site.deployments != "none":
                yield prefix + "rollout/only", (ids[prefix + site.server_name], ids[prefix + "config"])
