"""Servers with a port each: in one stack with a router and floating IPs, or `apart`, each in a stack with a network."""

from dataclasses import dataclass, replace

CIDR = "10.70.0.0/24"


@dataclass(frozen=True)
class Fleet:
    servers: int
    name: str = "fleet"
    image: str = "cirros"
    flavor: str = "m1.tiny"
    external: str = "public"
    apart: bool = False

    @property
    def stacks(self):
        """Returns each stack's template, by its name."""
        if self.apart:
            return {f"{self.name}-{n}": self._alone(n) for n in range(self.servers)}
        return {self.name: self.template}

    @property
    def inventory(self):
        """Returns how many servers, floating IPs, networks and routers it has."""
        return [self.servers, 0, self.servers, 0] if self.apart else [self.servers, self.servers, 1, 1]

    @property
    def template(self):
        network, subnet, router = ({"get_resource": name} for name in ("network", "subnet", "router"))
        resources = {
            "network": _resource("Neutron::Net", name=self.name),
            "subnet": _resource("Neutron::Subnet", network=network, cidr=CIDR),
            "router": _resource("Neutron::Router", external_gateway_info={"network": self.external}),
            "interface": _resource("Neutron::RouterInterface", router=router, subnet=subnet),
        }
        for n in range(self.servers):
            port = {"get_resource": f"port{n}"}
            boot = {"image": self.image, "flavor": self.flavor, "networks": [{"port": port}]}
            address = _resource("Neutron::FloatingIP", floating_network=self.external, port_id=port)
            resources |= {
                f"port{n}": _resource("Neutron::Port", network=network, fixed_ips=[{"subnet": subnet}]),
                f"server{n}": _resource("Nova::Server", name=f"{self.name}-{n}", **boot),
                f"address{n}": address | {"depends_on": "interface"},
            }
        return {"heat_template_version": "2018-08-31", "resources": resources}

    def _alone(self, number):
        whole = replace(self, servers=1).template
        resources = {name: whole["resources"][name] for name in ("network", "subnet", "port0", "server0")}
        resources["server0"]["properties"]["name"] = f"{self.name}-{number}"
        return whole | {"resources": resources}


def _resource(kind, **properties):
    return {"type": f"OS::{kind}", "properties": properties}
