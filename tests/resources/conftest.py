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


@pytest.fixture
def bench(benches):
    return benches()


def require(cloud, need):
    service, _, feature = need.partition(":")
    asked = {"microversion" if feature[:1].isdigit() else "extension": feature or None}
    if not cloud.supports(service, **asked):
        if os.environ.get("ANNEAL_TEST_CLOUD"):
            pytest.skip(f"the cloud lacks {need}")
        pytest.fail(f"the sandbox lacks {need}")
