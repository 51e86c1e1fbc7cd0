"""The cloud that types are tested on: the sandbox, unless ANNEAL_TEST_CLOUD names an entry of clouds.yaml."""

import functools
import os

import pytest

from resources.cloud import OpenStack
from tests.resources.bench import Bench


class Outsider(OpenStack):
    """The bench's client. Beside a stack, it stands for a person at work by hand, whose calls pass no gate."""

    _send = OpenStack._send


@functools.cache
def _real(name):
    from openstack.config import OpenStackConfig

    return Outsider(OpenStackConfig().get_one(name).config)


@pytest.fixture
def benches(request):
    """Makes a bench, for a member or an admin. All that it made is deleted after the test."""

    def make(*, admin=False, needs=()):
        if not os.environ.get("ANNEAL_TEST_CLOUD"):
            sandbox = request.getfixturevalue("cloud")
            cloud = Outsider(sandbox.admin_config if admin else sandbox.config)
            request.addfinalizer(cloud.close)
        elif name := os.environ.get("ANNEAL_TEST_ADMIN_CLOUD" if admin else "ANNEAL_TEST_CLOUD"):
            cloud = _real(name)
        else:
            pytest.skip("ANNEAL_TEST_ADMIN_CLOUD is not set")
        for need in needs:
            require(cloud, need)
        bench = Bench(cloud)
        request.addfinalizer(bench.clear)
        return bench

    return make


class LastingBench(Bench):
    """Makes each thing once, and gives it again to whoever asks for the same."""

    def create(self, type_name, properties):
        wanted = (type_name, self.values(type_name, properties))
        same = [made for made in self.made if (made.kind.type_name, made.thing.values) == wanted]
        return same[0] if same else super().create(type_name, properties)


@pytest.fixture(scope="session")
def lasting_bench():
    """On a real cloud, a member's bench for what takes long to make. The sandbox needs none."""
    name = os.environ.get("ANNEAL_TEST_CLOUD")
    bench = name and LastingBench(_real(name))
    yield bench
    if bench:
        bench.clear()


@pytest.fixture
def bench(benches):
    return benches()


def require(cloud, need):
    service, _, feature = need.partition(":")
    asked = {"microversion" if feature[:1].isdigit() else "extension": feature or None}
    asking = {"backups": _has_backups, "image URL": _has_an_image_url, "share servers": _has_share_servers}.get(need)
    if not (asking(cloud) if asking else cloud.supports(service, **asked)):
        if os.environ.get("ANNEAL_TEST_CLOUD"):
            pytest.skip(f"the cloud lacks {need}")
        pytest.fail(f"the sandbox lacks {need}")


def _has_backups(cloud):
    """Only an admin can ask Cinder whether its backup service runs."""
    if not os.environ.get("ANNEAL_TEST_CLOUD"):
        return True
    admin = os.environ.get("ANNEAL_TEST_ADMIN_CLOUD")
    return admin and _real(admin).rows("block-storage", "/os-services", "services", {"binary": "cinder-backup"})


def _has_an_image_url(cloud):
    """A real Glance is sent only to a server that whoever runs the tests has named."""
    return os.environ.get("ANNEAL_TEST_IMAGE_URL") or not os.environ.get("ANNEAL_TEST_CLOUD")


def _has_share_servers(cloud):
    if not os.environ.get("ANNEAL_TEST_CLOUD"):
        return True
    pools = cloud.rows("shared-file-system", "/scheduler-stats/pools/detail", "pools")
    return any(pool["capabilities"]["driver_handles_share_servers"] for pool in pools)
