import shutil

import pytest
import yaml
from django.core.management import CommandError, call_command

from stacks.operations.errors import Refusal
from tests.processes.installation import Installation


@pytest.fixture(scope="session")
def prepared_home(tmp_path_factory):
    anneal = Installation(tmp_path_factory.mktemp("prepared"))
    anneal.run("setup")
    return anneal.home


@pytest.fixture
def new(tmp_path):
    """An installation that has no home yet."""
    with Installation(tmp_path / "new", ANNEAL_WORKERS="2") as installation:
        yield installation


@pytest.fixture
def anneal(tmp_path, prepared_home):
    """An installation that is set up, and not running."""
    with Installation(tmp_path / "anneal", ANNEAL_WORKERS="2") as installation:
        shutil.copytree(prepared_home, installation.home)
        yield installation


@pytest.fixture
def run(capsys):
    """Runs a command in this process. Gives its exit code and what it said."""

    def run(*arguments):
        try:
            call_command(*arguments)
        except SystemExit as end:
            return end.code, capsys.readouterr().out
        except (CommandError, Refusal) as error:
            return getattr(error, "returncode", 1), str(error)
        return 0, capsys.readouterr().out

    return run


@pytest.fixture
def clouds(run, project, live_server, tmp_path, monkeypatch):
    """Gives a function that adds a cloud to a clouds.yaml for the live server. It takes `clouds-yaml`'s options."""
    entries, file = {}, tmp_path / "clouds.yaml"
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(file))

    def add(name, *options):
        entries.update(yaml.safe_load(run("clouds_yaml", "--project", "demo", "--cloud", name, *options)[1])["clouds"])
        entries[name]["auth"]["auth_url"] = f"{live_server.url}/identity/v3"
        file.write_text(yaml.safe_dump({"clouds": entries}))
        return "--cloud", name

    return add


def refusal(result):
    """Returns the one line with which a command gave up."""
    assert result.returncode != 0
    (sentence,) = result.stderr.splitlines()
    return sentence
