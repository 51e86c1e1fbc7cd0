"""AWS::EC2::VPC, and how the other types find its router."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from resources import marks
from resources.aws.ec2.translated import NEUTRON_TAGS, as_labels, labels_seen
from resources.contract import Blocker, Change, Context, Done, NotFound, NotYet, Observation, Thing
from resources.neutron import api, blockers
from resources.neutron.networks.network import Network
from resources.neutron.routers.router_interface import RouterInterface
from resources.schema import Cidr, Text
from resources.values import Values

GATEWAY_TAG = "anneal:gateway="  # on a VPC's network, before the id of the external network that it is attached to
SUBNET_DESCRIPTION = "Subnet of a VPC"  # by which a VPC knows the subnets that belong on its router
INTERFACE = RouterInterface()


class VPC(Network):
    """A Neutron network, with a router of the same name that joins its subnets. Its id is the network's."""

    type_name = "AWS::EC2::VPC"
    extension = "router"
    tidies_without_id = True  # its router may outlive its network
    properties = {
        "CidrBlock": Cidr(
            doc="The range in which the subnets of the same template must lie.", default="0.0.0.0/0", updatable=True
        ),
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
        self._route(ctx, thing)

    def update(self, ctx: Context, thing: Thing, change: Change) -> Done | NotYet:
        if "CidrBlock" in change.names:
            self._route(ctx, thing)
        return super().update(ctx, thing, change)

    def _route(self, ctx: Context, thing: Thing) -> None:
        """Make the router if there is none, and put on it each of the VPC's subnets that is on no router."""
        network = self.get(ctx, thing)
        if not router_of(ctx, network):
            if not (token := marks.token_in(network["description"])):  # a name alone may not find the router again
                self.put(ctx, thing, {"description": marks.marked(network["description"], token := ctx.token)})
            router = {"name": network["name"], "description": marks.marked("", token)}
            ctx.cloud.call(self.service, "POST", "/routers", {"router": router})
        for subnet_id in network["subnets"]:
            if marks.unmarked(api.get(ctx, "subnet", subnet_id)["description"]) == SUBNET_DESCRIPTION:
                join_vpc_router(ctx, subnet_id)

    def set_apart(self, ctx: Context, thing: Thing, name: str, value: Any) -> None:
        attached = [tag for tag in self.get(ctx, thing)["tags"] if tag.startswith(GATEWAY_TAG)]
        super().set_apart(ctx, thing, "tags", [*as_labels(value), *attached])

    def seen(self, row: Values, recorded: Values) -> dict[str, Any]:
        held = [tag for tag in row["tags"] if not tag.startswith(GATEWAY_TAG)]
        return {"Tags": labels_seen(held, recorded["Tags"])} if "Tags" in recorded else {}

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        """A lost router is drift. Were the VPC broken, it would be replaced, and every address in it lost."""
        network = self.get(ctx, thing)
        seen = self.observe_row(ctx, thing, network)
        unrouted = {} if router_of(ctx, network) else {"CidrBlock": "not routed: the VPC's router is gone"}
        return replace(seen, values={**seen.values, **unrouted})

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
    """Return the router that goes with the VPC, even if its network is gone. A name counts only without a token."""
    with suppress(NotFound):
        if thing.physical_id:
            network = api.get(ctx, "network", thing.physical_id)
            token = marks.token_in(network["description"])
            if router := _carrying(ctx, token) if token else router_of(ctx, network):
                return router
    return _carrying(ctx, ctx.token)


def external_network_of(network: Values) -> str:
    """Return the id of the external network that the VPC is attached to, or nothing."""
    tags: Iterable[str] = network["tags"]
    return next((tag.removeprefix(GATEWAY_TAG) for tag in tags if tag.startswith(GATEWAY_TAG)), "")


def vpc_interface(ctx: Context, subnet_id: str) -> Thing | None:
    """Return the interface that the subnet has, or would have, on its VPC's router. None if there is no such router."""
    network = api.get(ctx, "network", api.get(ctx, "subnet", subnet_id)["network_id"])
    if not (router := router_of(ctx, network)):
        return None
    ends = {"router": router["id"], "subnet": subnet_id}
    return Thing(INTERFACE.identify(ctx, ends), ends)


def join_vpc_router(ctx: Context, subnet_id: str) -> None:
    """Put the subnet on its VPC's router, unless some router has it."""
    ports = api.rows(ctx, "ports", fixed_ips=f"subnet_id={subnet_id}")
    routed = any(port["device_owner"] in api.INTERFACE_OWNERS for port in ports)
    if not routed and (link := vpc_interface(ctx, subnet_id)):
        INTERFACE.settle(ctx, link)


def leave_vpc_router(ctx: Context, subnet_id: str) -> None:
    if link := vpc_interface(ctx, subnet_id):
        INTERFACE.delete(ctx, link)
