from tests.resources.contract import outside
from tests.resources.contract.case import Case, Ref, Unique, fields, put, showing
from tests.resources.nova.scenery import PUBLIC_KEY, SMALL

NETWORK = {
    "net": ("OS::Neutron::Net", {}),
    "subnet": ("OS::Neutron::Subnet", {"network": Ref("net"), "cidr": "10.40.0.0/24"}),
}
ROUTED = {
    **NETWORK,
    "router": ("OS::Neutron::Router", {"external_gateway_info": {"network": "public"}}),
    "interface": ("OS::Neutron::RouterInterface", {"router": Ref("router"), "subnet": Ref("subnet")}),
}
SERVER = ("OS::Nova::Server", {**SMALL, "networks": [{"network": Ref("net")}]})
POLLING = (
    "OS::Heat::DeployedServer",
    {
        "software_config_transport": "POLL_TEMP_URL",
        "deployment_swift_data": {"container": Ref("container"), "object": "beside"},
    },
)


def server(cloud, thing):
    row = cloud.call("compute", "GET", f"/servers/{thing.physical_id}", microversion="2.26")["server"]
    addresses = [address["addr"] for listed in row["addresses"].values() for address in listed]
    tags = [tag for tag in row["tags"] if not tag.startswith("anneal:")]
    return [row["status"], row["flavor"]["id"], row["metadata"], tags, addresses]


def objects_beside(cloud, thing):
    container = thing.values["deployment_swift_data"]["container"]
    return [row["name"] for row in cloud.call("object-store", "GET", f"/{container}", params={"format": "json"})]


def relabel(cloud, thing):
    put("compute", "/servers/{id}", {"server": {"name": "renamed"}})(cloud, thing)
    put("compute", "/servers/{id}/metadata", {"metadata": {"role": "other"}})(cloud, thing)


def served(name):
    """A `look` at the server that the floating IP in the named property leads to."""

    def look(cloud, thing):
        floating_ip = thing.values[name] if name else thing.physical_id
        port = cloud.call("network", "GET", f"/floatingips/{floating_ip}")["floatingip"]["port_id"]
        return [port and cloud.call("network", "GET", f"/ports/{port}")["port"]["device_id"]]

    return look


CASES = [
    Case(
        "OS::Nova::Server",
        {
            **SMALL,
            "name": Unique("web"),
            "metadata": {"role": "web", "ports": [80]},
            "networks": [{"network": Ref("net"), "fixed_ip": "10.40.0.10"}],
        },
        given=NETWORK,
        update={
            "flavor": "m1.small",
            "metadata": {},
            "tags": ["blue"],
            "networks": [{"subnet": Ref("subnet"), "fixed_ip": "10.40.0.11"}],
        },
        replace={"user_data": "#!/bin/true"},
        drift=relabel,
        drifted=("name", "metadata"),
        touches=("ports", "addresses", "OS-SRV-USG:launched_at"),
        look=server,
        created=["ACTIVE", "1", {"role": "web", "ports": "[80]"}, [], ["10.40.0.10"]],
        updated=["ACTIVE", "2", {}, ["blue"], ["10.40.0.11"]],
    ),
    Case(
        "OS::Nova::Server",
        {**SERVER[1], "user_data_format": "SOFTWARE_CONFIG", "software_config_transport": "POLL_TEMP_URL"}
        | {"deployment_swift_data": {"container": Ref("container"), "object": "first"}},
        label="swift",
        given={**NETWORK, "container": ("OS::Swift::Container", {}), "other": POLLING},
        update={"deployment_swift_data": {"container": Ref("container"), "object": "second"}},
        replace={"user_data": "#!/bin/true"},
        look=objects_beside,
        created=["beside", "first"],
        updated=["beside", "second"],
        needs=("object-store",),
    ),
    Case(
        "OS::Nova::KeyPair",
        {"name": Unique("key"), "public_key": PUBLIC_KEY},
        label="imported",
        replace={"type": "ssh"},
        look=fields("compute", "/os-keypairs/{id}", "keypair", "public_key"),
        created=[PUBLIC_KEY],
    ),
    Case("OS::Nova::KeyPair", {"name": Unique("key"), "save_private_key": True}, label="generated"),
    Case(
        "OS::Nova::ServerGroup",
        {"name": Unique("group"), "rules": {"max_server_per_host": 2}},
        replace={"rules": {}},
        look=fields("compute", "/os-server-groups/{id}", "server_group", "policies"),
        created=[["anti-affinity"]],
    ),
    Case(
        "OS::Nova::Flavor",
        {"name": Unique("flavor"), "ram": 64, "vcpus": 1, "is_public": False, "extra_specs": {"x:cores": 2}},
        admin=True,
        update={"extra_specs": {"x:colour": "red"}},
        replace={"ram": 128},
        drift=lambda cloud, thing: cloud.call(
            "compute", "DELETE", f"/flavors/{thing.physical_id}/os-extra_specs/x:cores"
        ),
        drifted=("extra_specs",),
        look=fields("compute", "/flavors/{id}/os-extra_specs", "", "extra_specs"),
        created=[{"x:cores": "2"}],
        updated=[{"x:colour": "red"}],
    ),
    Case("OS::Nova::FloatingIP", {}, replace={"pool": "public"}),
    Case(
        "OS::Nova::FloatingIPAssociation",
        {"server_id": Ref("one"), "floating_ip": Ref("address")},
        given={**ROUTED, "one": SERVER, "other": SERVER, "address": ("OS::Nova::FloatingIP", {})},
        update={"server_id": Ref("other")},
        drift=put("network", "/floatingips/{floating_ip}", {"floatingip": {"port_id": None}}),
        drifted=("server_id",),
        touches=("port_id", "fixed_ip_address", "port_details"),
        look=served("floating_ip"),
        created=[Ref("one")],
        updated=[Ref("other")],
        vanishes=False,
    ),
    Case(
        "OS::Nova::Flavor",
        {"flavorid": Unique("id"), "ram": 64, "vcpus": 1, "disk": 2, "swap": 16, "ephemeral": 3, "rxtx_factor": 1.5}
        | {"is_public": False, "tenants": ["demo"]},
        label="options",
        update={"tenants": ["admin", "demo"]},
        touches=("flavor_access",),
        **showing(
            "compute",
            "/flavors/{id}",
            "flavor",
            {"id": Unique("id"), "disk": 2, "swap": 16, "OS-FLV-EXT-DATA:ephemeral": 3, "rxtx_factor": 1.5},
        ),
        admin=True,
    ),
    Case(
        "OS::Nova::KeyPair",
        {"name": Unique("key"), "public_key": PUBLIC_KEY, "user": Ref("user")},
        label="of-a-user",
        outside={"user": outside.own_user},
        **showing("compute", "/os-keypairs/{id}", "keypair", {"user_id": Ref("user")}),
        admin=True,
    ),
    Case(
        "OS::Nova::ServerGroup",
        {"policies": ["soft-affinity"]},
        label="soft",
        replace={"policies": ["affinity"]},
        **showing(
            "compute", "/os-server-groups/{id}", "server_group", {"policy": "soft-affinity"}, microversion="2.64"
        ),
    ),
]
