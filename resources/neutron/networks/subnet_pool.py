import ipaddress
import itertools
from collections.abc import Iterable, Mapping
from typing import Any

from resources.contract import Blocker, Change, Claim, Context, Done, NotYet, Thing
from resources.neutron import api
from resources.neutron.base import NeutronObject
from resources.neutron.properties import NAME, TAGS, TENANT_ID, known
from resources.schema import Boolean, Cidr, Flaw, Integer, ListOf, Reference
from resources.values import Values, has_unknown

_LENGTHS = ("min_prefixlen", "default_prefixlen", "max_prefixlen")


class SubnetPool(NeutronObject):
    """Address ranges that subnets are cut from."""

    type_name = "OS::Neutron::SubnetPool"
    extension = "subnet_allocation"
    kind = "subnetpool"
    path, singular, plural = "/subnetpools", "subnetpool", "subnetpools"
    properties = {
        "prefixes": ListOf(
            Cidr(), doc="The ranges. They can only grow.", required=True, updatable=True, min_length=1, ordered=False
        ),
        "name": NAME,
        "address_scope": Reference("address_scope", doc="The scope that it belongs to.", updatable=True),
        "default_quota": Integer(doc="How much of it one project may take.", updatable=True, minimum=0),
        "min_prefixlen": Integer(doc="The prefix length of the largest subnet.", updatable=True, minimum=0),
        "default_prefixlen": Integer(doc="The prefix length of a subnet that gives none.", updatable=True, minimum=0),
        "max_prefixlen": Integer(doc="The prefix length of the smallest subnet.", updatable=True, minimum=0),
        "is_default": Boolean(
            doc="Whether it is its family's default pool. For admins.", updatable=True, default=False
        ),
        "shared": Boolean(doc="Whether every project may use it.", default=False),
        "tenant_id": TENANT_ID,
        "tags": TAGS,
    }
    renamed = {"address_scope": "address_scope_id"}
    resets = {"default_quota": 0}  # Neutron refuses null here, and takes 0 for no quota

    def check(self, written: Values) -> Iterable[Flaw]:
        given = [name for name in _LENGTHS if isinstance(written.get(name), int)]
        for shorter, longer in itertools.pairwise(given):
            if written[shorter] > written[longer]:
                yield Flaw((longer,), f'is less than "{shorter}"')

    def claims(self, values: Values) -> Iterable[Claim]:
        """Claim each prefix within the address scope. A pool that gives way leaves the scope, and keeps its subnets."""
        scope, prefixes = values.get("address_scope"), values.get("prefixes")
        if scope and known(scope) and isinstance(prefixes, list):
            for prefix in filter(known, prefixes):
                yield Claim("prefix", scope, "address_scope", cidr=prefix, releasable=True)

    def release(self, ctx: Context, thing: Thing, claim: Claim) -> Done | NotYet:
        if self.get(ctx, thing)["address_scope_id"] == claim.key:
            self.put(ctx, thing, {"address_scope_id": None})
        return Done()

    def create_body(self, ctx: Context, values: Values) -> dict[str, Any]:
        # Neutron asks for an admin as soon as is_default is mentioned.
        return super().create_body(ctx, {name: v for name, v in values.items() if name != "is_default" or v})

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        values = super().seen(row, recorded)
        if _merged(row["prefixes"]) == _merged(recorded.get("prefixes", [])):
            values["prefixes"] = recorded["prefixes"]
        return values | {name: int(values[name]) for name in _LENGTHS if name in values}  # Neutron gives them as text

    def update_body(self, ctx: Context, thing: Thing, change: Change) -> dict[str, Any]:
        """Send the three lengths together, because Neutron checks them against each other."""
        body = super().update_body(ctx, thing, change)
        if change.names.intersection(_LENGTHS):
            shortest, longest = (64, 128) if ":" in change.values["prefixes"][0] else (8, 32)
            shortest = change.values.get("min_prefixlen", shortest)
            usual = dict(zip(_LENGTHS, (shortest, shortest, longest), strict=True))
            body |= {name: change.values.get(name, usual[name]) for name in _LENGTHS}
        return body

    def impossible(self, thing: Thing, change: Change) -> Mapping[str, str]:
        wanted = change.values.get("prefixes", [])
        if "prefixes" not in change.names or has_unknown(wanted):
            return {}
        held = thing.values.get("prefixes", [])
        one_family = len({":" in prefix for prefix in (*held, *wanted)}) == 1
        grows = one_family and _merged([*held, *wanted]) == _merged(wanted)
        return {} if grows else {"prefixes": "Neutron can only add to a subnet pool's prefixes."}

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        subnets = api.rows(ctx, "subnets", subnetpool_id=thing.physical_id)
        return [Blocker("subnet", row["id"], row["name"], relation="was cut from this pool") for row in subnets]


def _merged(prefixes: list[str]) -> list[Any]:
    """Return the ranges with those that touch joined, as Neutron keeps them."""
    ranges: list[Any] = [ipaddress.ip_network(prefix) for prefix in prefixes]
    return list(ipaddress.collapse_addresses(ranges))
