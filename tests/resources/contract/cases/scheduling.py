"""What an admin sets up for the schedulers: host aggregates and volumes' QoS."""

from tests.resources.contract import outside
from tests.resources.contract.case import Case, Ref, Unique, put, showing

AGGREGATE, SPECS = "OS::Nova::HostAggregate", "OS::Cinder::QoSSpecs"


def associated(cloud, thing):
    path = f"/qos-specs/{thing.values['qos_specs']}/associations"
    return [row["id"] for row in cloud.rows("block-storage", path, "qos_associations")]


CASES = [
    Case(
        AGGREGATE,
        {"name": Unique("fast"), "availability_zone": Unique("east"), "metadata": {"ssd": True}},
        update={"name": Unique("quick"), "availability_zone": Unique("west"), "metadata": {"gpus": 2}},
        replace={"availability_zone": None},
        drift=put("compute", "/os-aggregates/{id}", {"aggregate": {"availability_zone": "elsewhere"}}),
        drifted=("availability_zone",),
        **showing(
            "compute",
            "/os-aggregates/{id}",
            "aggregate",
            {"name": Unique("fast"), "metadata": {"availability_zone": Unique("east"), "ssd": "true"}},
            {"name": Unique("quick"), "metadata": {"availability_zone": Unique("west"), "gpus": "2"}},
        ),
        admin=True,
    ),
    Case(
        AGGREGATE,
        {"name": Unique("hosts"), "hosts": [Ref("host")]},
        label="hosts",
        outside={"host": outside.compute_host},
        update={"hosts": []},
        **showing("compute", "/os-aggregates/{id}", "aggregate", {"hosts": [Ref("host")]}, {"hosts": []}),
        admin=True,
    ),
    Case(
        SPECS,
        {"name": Unique("slow"), "specs": {"read_iops_sec": 100}},
        update={"specs": {"write_iops_sec": "50", "consumer": "front-end"}},
        touches=("consumer",),
        replace={"name": Unique("slower")},
        drift=put("block-storage", "/qos-specs/{id}", {"qos_specs": {"total_iops_sec": "1"}}),
        drifted=("specs",),
        **showing(
            "block-storage",
            "/qos-specs/{id}",
            "qos_specs",
            {"consumer": "back-end", "specs": {"read_iops_sec": "100"}},
            {"consumer": "front-end", "specs": {"write_iops_sec": "50"}},
        ),
        admin=True,
    ),
    Case(
        "OS::Cinder::QoSAssociation",
        {"qos_specs": Ref("specs"), "volume_types": [Ref("one")]},
        given={name: ("OS::Cinder::VolumeType", {"name": Unique(name)}) for name in ("one", "other")}
        | dict.fromkeys(("specs", "spare"), (SPECS, {"specs": {"read_iops_sec": "100"}})),
        update={"volume_types": [Ref("other")]},
        touches=("qos_associations",),
        replace={"qos_specs": Ref("spare")},
        look=associated,
        created=[Ref("one")],
        updated=[Ref("other")],
        findable=False,
        vanishes=False,
        admin=True,
    ),
]
