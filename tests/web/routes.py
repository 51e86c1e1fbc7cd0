"""Every route of the dashboard, and a project in which each has something to show."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.urls import URLResolver, reverse

from stacks.models import Delivery, PlanKind
from stacks.operations.approvals.plans import store_plan
from stacks.operations.approvals.wishes import Wish
from stacks.operations.notices.outbox import record_try
from stacks.operations.rollouts.advancing import advance
from stacks.operations.rollouts.change import Change
from stacks.operations.rollouts.controls import create_rollout
from stacks.operations.rollouts.rights import Rights
from stacks.operations.stacks import actions
from stacks.operations.stacks.changes import Options, create_stack
from stacks.operations.watching import set_watch
from stacks.web import urls
from tests.fixtures.stack import DrivenStack, source
from tests.web.leftovers import leave

OPEN = {"sign-in", "sign-out", "websso-begin", "websso-answer", "websso-finish", "oidc-begin", "oidc-answer"}
PASSWORD, DEFAULT_SECRET, ENVIRONMENT_SECRET, PIN = "given-hunter2", "default-hunter3", "environment-hunter4", "q7z"

MAIN = f"""
heat_template_version: 2021-04-16
description: Has a little of everything.
parameters:
  password: {{type: string, hidden: true}}
  token: {{type: string, hidden: true, default: {DEFAULT_SECRET}}}
  key: {{type: string, hidden: true}}
  pin: {{type: string, hidden: true}}
  size: {{type: number, default: 1, constraints: [range: {{min: 1}}]}}
  flavor: {{type: string, default: m1.tiny, constraints: [custom_constraint: nova.flavor]}}
  keep_subnet: {{type: boolean, default: true}}
resources:
  net: {{type: OS::Neutron::Net, properties: {{name: {{get_param: password}}}}}}
  subnet:
    type: OS::Neutron::Subnet
    condition: {{get_param: keep_subnet}}
    properties: {{network: {{get_resource: net}}, cidr: 10.0.0.0/24}}
  router: {{type: OS::Neutron::Router, properties: {{name: edge}}}}
  volume: {{type: OS::Cinder::Volume, properties: {{size: 1}}}}
  random: {{type: OS::Heat::RandomString}}
  handle: {{type: OS::Heat::WaitConditionHandle}}
  group:
    type: OS::Heat::ResourceGroup
    properties:
      count: {{get_param: size}}
      resource_def:
        type: member.yaml
        properties: {{text: {{list_join: ["-", [get_param: token, get_param: key, get_param: pin]]}}}}
outputs:
  random: {{value: {{get_attr: [random, value]}}}}
  net: {{value: {{get_resource: net}}, description: The network.}}
"""
MEMBER = """
parameters: {text: {type: string}}
resources: {value: {type: OS::Heat::Value, properties: {value: {get_param: text}}}}
"""


@dataclass(frozen=True)
class Route:
    name: str
    arguments: tuple
    guard: object


def routes(patterns=urls.urlpatterns, arguments=()):
    for entry in patterns:
        own = (*arguments, *entry.pattern.converters)
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, own)
        elif entry.name not in OPEN:
            yield Route(entry.name, own, getattr(entry.callback, "guard", None))


def _inputs(size, **parameters):
    environment = {"parameters": {"key": ENVIRONMENT_SECRET, "pin": PIN}}
    given = {"password": PASSWORD, "size": size, **parameters}
    return {"files": {"member.yaml": MEMBER}, "environment": environment, "parameters": given}


class World:
    """A stack with a snapshot, a failed update, drift and a mark. `size` multiplies what can be many."""

    def __init__(self, actor, cloud, size=1, name="shop", members=None):
        self.project, self.stack = actor.project, DrivenStack(actor, name)
        stack = self.stack
        assert stack.create(MAIN, **_inputs(members or size)) == "CREATE_COMPLETE"
        for n in range(size):
            assert stack.do(actions.take_snapshot, f"night {n}") == "SNAPSHOT_COMPLETE"
            create_stack(actor, f"{name}-{n}", source("resources: {}"), Options(tags=["team:web"]))
        self.secrets = [PASSWORD, DEFAULT_SECRET, ENVIRONMENT_SECRET, f": {PIN}", f"-{PIN}", stack.outputs()["random"]]
        cloud.add_stray_port(stack["net"].physical_id)
        self.spare = cloud.add("router")
        assert stack.update(MAIN, **_inputs(members or size, keep_subnet=False)) == "UPDATE_FAILED"
        self.failure = stack.row.operation_id
        cloud.change("router", stack["router"].physical_id, name="by-hand")
        stack.check()
        set_watch(actor, stack.row, check_minutes=None, emails=[f"ops{n}@example.com" for n in range(size + 1)])
        record_try(Delivery.objects.latest("id"), "was not sent: the mail server answered 451", delivered=False)
        stack.mark("volume")
        self.repair = stack.row.operations.latest("id").id
        self.plan = store_plan(actor, stack.row, Wish(PlanKind.UPDATE, source=source(MAIN, **_inputs(2))), "Grow")
        chosen = actor.project.stacks.filter(name=name)
        self.rollout = create_rollout(Rights.of(actor), chosen, Change({"password": f"{PASSWORD}-2"}))
        advance(self.rollout.id)
        self.leftover = leave(self.project, stack["router"].but(physical_id=cloud.add("router")))

    def address(self, route):
        """Returns a route's address. An id that the world lacks is made up, as guards come before any look-up."""
        known = {
            "project_id": self.project.id,
            "stack_id": self.stack.id,
            "operation_id": self.failure,
            "snapshot_id": self.stack.row.snapshots.first().id,
            "plan_id": self.plan.id,
            "kind": "network",
            "slug": "stray-port",
            "leftover_id": self.leftover.id,
            "rollout_id": self.rollout.id,
            "target_id": self.rollout.targets.get().id,
            "type_name": "OS::Nova::Server",
        }
        arguments = {name: known.get(name, 1) for name in route.arguments}
        return reverse(route.name, kwargs=arguments)

    def pages(self):
        """Yields (route, address) for every page that can be fetched, some routes in several states."""
        for route in routes():
            if "GET" in route.guard.methods and route.name != "guide-step":
                for query in self._queries().get(route.name, [{}]):
                    yield route, self.address(route) + (f"?{urlencode(query)}" if query else "")
        repair = reverse("operation", args=[self.stack.id, self.repair])
        yield next(route for route in routes() if route.name == "operation"), repair

    def _queries(self):
        router = {"path": "router"}
        return {
            "resource": [{"path": path} for path in ("net", "router", "subnet", "random", "group/0", "group/0/value")],
            "outputs": [{}, {"reveal": "random"}],
            "template": [{}, {"file": "environment"}, {"file": "member.yaml"}],
            "find": [{}, {"q": "net"}, {"q": "main"}],
            "signal": [{"path": "handle"}],
            "mark-unhealthy": [{"path": "net", "go_on": 1}],
            "mark-healthy": [{"path": "volume"}],
            "skip": [{"path": "subnet"}],
            "relink": [router | {"physical_id": self.spare}],
            "move": [router, router | {"to": "gateway"}],
            "force-revert": [{"revision": 1}],
            "audit": [{}, {"operation": self.repair}],
            "undo": [{"operation": self.repair}],
        }
