import inspect

import pytest

from stacks.sandbox import Sandbox


@pytest.fixture
def paced(sandbox_server, monkeypatch):
    """Runs the sandbox at its default pace, so that things pass through states such as BUILD."""
    monkeypatch.setattr(sandbox_server.app, "pace", inspect.signature(Sandbox).parameters["pace"].default)
