"""OS::Manila::ShareNetwork and OS::Manila::SecurityService."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from resources.contract import Blocker, Change, Context, Done, Failure, NotFound, NotYet, Observation, Thing
from resources.manila.base import DESCRIPTION, NAME, ManilaObject, rows
from resources.neutron import api as neutron
from resources.rest import about_something_else
from resources.schema import Attribute, Flaw, ListOf, Reference, Text
from resources.values import Values

_ENDS = ("neutron_network", "neutron_subnet")


class SecurityService(ManilaObject):
    """A directory against which share servers check their users."""

    type_name = "OS::Manila::SecurityService"
    kind, singular, plural, path = "security_service", "security_service", "security_services", "/security-services"
    properties = {
        "type": Text(doc="What it speaks.", required=True, allowed=("ldap", "kerberos", "active_directory")),
        "name": NAME,
        "description": DESCRIPTION,
        "server": Text(doc="Its host name or address.", updatable=True),
        "dns_ip": Text(doc="The address of the name server to use.", updatable=True),
        "domain": Text(doc="Its domain.", updatable=True),
        "user": Text(doc="The user that share servers sign in as.", updatable=True),
        "password": Text(doc="That user's password.", updatable=True, secret=True),
    }

    def exposed(self, ctx: Context, row: Values) -> dict[str, Any]:
        return super().exposed(ctx, {name: value for name, value in row.items() if name != "password"})

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        found = rows(ctx, "/share-networks/detail", "share_networks", security_service_id=thing.physical_id)
        return [Blocker("share_network", row["id"], row["name"] or "", relation="uses it") for row in found]


class ShareNetwork(ManilaObject):
    """Where Manila puts the share servers of a project."""

    type_name = "OS::Manila::ShareNetwork"
    kind, singular, plural, path = "share_network", "share_network", "share_networks", "/share-networks"
    properties = {
        "name": NAME,
        "description": DESCRIPTION,
        "neutron_subnet": Reference("subnet", doc="The subnet.", updatable=True),
        "neutron_network": Reference("network", doc="The network. By default the subnet's.", updatable=True),
        "security_services": ListOf(
            Reference("security_service"), doc="At most one of each type.", default=[], updatable=True, ordered=False
        ),
        "nova_network": Text(unsupported="Nova no longer has networks", updatable=True),
    }
    attributes = {
        name: Attribute(f"The {what}, once it has a share server.", volatile=True)
        for name, what in {
            "cidr": "subnet's range",
            "ip_version": "subnet's IP version",
            "network_type": "network's type",
            "segmentation_id": "network's segmentation id",
        }.items()
    }
    renamed = {"neutron_network": "neutron_net_id", "neutron_subnet": "neutron_subnet_id"}
    unsent = frozenset({"security_services", "nova_network"})

    def check(self, written: Values) -> Iterator[Flaw]:
        if "neutron_network" in written and "neutron_subnet" not in written:
            yield Flaw(("neutron_network",), "needs neutron_subnet")

    def create_body(self, ctx: Context, values: Values) -> dict[str, Any]:
        return super().create_body(ctx, _with_network(ctx, values))

    def update_body(self, ctx: Context, thing: Thing, change: Change) -> dict[str, Any]:
        """Manila takes the network and the subnet only together."""
        if not change.names.isdisjoint(_ENDS):
            change = Change(_with_network(ctx, change.values), change.names.union(_ENDS))
        return super().update_body(ctx, thing, change)

    def unfinished(self, ctx: Context, values: Values) -> bool:
        return super().unfinished(ctx, values) or bool(values["security_services"])

    def finish(self, ctx: Context, thing: Thing) -> None:
        super().finish(ctx, thing)
        self._use(ctx, thing, thing.values["security_services"])

    def observe_row(self, ctx: Context, thing: Thing, row: Values) -> Observation:
        seen = super().observe_row(ctx, thing, row)
        return replace(seen, values={**seen.values, "security_services": _services(ctx, thing)})

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        if "security_services" in change.names:
            self._use(ctx, thing, change.values["security_services"])
        return super().update(ctx, thing, change)

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        found = rows(ctx, "/shares/detail", "shares", share_network_id=thing.physical_id)
        return [Blocker("share", row["id"], row["name"] or "", relation="is on this share network") for row in found]

    def _use(self, ctx: Context, thing: Thing, wanted: list[str]) -> None:
        """The old ones go first, as it can have only one of a type."""
        held = _services(ctx, thing)
        try:
            for verb, services in (("remove", set(held) - set(wanted)), ("add", set(wanted) - set(held))):
                for service in sorted(services):
                    body = {f"{verb}_security_service": {"security_service_id": service}}
                    self.call(ctx, "POST", thing, "action", body=body)
        except NotFound as error:
            raise about_something_else(error) from None


def _services(ctx: Context, thing: Thing) -> list[str]:
    return [
        row["id"] for row in rows(ctx, "/security-services", "security_services", share_network_id=thing.physical_id)
    ]


def _with_network(ctx: Context, values: Values) -> Values:
    """Return the values with the subnet's own network. Manila takes any pair, and fails only at the first share."""
    if "neutron_subnet" not in values:
        return values
    try:
        network = neutron.get(ctx, "subnet", values["neutron_subnet"])["network_id"]
    except NotFound as error:
        raise about_something_else(error) from None
    if values.get("neutron_network", network) != network:
        raise Failure(f"The subnet {values['neutron_subnet']} is not on the network {values['neutron_network']}.")
    return {**values, "neutron_network": network}
