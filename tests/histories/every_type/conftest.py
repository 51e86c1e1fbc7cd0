import contextlib
import os

import pytest

from tests.fixtures.sandbox import Operator
from tests.histories.every_type.clock import skip_waits
from tests.histories.every_type.clouds import Outsider, Real, Simulated
from tests.histories.every_type.tenants import entry_named, new_tenant
from tests.resources.conftest import require

PACE = 1.0  # seconds of the skipping clock for which a passing state lasts


@pytest.fixture
def make_sandbox(project, sandbox_server):
    return lambda admin: Simulated(Operator(sandbox_server), admin)


@pytest.fixture
def passing_states(shortcuts, sandbox_server, monkeypatch):
    skip_waits(monkeypatch)
    monkeypatch.setattr(sandbox_server.app, "pace", PACE)
    monkeypatch.setattr("stacks.worker.leases.SHORTEST_LOOK", 2 * PACE)
    for name, value in {"SHORTEST_POLL": 0.6 * PACE, "POLL_SHARE": 0.5, "LONGEST_POLL": 600}.items():
        monkeypatch.setattr(f"stacks.engine.runtime.calls.{name}", value)


@pytest.fixture
def real_cloud_for():
    """Given a case, returns what makes its cloud: a new tenant of the one that ANNEAL_TEST_CLOUD names."""
    member, admin = (entry_named(os.environ[name]) for name in ("ANNEAL_TEST_CLOUD", "ANNEAL_TEST_ADMIN_CLOUD"))

    def for_case(case):
        if unserved := {"image URL", "share servers"}.intersection(case.needs):
            with contextlib.closing(Outsider(admin)) as client:
                require(client, min(unserved))
        user = (admin, "admin") if case.admin else (member, "member")
        return lambda _: Real(tenants.enter_context(new_tenant(admin, *user)))

    with contextlib.ExitStack() as tenants:
        yield for_case
