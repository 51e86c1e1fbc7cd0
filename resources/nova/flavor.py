"""OS::Nova::Flavor."""

from collections.abc import Iterable, Iterator
from typing import Any

from resources.contract import ITSELF, Change, Claim, Context, Done, Health, NotYet, Observation, Thing
from resources.nova import api, texts
from resources.nova.unmarked import Unmarked
from resources.rest import SHOW
from resources.schema import Attribute, Boolean, Flaw, Integer, ListOf, Map, Number, Reference, Text
from resources.values import Values, has_unknown

_FIELDS = {"ephemeral": "OS-FLV-EXT-DATA:ephemeral", "is_public": "os-flavor-access:is_public"}
_SENT = ("ram", "vcpus", "disk", "swap", "ephemeral", "rxtx_factor", "is_public")


class Flavor(Unmarked):
    """A size of server. For admins."""

    type_name = "OS::Nova::Flavor"
    admin_only = True
    kind = "flavor"
    service = "compute"
    properties = {
        "flavorid": Text(doc="Its id. By default a UUID."),
        "name": Text(doc="Its name."),
        "ram": Integer(doc="Memory, in MB.", required=True, minimum=1),
        "vcpus": Integer(doc="The number of CPUs.", required=True, minimum=1),
        "disk": Integer(doc="The root disk, in GB; 0 takes the size of the image.", default=0, minimum=0),
        "swap": Integer(doc="The swap disk, in MB.", default=0, minimum=0),
        "ephemeral": Integer(doc="A second, blank disk, in GB.", default=0, minimum=0),
        "rxtx_factor": Number(doc="Its share of network bandwidth.", default=1),
        "extra_specs": Map(doc="Keys and values for the scheduler and the hypervisor.", updatable=True),
        "is_public": Boolean(doc="Whether every project may use it.", default=True),
        "tenants": ListOf(
            Reference("project"),
            doc="Who may use it if it is private. By default this project.",
            updatable=True,
            ordered=False,
        ),
    }
    attributes = {
        "is_public": Attribute("Whether every project may use it.", heat_type="boolean"),
        "extra_specs": Attribute("Its extra specs.", heat_type="map"),
        "show": SHOW,
    }

    def check(self, written: Values) -> Iterator[Flaw]:
        if written.get("tenants") and not has_unknown(written["tenants"]) and written.get("is_public", True) is True:
            yield Flaw(("tenants",), "needs is_public to be false")

    def claims(self, values: Values) -> Iterable[Claim]:
        if values.get("flavorid") in (None, "", "auto"):  # it keeps an id that has since been left out
            yield Claim("flavor id", ITSELF, "flavorid")
        for name, kind in (("name", "flavor name"), ("flavorid", "flavor id")):
            if values.get(name) not in (None, "", "auto") and not has_unknown(values[name]):
                yield Claim(kind, values[name], name)

    def namesakes(self, ctx: Context, values: Values) -> list[str]:
        with api.refusing(404):
            return [_get(ctx, _id(ctx, values))["id"]]
        return []

    def make(self, ctx: Context, values: Values) -> str:
        body = {_FIELDS.get(name, name): values[name] for name in _SENT}
        body |= {"id": _id(ctx, values), "name": values.get("name") or ctx.name}
        return str(ctx.cloud.call("compute", "POST", "/flavors", {"flavor": body})["flavor"]["id"])

    def settle(self, ctx: Context, thing: Thing) -> Done | NotYet:
        return self.update(ctx, thing, Change(thing.values, frozenset({"extra_specs", "tenants"})))

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        flavor, values = thing.physical_id, change.values
        if "extra_specs" in change.names:
            url = api.path("flavors", flavor, "os-extra_specs")
            texts.set_specs(ctx, "compute", url, _specs(ctx, flavor), values.get("extra_specs", {}))
        if "tenants" in change.names and not values["is_public"]:
            held, wanted = set(_tenants(ctx, flavor)), set(values.get("tenants") or [ctx.cloud.tenant])
            for action, tenants in (("addTenantAccess", wanted - held), ("removeTenantAccess", held - wanted)):
                for tenant in sorted(tenants):
                    ctx.cloud.call(
                        "compute", "POST", api.path("flavors", flavor, "action"), {action: {"tenant": tenant}}
                    )
        return Done(attributes=_exposed(ctx, flavor))

    def already_so(self, ctx: Context, thing: Thing, change: Change) -> Iterable[str]:
        row, values = _get(ctx, thing.physical_id), change.values
        held = {name: row.get(_FIELDS.get(name, name)) or 0 for name in _SENT}  # Nova shows no swap as ""
        held |= {"flavorid": row["id"], "name": row["name"]}
        chosen = [name for name in ("flavorid", "name") if not values.get(name)]
        chosen += ["flavorid"] * (values.get("flavorid") == "auto")
        return [name for name in change.names if name in chosen or (name in held and held[name] == values[name])]

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        exposed = _exposed(ctx, thing.physical_id)
        seen: dict[str, Any] = {"extra_specs": texts.seen(exposed["extra_specs"], thing.values.get("extra_specs", {}))}
        if thing.values.get("tenants"):
            seen["tenants"] = _tenants(ctx, thing.physical_id)
        return Observation(Health.HEALTHY, "", seen, exposed, complete=True)

    def remove(self, ctx: Context, thing: Thing) -> None:
        ctx.cloud.call("compute", "DELETE", api.path("flavors", thing.physical_id))


def _id(ctx: Context, values: Values) -> str:
    return ctx.token if values.get("flavorid", "") in ("", "auto") else values["flavorid"]


def _get(ctx: Context, flavor: str) -> Values:
    return api.show(ctx, "compute", "flavor", flavor)


def _specs(ctx: Context, flavor: str) -> Values:
    specs: Values = ctx.cloud.call("compute", "GET", api.path("flavors", flavor, "os-extra_specs"))["extra_specs"]
    return specs


def _tenants(ctx: Context, flavor: str) -> list[str]:
    rows = ctx.cloud.rows("compute", api.path("flavors", flavor, "os-flavor-access"), "flavor_access")
    return [row["tenant_id"] for row in rows]


def _exposed(ctx: Context, flavor: str) -> Values:
    row = _get(ctx, flavor)
    return {"is_public": row[_FIELDS["is_public"]], "extra_specs": _specs(ctx, flavor), "show": row}
