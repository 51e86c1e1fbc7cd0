import pytest

from tests.resources.heat.driver import World


@pytest.fixture
def world():
    return World()
