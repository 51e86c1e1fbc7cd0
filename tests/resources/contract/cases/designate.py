from tests.resources.contract.case import Case, Ref, Unique, fields, put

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
        {"name": Unique("copy", ".example.org."), "type": "SECONDARY", "masters": ["192.0.2.1:53"]},
        label="secondary",
        update={"masters": ["192.0.2.2:5353"]},
        look=fields("dns", ZONE, "", "masters"),
        created=[["192.0.2.1"]],
        updated=[["192.0.2.2:5353"]],
        needs=("dns",),
    ),
    Case(
        "OS::Designate::RecordSet",
        {"zone": Ref("zone"), "name": "www", "type": "A", "records": ["192.0.2.1"]},
        given={"zone": ("OS::Designate::Zone", PRIMARY)},
        update={"records": ["192.0.2.2"], "ttl": 30},
        replace={"name": "*.apps"},
        drift=put("dns", RECORDS, {"records": ["192.0.2.9"]}),
        drifted=("records",),
        look=fields("dns", RECORDS, "", "name", "records", "ttl"),
        created=[Unique("www.shop", ".example.org."), ["192.0.2.1"], None],
        updated=[Unique("www.shop", ".example.org."), ["192.0.2.2"], 30],
        needs=("dns",),
    ),
]
