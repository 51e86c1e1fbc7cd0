from dataclasses import replace

from tests.resources.contract import outside
from tests.resources.contract.case import Case, Ref, fields, put, showing
from tests.resources.contract.cases.neutron import LAN

LB, SERVICE = "OS::Octavia::", "load-balancer"
NEEDS = (SERVICE,)
BALANCER = {**LAN, "balancer": (LB + "LoadBalancer", {"vip_subnet": Ref("subnet")})}
WEB = {"loadbalancer": Ref("balancer"), "protocol": "HTTP", "protocol_port": 80}
LISTENER = {**BALANCER, "listener": (LB + "Listener", WEB)}
ROUND_ROBIN = {"protocol": "HTTP", "lb_algorithm": "ROUND_ROBIN"}
SPARE = {"spare": (LB + "Pool", {"loadbalancer": Ref("balancer"), **ROUND_ROBIN})}
REJECT = {"listener": Ref("listener"), "action": "REJECT"}
POLICIES = {**LISTENER, "policy": (LB + "L7Policy", REJECT), "other_policy": (LB + "L7Policy", REJECT)}


def watched(path, key, names, **drift):
    """A case's `look`, `drift` and `drifted`."""
    path = f"/lbaas/{path}/{{id}}"
    look = fields(SERVICE, path, key, *names.split())
    return {"look": look, "drift": put(SERVICE, path, {key: drift}), "drifted": tuple(drift), "needs": NEEDS}


def options(name, path, key, base, create, update, **rest):
    """A case whose properties, but for those in `base`, Octavia shows under the same names."""
    shown = showing(SERVICE, f"/lbaas/{path}/{{id}}", key, create, update)
    return Case(LB + name, base | create, label="options", update=update, **shown, needs=NEEDS, **rest)


NAMED = {"name": "front", "admin_state_up": True}
RENAMED = {"name": "back", "admin_state_up": False}
DESCRIBED = {"description": "the shop"}
OURS = {"project": outside.own_project}
OWNER = {"tenant_id": Ref("project")}
CASES = [
    Case(
        LB + "LoadBalancer",
        {"vip_subnet": Ref("subnet"), "vip_address": "10.20.0.40", "name": "front", "description": "d" * 255},
        given=LAN,
        update={"name": "back", "admin_state_up": False},
        replace={"provider": "amphora"},
        **watched("loadbalancers", "loadbalancer", "name vip_address admin_state_up", name="tampered"),
        created=["front", "10.20.0.40", True],
        updated=["back", "10.20.0.40", False],
    ),
    Case(
        LB + "Listener",
        WEB,
        given=BALANCER | SPARE,
        update={"default_pool": Ref("spare"), "connection_limit": 9, "allowed_cidrs": ["10.1.0.0/16"]},
        replace={"protocol": "TCP"},
        **watched("listeners", "listener", "default_pool_id connection_limit allowed_cidrs", connection_limit=3),
        created=[None, -1, None],
        updated=[Ref("spare"), 9, ["10.1.0.0/16"]],
    ),
    Case(
        LB + "Pool",
        {"listener": Ref("listener"), **ROUND_ROBIN},
        given=LISTENER,
        update={"lb_algorithm": "SOURCE_IP", "session_persistence": {"type": "APP_COOKIE", "cookie_name": "id"}},
        replace={"protocol": "PROXY"},
        **watched("pools", "pool", "lb_algorithm listeners", lb_algorithm="LEAST_CONNECTIONS"),
        created=["ROUND_ROBIN", [{"id": Ref("listener")}]],
        updated=["SOURCE_IP", [{"id": Ref("listener")}]],
    ),
    Case(
        LB + "PoolMember",
        {"pool": Ref("spare"), "address": "10.20.0.7", "protocol_port": 8080, "tags": ["web"]},
        given=BALANCER | SPARE,
        update={"weight": 5, "monitor_port": 81, "tags": ["web", "blue"]},
        replace={"subnet": Ref("subnet")},
        **watched("pools/{pool}/members", "member", "address weight monitor_port", weight=0),
        created=["10.20.0.7", 1, None],
        updated=["10.20.0.7", 5, 81],
    ),
    Case(
        LB + "HealthMonitor",
        {"pool": Ref("spare"), "type": "HTTP", "delay": 5, "timeout": 3, "max_retries": 2},
        given=BALANCER | SPARE,
        update={"delay": 9, "url_path": "/up", "expected_codes": 204, "max_retries_down": 5},
        replace={"type": "TCP"},
        **watched("healthmonitors", "healthmonitor", "delay url_path expected_codes max_retries_down", delay=60),
        created=[5, "/", "200", 3],
        updated=[9, "/up", "204", 5],
    ),
    Case(
        LB + "L7Policy",
        REJECT,
        given={**POLICIES, **SPARE, "other": (LB + "Listener", WEB | {"protocol_port": 81})},
        update={"action": "REDIRECT_TO_POOL", "redirect_pool": Ref("spare"), "position": 1},
        replace={"listener": Ref("other")},
        **watched("l7policies", "l7policy", "action redirect_pool_id position", admin_state_up=False),
        created=["REJECT", None, 3],
        updated=["REDIRECT_TO_POOL", Ref("spare"), 1],
    ),
    Case(
        LB + "L7Rule",
        {"l7policy": Ref("policy"), "type": "PATH", "compare_type": "STARTS_WITH", "value": "/admin"},
        given=POLICIES,
        update={"type": "HEADER", "key": "X-Role", "value": "admin", "invert": True},
        replace={"l7policy": Ref("other_policy")},
        **watched("l7policies/{l7policy}/rules", "rule", "type key value invert", value="/other"),
        created=["PATH", None, "/admin", False],
        updated=["HEADER", "X-Role", "admin", True],
    ),
    Case(
        LB + "LoadBalancer",
        {"vip_subnet": Ref("subnet"), "flavor": Ref("flavor"), "availability_zone": Ref("zone"), **OWNER},
        label="options",
        given=LAN,
        outside={"project": outside.other_project, "flavor": outside.balancer_flavor, "zone": outside.balancer_zone},
        **showing(
            SERVICE,
            "/lbaas/loadbalancers/{id}",
            "loadbalancer",
            {"flavor_id": Ref("flavor"), "availability_zone": Ref("zone"), "project_id": Ref("project")},
        ),
        admin=True,
        needs=NEEDS,
    ),
    options(
        "Listener",
        "listeners",
        "listener",
        WEB | {"protocol": "TERMINATED_HTTPS"} | OWNER | DESCRIBED,
        NAMED | {"default_tls_container_ref": Ref("one"), "sni_container_refs": [Ref("other")]},
        RENAMED | {"default_tls_container_ref": Ref("other"), "sni_container_refs": []},
        given=BALANCER,
        outside=OURS | {"one": outside.certificate, "other": outside.certificate},
    ),
    options(
        "Pool",
        "pools",
        "pool",
        {"loadbalancer": Ref("balancer"), **ROUND_ROBIN, "session_persistence": {"type": "HTTP_COOKIE"}} | DESCRIBED,
        NAMED | {"tls_enabled": False},
        RENAMED | {"tls_enabled": True},
        given=BALANCER,
    ),
    options(
        "PoolMember",
        "pools/{pool}/members",
        "member",
        {"pool": Ref("spare"), "address": "10.20.0.7", "protocol_port": 8080},
        {"monitor_address": "10.20.0.8", "weight": 5, "admin_state_up": True},
        {"monitor_address": None, "admin_state_up": False},
        given=BALANCER | SPARE,
    ),
    options(
        "HealthMonitor",
        "healthmonitors",
        "healthmonitor",
        {"pool": Ref("spare"), "type": "HTTP", "delay": 5, "timeout": 3, "max_retries": 2} | OWNER,
        {"http_method": "HEAD", "url_path": "/up", "expected_codes": "204", "admin_state_up": True},
        {"http_method": "GET", "admin_state_up": False},
        given=BALANCER | SPARE,
        outside=OURS,
    ),
    options(
        "L7Policy",
        "l7policies",
        "l7policy",
        {"listener": Ref("listener"), "action": "REDIRECT_TO_URL"} | DESCRIBED,
        NAMED | {"redirect_url": "https://example.org/old"},
        RENAMED | {"redirect_url": "https://example.org/new"},
        given=LISTENER,
    ),
    options(
        "L7Rule",
        "l7policies/{l7policy}/rules",
        "rule",
        {"l7policy": Ref("policy"), "type": "HEADER", "compare_type": "EQUAL_TO"},
        {"key": "X-Role", "value": "admin", "invert": True, "admin_state_up": True},
        {"admin_state_up": False},
        given={**LISTENER, "policy": POLICIES["policy"]},
    ),
]
CASES = [replace(case, slow=tuple(BALANCER)) if "balancer" in case.given else case for case in CASES]
