"""Octavia's flavors and zones, and Neutron's segments and metering. All are for admins."""

from tests.resources.contract.case import Case, Ref, Unique, put, showing
from tests.resources.contract.cases.nova import NETWORK

LB, SERVICE = "OS::Octavia::", "load-balancer"
FLAVORS = ('{"loadbalancer_topology": "SINGLE"}', '{"loadbalancer_topology": "ACTIVE_STANDBY"}')
ZONES = ('{"compute_zone": "nova"}', "{}")
LABELS = "/metering/metering-labels/{id}"


def profile(name, noun, key, data):
    path = f"/lbaas/{noun.replace('_', '')}profiles/{{id}}"
    written = {f"{noun}_data": data[0], "provider_name": "amphora", "name": Unique("profile")}
    return Case(
        LB + name,
        written,
        update={"name": Unique("renamed")},
        replace={f"{noun}_data": data[1]},
        drift=put(SERVICE, path, {key: {"name": "by hand"}}),
        drifted=("name",),
        **showing(SERVICE, path, key, written, {"name": Unique("renamed")}),
        admin=True,
        needs=(SERVICE,),
    )


def offering(name, noun, data, update):
    path, written = f"/lbaas/{noun.replace('_', '')}s/{{id}}", {"name": Unique(noun), "enabled": True}
    update |= {"enabled": False, "description": "withdrawn"}
    shown = written | {f"{noun}_profile_id": Ref(f"{noun}_profile")}
    return Case(
        LB + name,
        written | {f"{noun}_profile": Ref(f"{noun}_profile")},
        given={f"{other}{noun}_profile": (f"{LB}{name}Profile", {f"{noun}_data": data[0]}) for other in ("", "other_")},
        update=update,
        replace={f"{noun}_profile": Ref(f"other_{noun}_profile")},
        drift=put(SERVICE, path, {noun: {"enabled": False}}),
        drifted=("enabled",),
        **showing(SERVICE, path, noun, shown, {name: update[name] for name in update.keys() & shown.keys()}),
        admin=True,
        needs=(SERVICE,),
    )


VLAN = {"network_type": "vlan", "physical_network": "physnet1", "segmentation_id": 3002, "name": "rack 1"}
RULE = {"metering_label_id": Ref("label"), "remote_ip_prefix": "10.0.3.0/24", "direction": "egress", "excluded": True}
CASES = [
    profile("FlavorProfile", "flavor", "flavorprofile", FLAVORS),
    profile("AvailabilityZoneProfile", "availability_zone", "availability_zone_profile", ZONES),
    offering("Flavor", "flavor", FLAVORS, {"name": Unique("renamed")}),
    offering("AvailabilityZone", "availability_zone", ZONES, {}),
    Case(
        "OS::Neutron::Segment",
        {"network": Ref("net"), **VLAN},
        given={"net": NETWORK["net"]},
        update={"name": "rack 2", "description": "the second row"},
        replace={"segmentation_id": 3003},
        drift=put("network", "/segments/{id}", {"segment": {"name": "by hand"}}),
        drifted=("name",),
        **showing("network", "/segments/{id}", "segment", VLAN | {"network_id": Ref("net")}, {"name": "rack 2"}),
        admin=True,
        needs=("network:segment",),
    ),
    Case(
        "OS::Neutron::MeteringLabel",
        {"name": "outward", "description": "all that leaves", "shared": True},
        replace={"shared": False},
        **showing("network", LABELS, "metering_label", {"name": "outward", "shared": True}),
        admin=True,
        needs=("network:metering",),
    ),
    Case(
        "OS::Neutron::MeteringRule",
        RULE,
        given={"label": ("OS::Neutron::MeteringLabel", {})},
        replace={"remote_ip_prefix": "10.0.0.0/16"},
        **showing("network", "/metering/metering-label-rules/{id}", "metering_label_rule", RULE),
        findable=False,
        admin=True,
        needs=("network:metering",),
    ),
]
