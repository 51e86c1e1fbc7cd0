from tests.resources.contract import outside
from tests.resources.contract.case import Case, Ref, Unique, fields, put, showing

ZONE, RECORDS = "/zones/{id}", "/zones/{zone}/recordsets/{id}"
PRIMARY = {"name": Unique("shop", ".example.org."), "email": "dns@example.org"}

CASES = [
    Case(
        "OS::Designate::Zone",
        PRIMARY | {"description": "d" * 160},
        update={"email": "new@example.org", "ttl": 60, "description": "the shop"},
        replace={"name": Unique("other", ".example.org.")},
        drift=lambda cloud, thing: cloud.call(
            "dns", "PATCH", f"/zones/{thing.physical_id}", {"email": "x@example.org"}
        ),
        drifted=("email",),
        look=fields("dns", ZONE, "", "email", "ttl", "description"),
        created=["dns@example.org", 3600, "d" * 160],
        updated=["new@example.org", 60, "the shop"],
        needs=("dns",),
    ),
    Case(
        "OS::Designate::Zone",
        {"name": Unique("copy", ".example.org."), "type": "SECONDARY", "primaries": [Ref("one")]},
        label="secondary",
        outside={"one": outside.name_server, "other": outside.name_server},
        update={"primaries": [Ref("other")]},
        touches=("masters",),
        look=fields("dns", ZONE, "", "masters"),
        created=[[Ref("one")]],
        updated=[[Ref("other")]],
        needs=("dns",),
    ),
    Case(
        "OS::Designate::RecordSet",
        {"zone": Ref("zone"), "name": "www", "type": "A", "records": ["192.0.2.1"]},
        given={"zone": ("OS::Designate::Zone", PRIMARY)},
        update={"records": ["192.0.2.2"], "ttl": 30, "description": "the site"},
        replace={"name": "*.apps"},
        drift=put("dns", RECORDS, {"records": ["192.0.2.9"]}),
        drifted=("records",),
        look=fields("dns", RECORDS, "", "name", "records", "ttl"),
        created=[Unique("www.shop", ".example.org."), ["192.0.2.1"], None],
        updated=[Unique("www.shop", ".example.org."), ["192.0.2.2"], 30],
        needs=("dns",),
    ),
    Case(
        "OS::Designate::Zone",
        PRIMARY | {"attributes": {"tier": "gold"}, "ttl": 120},
        label="hinted",
        update={"description": "the shop"},
        **showing("dns", ZONE, "", {"attributes": {"tier": "gold"}, "ttl": 120}),
        needs=("dns",),
    ),
]
