"""Backups, as real processes."""

import json
import tarfile

import pytest
from django.core.management import CommandError, call_command

from tests.management.conftest import refusal
from tests.processes.installation import Installation
from tests.processes.templates import NETWORK


@pytest.mark.process
def test_a_backup_of_a_running_anneal_goes_through_postgresql_and_still_updates_and_deletes(anneal, postgres, tmp_path):
    up, client = anneal.up(), anneal.client()
    stack = client.create("web", NETWORK)
    assert client.outcome(stack) == "CREATE_COMPLETE"
    (network,) = client.things()["network"]
    anneal.run("backup", tmp_path / "sqlite.tar.gz")
    up.stop()

    with Installation(tmp_path / "moved", DATABASE_URL=postgres.url(), ANNEAL_WORKERS="1") as moved:
        moved.run("restore", tmp_path / "sqlite.tar.gz")
        moved.run("rotate-keys")
        moved.up()
        moved.clouds_yaml = anneal.clouds_yaml  # the API secrets came along
        client = moved.client()
        client.update(stack, NETWORK, label="second")
        assert client.outcome(stack) == "UPDATE_COMPLETE"
        moved.run("backup", tmp_path / "postgres.tar.gz")
        client.delete(stack)
        assert client.outcome(stack) == "DELETE_COMPLETE"
        assert client.things() == {}

    with Installation(tmp_path / "back", ANNEAL_WORKERS="1") as back:
        back.run("restore", tmp_path / "postgres.tar.gz")
        assert "not empty" in refusal(back.run("restore", tmp_path / "sqlite.tar.gz", check=False))
        back.up()
        client = back.client()
        assert client.things()["network"] == [{**network, "name": "second"}]
        assert json.loads(back.run("doctor", "--json").stdout) == {"findings": []}
        client.update(stack, NETWORK, label="third")
        assert client.outcome(stack) == "UPDATE_COMPLETE"
        assert [(row["id"], row["name"]) for row in client.things()["network"]] == [(network["id"], "third")]
        client.delete(stack)
        assert client.outcome(stack) == "DELETE_COMPLETE"
        assert client.things() == {}
    assert (tmp_path / "postgres.tar.gz").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("damage", [lambda data: data[:-5], lambda data: b"text", lambda data: data])
def test_what_is_not_a_whole_backup_restores_nothing(settings, tmp_path, damage):
    settings.ANNEAL_HOME, file = tmp_path / "home", tmp_path / "backup.tar.gz"
    with tarfile.open(file, "w:gz") as tar:
        tar.add(__file__, "keys.json")
    file.write_bytes(damage(file.read_bytes()))

    with pytest.raises(CommandError, match="is not a whole backup"):
        call_command("restore", file)

    assert [path.name for path in settings.ANNEAL_HOME.iterdir()] == ["use.lock"]
