import pytest

from resources.contract import Failure


class Lan:
    """A network with one subnet, and short ways to add to it."""

    def __init__(self, bench):
        self.bench = bench
        self.net = self.add("Net")
        self.subnet = self.add("Subnet", network=self.net.id, cidr="10.20.0.0/24")

    def add(self, name, /, **properties):
        return self.bench.create(f"OS::Neutron::{name}", properties)

    def port(self, address, **properties):
        return self.add("Port", network=self.net.id, fixed_ips=[{"ip_address": address}], **properties)

    def route_out(self):
        self.router = self.add("Router", external_gateway_info={"network": "public"})
        return self.add("RouterInterface", router=self.router.id, subnet=self.subnet.id)

    def row(self, singular, physical_id):
        return self.bench.cloud.call("network", "GET", f"/{singular.replace('_', '-')}s/{physical_id}")[singular]

    def refusal(self, name, /, **properties):
        """The error of a create that must fail, and the obstacles that the type names for it."""
        made = self.bench.prepare(f"OS::Neutron::{name}", properties)
        with pytest.raises(Failure) as caught:
            self.bench.build(made)
        return caught.value, made.kind.obstacles(made.ctx, made.thing.values, caught.value)


@pytest.fixture
def lan(bench):
    return Lan(bench)
