import pytest

from tests.histories.shortcuts import take_shortcuts


@pytest.fixture
def shortcuts(project, monkeypatch, settings, sandbox_server, caplog):
    caplog.set_level("WARNING", "stacks.engine.task")
    take_shortcuts(monkeypatch, settings, sandbox_server)
