from tests.resources.contract.case import Case, Ref, Unique, showing

K = "OS::Keystone::"
DOMAIN, PROJECT, USER, GROUP, ROLE = (
    {kind: (K + kind.title(), {"name": Unique(kind)})} for kind in ("domain", "project", "user", "group", "role")
)
REGION = {"region": (K + "Region", {"id": Unique("region")})}
SERVICE = {"service": (K + "Service", {"name": Unique("service"), "type": Unique("type")})}
ON_PROJECT, ON_DOMAIN = {"role": Ref("role"), "project": Ref("project")}, {"role": Ref("role"), "domain": Ref("domain")}


def shows(kind, created, updated=None):
    return showing("identity", f"/{kind}s/{{id}}", kind, created, updated)


def patch(kind, **fields):
    return lambda cloud, thing: cloud.call("identity", "PATCH", f"/{kind}s/{thing.physical_id}", {kind: fields})


def grants(holder):
    """A `look` at the roles of a user or a group: the thing itself, or the one that it names."""

    def look(cloud, thing):
        query = {f"{holder}.id": thing.values.get(holder, thing.physical_id)}
        rows = cloud.rows("identity", "/role_assignments", "role_assignments", query)
        return [{"role": row["role"]["id"], **{on: it["id"] for on, it in row["scope"].items()}} for row in rows]

    return look


def revoke(holder):
    def drift(cloud, thing):
        owner = thing.values.get(holder, thing.physical_id)
        for grant in thing.values["roles"]:
            on = "project" if "project" in grant else "domain"
            cloud.call("identity", "DELETE", f"/{on}s/{grant[on]}/{holder}s/{owner}/roles/{grant['role']}")

    return drift


def granting(type_name, holder, create, given=None, **more):
    return Case(
        K + type_name,
        create | {"roles": [ON_PROJECT]},
        given=DOMAIN | PROJECT | ROLE | (given or {}),
        update={"roles": [ON_DOMAIN]},
        touches=("role_assignments",),
        drift=revoke(holder),
        drifted=("roles",),
        look=grants(holder),
        created=[ON_PROJECT],
        updated=[ON_DOMAIN],
        admin=True,
        **more,
    )


def assignment(holder, given):
    other = {"other": (K + holder.title(), {})}
    more = {"replace": {holder: Ref("other")}, "findable": False, "vanishes": False}
    return granting(f"{holder.title()}RoleAssignment", holder, {holder: Ref(holder)}, given | other, **more)


CASES = [
    Case(
        K + "Domain",
        {"name": Unique("company")},
        update={"name": Unique("firm"), "description": "sold", "enabled": False},
        drift=patch("domain", enabled=False),
        drifted=("enabled",),
        **shows("domain", {"name": Unique("company"), "enabled": True}, {"name": Unique("firm"), "enabled": False}),
        admin=True,
    ),
    Case(
        K + "Project",
        {"name": Unique("team"), "description": "ours", "tags": ["a", "b"]},
        given=DOMAIN,
        update={"name": Unique("crew"), "description": "theirs", "enabled": False, "tags": ["c"]},
        replace={"domain": Ref("domain")},
        drift=patch("project", enabled=False, tags=[]),
        drifted=("enabled", "tags"),
        **shows("project", {"name": Unique("team"), "enabled": True}, {"name": Unique("crew"), "enabled": False}),
        admin=True,
    ),
    Case(
        K + "Project",
        {"name": Unique("branch"), "parent": Ref("project")},
        label="child",
        given=PROJECT,
        replace={"parent": None},
        **shows("project", {"parent_id": Ref("project"), "domain_id": "default"}),
        admin=True,
    ),
    Case(
        K + "User",
        {"name": Unique("ann"), "password": "first-Secret1", "email": "ann@example.org", "groups": [Ref("group")]},
        given=DOMAIN | PROJECT | GROUP,
        update={"password": "second-Secret2", "email": None, "description": "left", "enabled": False, "groups": None}
        | {"default_project": Ref("project")},
        replace={"domain": Ref("domain")},
        drift=patch("user", email="bob@example.org"),
        drifted=("email",),
        look=lambda cloud, thing: (
            [
                cloud.call("identity", "GET", f"/users/{thing.physical_id}")["user"].get(name)
                for name in ("email", "enabled", "default_project_id")
            ]
            + [row["id"] for row in cloud.rows("identity", f"/users/{thing.physical_id}/groups", "groups")]
        ),
        created=["ann@example.org", True, None, Ref("group")],
        updated=[None, False, Ref("project")],
        admin=True,
    ),
    granting("User", "user", {}, label="roles"),
    Case(
        K + "Group",
        {"name": Unique("staff")},
        given=DOMAIN,
        update={"name": Unique("hands"), "description": "all of us"},
        replace={"domain": Ref("domain")},
        **shows("group", {"name": Unique("staff"), "domain_id": "default"}, {"name": Unique("hands")}),
        admin=True,
    ),
    granting("Group", "group", {}, label="roles"),
    assignment("user", USER),
    assignment("group", GROUP),
    Case(
        K + "Role",
        {"name": Unique("auditor")},
        given=DOMAIN,
        update={"name": Unique("inspector")},
        replace={"domain": Ref("domain")},
        **shows("role", {"name": Unique("auditor"), "domain_id": None}, {"name": Unique("inspector")}),
        admin=True,
    ),
    Case(
        K + "Region",
        {"id": Unique("east")},
        given=REGION,
        update={"parent_region": Ref("region"), "description": "by the sea", "enabled": False},
        replace={"id": Unique("west")},
        **shows(
            "region",
            {"id": Unique("east"), "parent_region_id": None, "enabled": True},
            {"parent_region_id": Ref("region"), "enabled": False},
        ),
        admin=True,
    ),
    Case(
        K + "Service",
        {"name": Unique("shop"), "type": Unique("selling")},
        update={"type": Unique("lending"), "description": "a library", "enabled": False},
        drift=patch("service", name="other"),
        drifted=("name",),
        **shows("service", {"type": Unique("selling"), "enabled": True}, {"type": Unique("lending"), "enabled": False}),
        admin=True,
    ),
    Case(
        K + "Endpoint",
        {"service": Ref("service"), "interface": "admin", "url": "https://shop.invalid/v1", "region": Ref("region")},
        given=REGION | SERVICE,
        update={
            "name": "door",
            "interface": "internal",
            "url": "https://shop.invalid/v2",
            "enabled": False,
            "region": None,
        },
        touches=("region",),
        **shows(
            "endpoint",
            {"url": "https://shop.invalid/v1", "region_id": Ref("region"), "interface": "admin", "enabled": True},
            {"url": "https://shop.invalid/v2", "region_id": None, "interface": "internal", "enabled": False},
        ),
        admin=True,
    ),
]
