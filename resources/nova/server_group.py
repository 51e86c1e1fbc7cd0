"""OS::Nova::ServerGroup."""

from collections.abc import Iterable, Iterator

from resources.contract import Blocker, Change, Context, Done, Failure, Health, NotYet, Observation, QuotaUse, Thing
from resources.nova import api, obstacles
from resources.nova.unmarked import Unmarked
from resources.schema import Flaw, Integer, ListOf, Map, Text
from resources.values import Values, has_unknown

_POLICIES = ("anti-affinity", "affinity", "soft-anti-affinity", "soft-affinity")


class ServerGroup(Unmarked):
    """Keeps servers together or apart. A server joins through the scheduler hint `group`."""

    type_name = "OS::Nova::ServerGroup"
    kind = "server_group"
    service = "compute"
    properties = {
        "name": Text(doc="Its name.", max_length=255),
        "policies": ListOf(
            Text(allowed=_POLICIES), doc="Its one policy.", default=["anti-affinity"], min_length=1, max_length=1
        ),
        "rules": Map({"max_server_per_host": Integer(minimum=1)}, doc="Limits for the policy anti-affinity."),
    }

    def check(self, written: Values) -> Iterator[Flaw]:
        policies = written.get("policies", ["anti-affinity"])
        if written.get("rules") and not has_unknown([policies, written["rules"]]) and policies != ["anti-affinity"]:
            yield Flaw(("rules",), "applies only to the policy anti-affinity")

    def quota_use(self, values: Values) -> Iterable[QuotaUse]:
        return [QuotaUse("compute", "server_groups")]

    def namesakes(self, ctx: Context, values: Values) -> list[str]:
        return [match.id for match in ctx.cloud.lookup("server_group", values.get("name") or ctx.name)]

    def make(self, ctx: Context, values: Values) -> str:
        rules = values.get("rules")
        body = {"policy": values["policies"][0], "rules": rules} if rules else {"policies": values["policies"]}
        request = {"server_group": {"name": values.get("name") or ctx.name, **body}}
        answer = ctx.cloud.call(
            "compute", "POST", "/os-server-groups", request, microversion="2.64" if rules else "2.15"
        )
        return str(answer["server_group"]["id"])

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return Done(attributes=self.observe(ctx, thing).attributes)

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        url, version = api.path("os-server-groups", thing.physical_id), "2.64" if thing.values.get("rules") else "2.15"
        row = ctx.cloud.call("compute", "GET", url, microversion=version)["server_group"]
        return Observation(Health.HEALTHY, attributes={"show": row}, complete=True)

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        """Return the names that hold. This matters, since a new group replaces every server in it."""
        url, values = api.path("os-server-groups", thing.physical_id), change.values
        version = "2.64" if ctx.cloud.supports("compute", microversion="2.64") else "2.15"
        row = ctx.cloud.call("compute", "GET", url, microversion=version)["server_group"]
        holds = {
            "name": not values.get("name") or values["name"] == row["name"],
            "policies": values["policies"] == (row.get("policies") or [row["policy"]]),
            "rules": not has_unknown(values.get("rules")) and _per_host(values) == _per_host(row),
        }
        return [name for name in change.names if holds[name]]

    def remove(self, ctx: Context, thing: Thing) -> None:
        ctx.cloud.call("compute", "DELETE", api.path("os-server-groups", thing.physical_id))

    def obstacles(self, ctx: Context, values: Values, error: Failure) -> list[Blocker]:
        return obstacles.quota(error, "server_groups")


def _per_host(group: Values) -> int:
    return int((group.get("rules") or {}).get("max_server_per_host", 1))
