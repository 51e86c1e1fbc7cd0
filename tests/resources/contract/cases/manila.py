from tests.resources.contract import outside
from tests.resources.contract.case import Case, Ref, Unique, put, showing

M, FILES = "OS::Manila::", "shared-file-system"
NFS = {"share_protocol": "NFS", "size": 1}
OFFICE, HOME = {"access_type": "ip", "access_to": "10.1.0.0/24"}, {"access_type": "ip", "access_to": "10.2.0.7"}
NET = {
    "net": ("OS::Neutron::Net", {}),
    "subnet": ("OS::Neutron::Subnet", {"network": Ref("net"), "cidr": "10.20.0.0/24"}),
}
DIRECTORY = {"server": "ldap.example.org", "dns_ip": "10.0.0.2", "domain": "example.org", "user": "manila"}


def shows(path, key, created, updated=None):
    return showing(FILES, f"{path}/{{id}}", key, created, updated, "2.45") | {"needs": (FILES,)}


def rules(cloud, thing):
    rows = cloud.rows(FILES, "/share-access-rules", "access_list", {"share_id": thing.physical_id}, microversion="2.45")
    return sorted([row["access_to"], row["access_level"], row["state"]] for row in rows)


def let_anybody_in(cloud, thing):
    body = {"allow_access": {"access_type": "ip", "access_to": "0.0.0.0/0"}}
    cloud.call(FILES, "POST", f"/shares/{thing.physical_id}/action", body, microversion="2.45")


def directories(cloud, thing):
    network = cloud.call(FILES, "GET", f"/share-networks/{thing.physical_id}", microversion="2.45")["share_network"]
    rows = cloud.rows(FILES, "/security-services", "security_services", {"share_network_id": thing.physical_id})
    return [network["neutron_net_id"], network["neutron_subnet_id"], *(row["id"] for row in rows)]


CASES = [
    Case(
        M + "Share",
        NFS | {"name": Unique("files"), "metadata": {"copies": 2}},
        update={"size": 2, "name": Unique("papers"), "description": "ours", "metadata": {"use": "logs"}},
        replace={"share_protocol": "CIFS"},
        drift=put(FILES, "/shares/{id}", {"share": {"display_name": "renamed"}}),
        drifted=("name",),
        **shows(
            "/shares",
            "share",
            {"status": "available", "size": 1, "name": Unique("files"), "metadata": {"copies": "2"}},
            {"size": 2, "name": Unique("papers"), "metadata": {"use": "logs"}},
        ),
    ),
    Case(
        M + "Share",
        NFS | {"access_rules": [OFFICE]},
        label="rules",
        update={"access_rules": [OFFICE | {"access_level": "ro"}, HOME]},
        touches=("access_list",),
        drift=let_anybody_in,
        drifted=("access_rules",),
        look=rules,
        created=[["10.1.0.0/24", "rw", "active"]],
        updated=[["10.1.0.0/24", "ro", "active"], ["10.2.0.7", "rw", "active"]],
        needs=(FILES,),
    ),
    Case(
        M + "Share",
        NFS | {"share_type": Ref("type")},
        label="typed",
        given={"type": (M + "ShareType", {"name": Unique("type"), "driver_handles_share_servers": False})},
        update={"is_public": True},
        **shows("/shares", "share", {"share_type": Ref("type"), "is_public": False}, {"is_public": True}),
        admin=True,
    ),
    Case(
        M + "Share",
        NFS | {"snapshot": Ref("snapshot")},
        label="from-a-snapshot",
        given={"share": (M + "Share", NFS)},
        outside={"snapshot": outside.share_snapshot},
        **shows("/shares", "share", {"snapshot_id": Ref("snapshot"), "status": "available"}),
    ),
    Case(
        M + "Share",
        NFS | {"share_type": Ref("type"), "share_network": Ref("network")},
        label="served",
        given={
            **NET,
            "type": (M + "ShareType", {"name": Unique("served"), "driver_handles_share_servers": True}),
            "network": (M + "ShareNetwork", {"neutron_subnet": Ref("subnet")}),
        },
        **shows("/shares", "share", {"share_network_id": Ref("network")}) | {"needs": (FILES, "share servers")},
        admin=True,
    ),
    Case(
        M + "ShareType",
        {"name": Unique("type"), "driver_handles_share_servers": False, "snapshot_support": False}
        | {"is_public": False, "extra_specs": {"x:speed": "slow"}},
        update={"extra_specs": {"x:iops": 900}},
        replace={"snapshot_support": True},
        **shows(
            "/types",
            "share_type",
            {"share_type_access:is_public": False, "extra_specs/snapshot_support": "False"},
        ),
        admin=True,
    ),
    Case(
        M + "SecurityService",
        {"type": "ldap", "name": Unique("people"), "password": "first-Secret1"},
        update=DIRECTORY | {"description": "staff", "password": "second-Secret2"},
        replace={"type": "kerberos"},
        drift=put(FILES, "/security-services/{id}", {"security_service": {"password": "guessed"}}),
        drifted=("password",),
        **shows(
            "/security-services",
            "security_service",
            dict.fromkeys(DIRECTORY) | {"password": "first-Secret1"},
            DIRECTORY | {"password": "second-Secret2"},
        ),
    ),
    Case(
        M + "ShareNetwork",
        {"name": Unique("lan"), "security_services": [Ref("one")]},
        given=NET | dict.fromkeys(("one", "other"), (M + "SecurityService", {"type": "ldap"})),
        update={"neutron_network": Ref("net"), "neutron_subnet": Ref("subnet"), "description": "ours"}
        | {"security_services": [Ref("other")]},
        look=directories,
        created=[None, None, Ref("one")],
        updated=[Ref("net"), Ref("subnet"), Ref("other")],
        needs=(FILES,),
    ),
]
