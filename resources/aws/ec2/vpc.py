"""AWS::EC2::VPC, and how the other types find its router."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from resources import marks
from resources.aws.ec2.translated import NEUTRON_TAGS, as_labels, labels_seen
from resources.contract import Blocker, Context, Done, Health, NotFound, NotYet, Observation, Thing
from resources.neutron import api, blockers
from resources.neutron.networks.network import Network
from resources.schema import Cidr, Text
from resources.values import Values

GATEWAY_TAG = "anneal:gateway="  # on a VPC's network, before the id of the external network that it is attached to


class VPC(Network):
    """A Neutron network, with a router of the same name that joins its subnets. Its id is the network's."""

    type_name = "AWS::EC2::VPC"
    extension = "router"
    tidies_without_id = True  # its router may outlive its network
    properties = {
        "CidrBlock": Cidr(doc="The range in which the subnets of the same template must lie.", updatable=True),
        "InstanceTenancy": Text(default="default", unsupported="OpenStack has no such setting"),
        "Tags": NEUTRON_TAGS,
    }
    attributes = {}
    unsent = frozenset({"CidrBlock", "InstanceTenancy"})
    separate = frozenset({"Tags"})

    def create_body(self, ctx: Context, values: Values) -> dict[str, Any]:
        return super().create_body(ctx, values) | {"name": ctx.name}

    def unfinished(self, ctx: Context, values: Values) -> bool:
        return True

    def finish(self, ctx: Context, thing: Thing) -> None:
        super().finish(ctx, thing)
        network = self.get(ctx, thing)
        if not router_of(ctx, network):
            router = {"name": network["name"], "description": network["description"]}
            ctx.cloud.call(self.service, "POST", "/routers", {"router": router})

    def set_apart(self, ctx: Context, thing: Thing, name: str, value: Any) -> None:
        attached = [tag for tag in self.get(ctx, thing)["tags"] if tag.startswith(GATEWAY_TAG)]
        super().set_apart(ctx, thing, "tags", [*as_labels(value), *attached])

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        held = [tag for tag in row["tags"] if not tag.startswith(GATEWAY_TAG)]
        return {"Tags": labels_seen(held, recorded["Tags"])} if "Tags" in recorded else {}

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        network = self.get(ctx, thing)
        seen = self.observe_row(ctx, thing, network)
        return seen if router_of(ctx, network) else replace(seen, health=Health.BROKEN, problem="it has no router")

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        if router := _own_router(ctx, thing):
            with suppress(NotFound):
                ctx.cloud.call(self.service, "DELETE", api.path("routers", router["id"]))
        return super().delete(ctx, thing) if thing.physical_id else Done()

    def blockers(self, ctx: Context, thing: Thing) -> list[Blocker]:
        router = _own_router(ctx, thing)
        ports = api.interface_ports(ctx, router["id"]) if router else []
        elsewhere = [port for port in ports if port["network_id"] != thing.physical_id]
        return [*super().blockers(ctx, thing), *blockers.ports(ctx, elsewhere, "is an interface of this VPC's router")]


def router_of(ctx: Context, network: Values) -> Values | None:
    """Return the router that carries the network's token or else, as in Heat, the one that has its name."""
    if (token := marks.token_in(network.get("description"))) and (router := _carrying(ctx, token)):
        return router
    named = api.rows(ctx, "routers", name=network["name"], project_id=network["project_id"]) if network["name"] else []
    return named[0] if len(named) == 1 else None


def _carrying(ctx: Context, token: str) -> Values | None:
    rows = api.rows(ctx, "routers", description=marks.marked("", token))
    return next((row for row in rows if marks.carries(row["description"], token)), None)


def _own_router(ctx: Context, thing: Thing) -> Values | None:
    """Return the VPC's router, even if its network is gone."""
    with suppress(NotFound):
        if thing.physical_id and (router := router_of(ctx, api.get(ctx, "network", thing.physical_id))):
            return router
    return _carrying(ctx, ctx.token)


def external_network_of(network: Values) -> str:
    """Return the id of the external network that the VPC is attached to, or nothing."""
    tags: Iterable[str] = network["tags"]
    return next((tag.removeprefix(GATEWAY_TAG) for tag in tags if tag.startswith(GATEWAY_TAG)), "")
