"""OS::Nova::HostAggregate."""

from collections.abc import Iterable
from typing import Any

from resources.contract import (
    Change,
    Claim,
    Context,
    Done,
    Effect,
    Health,
    Impact,
    NotFound,
    NotYet,
    Observation,
    Thing,
)
from resources.nova import api, texts
from resources.nova.unmarked import Unmarked
from resources.rest import about_something_else
from resources.schema import Formatted, ListOf, Map, Text
from resources.values import Values, has_unknown

_ZONE = "availability_zone"  # Nova keeps it among the metadata


class HostAggregate(Unmarked):
    """A set of compute hosts, for the scheduler or as a zone. For admins."""

    type_name = "OS::Nova::HostAggregate"
    kind = "aggregate"
    service = "compute"
    admin_only = True
    properties = {
        "name": Text(doc="Its name.", required=True, updatable=True, min_length=1, max_length=255),
        _ZONE: Formatted(doc="The zone that its hosts are in. Leaving it out again replaces it.", updatable=True),
        "hosts": ListOf(Formatted(), doc="The names of its hosts.", updatable=True, ordered=False),
        "metadata": Map(doc="Keys and values for the scheduler.", default={}, updatable=True),
    }

    def claims(self, values: Values) -> Iterable[Claim]:
        if not has_unknown(values["name"]):
            yield Claim("aggregate name", values["name"], "name")

    def forces_replacement(self, thing: Thing, change: Change) -> Iterable[str]:
        """Nova can change a zone, but not take it away."""
        return [_ZONE] if _ZONE in change.names and _ZONE in thing.values and _ZONE not in change.values else []

    def namesakes(self, ctx: Context, values: Values) -> list[str]:
        found = ctx.cloud.rows("compute", "/os-aggregates", "aggregates")
        return [str(row["id"]) for row in found if row["name"] == values["name"]]

    def make(self, ctx: Context, values: Values) -> str:
        body = {name: values[name] for name in values.keys() & {"name", _ZONE}}
        return str(ctx.cloud.call("compute", "POST", "/os-aggregates", {"aggregate": body})["aggregate"]["id"])

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return self.update(ctx, thing, Change(thing.values, frozenset(thing.values)))

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        row, recorded = _get(ctx, thing), thing.values.get("metadata", {})
        held = {key: value for key, value in row["metadata"].items() if key != _ZONE or key in recorded}
        seen = {name: row[name] for name in ("name", _ZONE, "hosts")} | {"metadata": texts.seen(held, recorded)}
        return Observation(Health.HEALTHY, "", seen, {"show": row}, complete=True)

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        row, values = _get(ctx, thing), change.values
        hosts = values.get("hosts", []) if "hosts" in change.names else row["hosts"]
        _move(ctx, thing, "remove_host", set(row["hosts"]) - set(hosts))
        if body := {n: values[n] for n in change.names & values.keys() & {"name", _ZONE} if values[n] != row[n]}:
            ctx.cloud.call("compute", "PUT", api.path("os-aggregates", thing.physical_id), {"aggregate": body})
        metadata = dict.fromkeys(row["metadata"].keys() - {_ZONE}) | texts.sent(values["metadata"])
        if "metadata" in change.names and not metadata.items() <= row["metadata"].items():
            _act(ctx, thing, "set_metadata", {"metadata": metadata})
        _move(ctx, thing, "add_host", set(hosts) - set(row["hosts"]))
        return Done(attributes={"show": _get(ctx, thing)})

    def remove(self, ctx: Context, thing: Thing) -> None:
        _move(ctx, thing, "remove_host", _get(ctx, thing)["hosts"])  # Nova deletes only an empty one
        ctx.cloud.call("compute", "DELETE", api.path("os-aggregates", thing.physical_id))

    def delete_effects(self, ctx: Context, thing: Thing) -> Iterable[Effect]:
        others = [host for host in _get(ctx, thing)["hosts"] if host not in thing.values.get("hosts", ())]
        return [Effect(Impact.REACHES, f"the host {host}, which somebody else added, leaves it") for host in others]


def _get(ctx: Context, thing: Thing) -> Values:
    if not thing.physical_id.isdecimal():  # Nova would answer 400
        raise NotFound(f"There is no aggregate with the id {thing.physical_id}.")
    row: Values = ctx.cloud.call("compute", "GET", api.path("os-aggregates", thing.physical_id))["aggregate"]
    return row


def _move(ctx: Context, thing: Thing, action: str, hosts: Iterable[str]) -> None:
    for host in sorted(hosts):
        try:
            _act(ctx, thing, action, {"host": host})
        except NotFound as error:
            raise about_something_else(error) from None


def _act(ctx: Context, thing: Thing, action: str, body: Values) -> Any:
    return ctx.cloud.call("compute", "POST", api.path("os-aggregates", thing.physical_id, "action"), {action: body})
