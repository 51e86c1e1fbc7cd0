from tests.resources.contract.case import Case, Ref, fields, put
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
]
