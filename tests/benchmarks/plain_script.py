"""The yardstick: the changing calls that a fleet needs, from a thread for each server, with nothing stored."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.fleet import CIDR

POLL_SECONDS = 1.0


class Script:
    name = "Script"

    def __init__(self, connection, fleet):
        self.neutron, self.nova, self.glance = connection.network, connection.compute, connection.image
        self.fleet, self._polling, self._polled = fleet, threading.Lock(), (0.0, set())

    def create(self):
        fleet = self.fleet
        self.image = _get(self.glance, "images", name=fleet.image)[0]["id"]
        self.flavor = next(row["id"] for row in _get(self.nova, "flavors") if row["name"] == fleet.flavor)
        with ThreadPoolExecutor(fleet.servers + 1) as threads:
            if fleet.apart:
                self.members = list(threads.map(self._create_alone, range(fleet.servers)))
                return
            self.public = _get(self.neutron, "networks", name=fleet.external)[0]["id"]
            router = threads.submit(_post, self.neutron, "router", external_gateway_info={"network_id": self.public})
            self.network = _post(self.neutron, "network", name=fleet.name)
            self.subnet = _post(self.neutron, "subnet", network_id=self.network, cidr=CIDR, ip_version=4)
            self.router = router.result()
            self._interface("add")
            self.members = list(threads.map(self._create_member, range(fleet.servers)))

    def delete(self):
        with ThreadPoolExecutor(self.fleet.servers) as threads:
            if self.fleet.apart:
                list(threads.map(self._delete_alone, self.members))
                return
            list(threads.map(self._delete_member, self.members))
            self._interface("remove")
            router = threads.submit(_delete, self.neutron, "router", self.router)
            _delete(self.neutron, "subnet", self.subnet)
            _delete(self.neutron, "network", self.network)
            router.result()

    def _create_member(self, number):
        port, server = self._boot(number, self.network, self.subnet)
        address = _post(self.neutron, "floatingip", floating_network_id=self.public, port_id=port)
        self._wait(lambda active: server in active, status="ACTIVE")
        return port, server, address

    def _delete_member(self, member):
        port, server, address = member
        _delete(self.nova, "server", server)
        _delete(self.neutron, "floatingip", address)
        self._wait(lambda listed: server not in listed)
        _delete(self.neutron, "port", port)

    def _create_alone(self, number):
        network = _post(self.neutron, "network", name=self.fleet.name)
        subnet = _post(self.neutron, "subnet", network_id=network, cidr=CIDR, ip_version=4)
        port, server = self._boot(number, network, subnet)
        self._wait(lambda active: server in active, status="ACTIVE")
        return server, {"port": port, "subnet": subnet, "network": network}

    def _delete_alone(self, member):
        server, others = member
        _delete(self.nova, "server", server)
        self._wait(lambda listed: server not in listed)
        for kind, identifier in others.items():
            _delete(self.neutron, kind, identifier)

    def _boot(self, number, network, subnet):
        port = _post(self.neutron, "port", network_id=network, fixed_ips=[{"subnet_id": subnet}])
        boot = {"imageRef": self.image, "flavorRef": self.flavor, "networks": [{"port": port}]}
        return port, _post(self.nova, "server", name=f"{self.fleet.name}-{number}", **boot)

    def _interface(self, verb):
        self.neutron.put(
            f"/routers/{self.router}/{verb}_router_interface", json={"subnet_id": self.subnet}, raise_exc=True
        )

    def _wait(self, condition, **filters):
        """Polls the servers until the condition holds. The threads share one list call a second."""
        began = time.monotonic()
        while time.monotonic() < began + 600:
            with self._polling:
                if (now := time.monotonic()) > self._polled[0] + POLL_SECONDS:
                    self._polled = (
                        now,
                        {row["id"] for row in _get(self.nova, "servers", name=self.fleet.name, **filters)},
                    )
                if self._polled[0] >= began and condition(self._polled[1]):
                    return
            time.sleep(0.1)
        raise TimeoutError("A server took more than ten minutes.")


def _get(service, plural, **filters):
    return service.get(f"/{plural}", params=filters, raise_exc=True).json()[plural]


def _post(service, kind, **fields):
    return service.post(f"/{kind}s", json={kind: fields}, raise_exc=True).json()[kind]["id"]


def _delete(service, kind, identifier):
    service.delete(f"/{kind}s/{identifier}", raise_exc=True)
