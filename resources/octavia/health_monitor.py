from collections.abc import Iterable
from typing import Any

from resources.contract import Blocker, Claim, Context, Failure
from resources.neutron.properties import known
from resources.octavia import base
from resources.schema import Attribute, Flaw, Formatted, Integer, Reference, Text
from resources.values import Values

METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "TRACE", "OPTIONS", "CONNECT", "PATCH")
WEB, OTHERS = ("HTTP", "HTTPS"), ("PING", "TCP", "TLS-HELLO", "UDP-CONNECT")
FOR_THE_WEB = {
    "http_method": Formatted(doc="The method of an HTTP check; by default GET.", allowed=METHODS, updatable=True),
    "url_path": Formatted(doc="The path that it asks for; by default /.", updatable=True),
    "expected_codes": Formatted(doc="The statuses that pass: 200 (the default), 200,202 or 200-204.", updatable=True),
}


def _count(doc: str, **options: Any) -> Integer:
    return Integer(doc=doc, minimum=1, maximum=10, updatable=True, **options)


class HealthMonitor(base.OctaviaObject):
    """Checks a pool's members, so that those that fail get no traffic."""

    type_name = "OS::Octavia::HealthMonitor"
    kind = singular = "healthmonitor"
    path, plural = "/lbaas/healthmonitors", "healthmonitors"
    described = False
    properties = {
        "pool": Reference("pool", doc="The pool to check.", required=True),
        "type": Text(doc="The kind of check.", required=True, allowed=(*WEB, *OTHERS)),
        "delay": Integer(doc="Seconds between checks.", required=True, minimum=0, updatable=True),
        "timeout": Integer(doc="Seconds to wait for an answer.", required=True, minimum=0, updatable=True),
        "max_retries": _count("How many checks a member must pass to come into service.", required=True),
        "max_retries_down": _count("How many it must fail to be taken out; by default 3."),
        **FOR_THE_WEB,
        "admin_state_up": base.ADMIN_STATE_UP,
        "tenant_id": base.PROJECT,
    }
    attributes = {"pools": Attribute("Its pool, as a list of one map with an id.", heat_type="list")}
    renamed = {"pool": "pool_id", "tenant_id": "project_id"}
    part_of = "pool"
    goes_with = acts_on = ("pool",)
    interrupting = {}  # without it, every member gets traffic

    def check(self, written: Values) -> Iterable[Flaw]:
        misplaced = [name for name in FOR_THE_WEB if known(written.get(name)) and written.get("type") in OTHERS]
        return [Flaw((name,), "goes only with the types HTTP and HTTPS") for name in misplaced]

    def claims(self, values: Values) -> Iterable[Claim]:
        if known(values.get("pool")):
            yield Claim("health monitor of pool", values["pool"], "pool", enforced=False)

    def twin(self, ctx: Context, values: Values) -> Values | None:
        return self.unmarked_twin(ctx, self.listed(ctx, values, pool_id=values["pool"]), values)

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        rivals = self.listed(ctx, values, pool_id=values["pool"]) if base.is_duplicate(error) else []
        return base.parts(self.kind, rivals, "already checks the pool")
