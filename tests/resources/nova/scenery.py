"""What tests of servers and volumes set up, and how they ask the cloud."""

import os
import time
from dataclasses import replace

import pytest

from resources.contract import Unreachable

SERVER = "OS::Nova::Server"
SMALL = {"image": "cirros", "flavor": "m1.tiny"}
OFFLINE = {**SMALL, "networks": [{"allocate_network": "none"}]}
PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILeWgqJQHX6u2kIddjWNAImhVl6m+uZwOC6x4fPItqxG"


def sandbox_only(reason):
    return pytest.mark.skipif(bool(os.environ.get("ANNEAL_TEST_CLOUD")), reason=reason)


def network(bench, cidr="10.41.0.0/24", *, routed=False):
    """The ids of a new network and its subnet."""
    net = bench.create("OS::Neutron::Net", {}).id
    subnet = bench.create("OS::Neutron::Subnet", {"network": net, "cidr": cidr}).id
    if routed:
        router = bench.create("OS::Neutron::Router", {"external_gateway_info": {"network": "public"}}).id
        bench.create("OS::Neutron::RouterInterface", {"router": router, "subnet": subnet})
    return net, subnet


def on(*entries, **more):
    return {**SMALL, "networks": list(entries), **more}


def ports(bench, **filters):
    return bench.cloud.rows("network", "/ports", "ports", filters)


def port_ids(bench, server):
    return {port["id"] for port in ports(bench, device_id=server.id)}


def server_row(bench, server):
    return bench.cloud.call("compute", "GET", f"/servers/{server.id}", microversion="2.26")["server"]


def volume_row(bench, volume_id):
    return bench.cloud.call("block-storage", "GET", f"/volumes/{volume_id}")["volume"]


def act(bench, server, action, body=None):
    bench.cloud.call("compute", "POST", f"/servers/{server.id}/action", {action: body})


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


class Tapped:
    """Stands between one record and the cloud. Notes its calls, and can cut one off before or after it is made."""

    def __init__(self, made):
        self._cloud = made.ctx.cloud
        self.calls = []
        self._cut = None
        made.ctx = replace(made.ctx, cloud=self)

    def __getattr__(self, name):
        return getattr(self._cloud, name)

    def cut(self, method, path_end, *, delivered):
        self._cut = (method, path_end, delivered)

    def sent(self, key):
        return [body[key] for _, _, body in self.calls if body and key in body]

    def writes(self):
        return [f"{method} {path}" for method, path, _ in self.calls if method != "GET"]

    def call(self, service, method, path, body=None, **options):
        self.calls.append((method, path, body))
        if not (self._cut and method == self._cut[0] and path.endswith(self._cut[1])):
            return self._cloud.call(service, method, path, body, **options)
        delivered, self._cut = self._cut[2], None
        if delivered:
            self._cloud.call(service, method, path, body, **options)
        raise Unreachable("The connection broke.")
