"""A backup that an earlier release wrote is restored, and the tasks that it had queued and scheduled are run."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.processes.installation import Installation
from tests.processes.services import wait_for

pytestmark = pytest.mark.process


def query(anneal, sql):
    with closing(sqlite3.connect(anneal.home / "anneal.db", timeout=30)) as database, database:
        return database.execute(sql).fetchall()


def statuses(client):
    return {s["stack_name"]: s["stack_status"] for s in client.heat("GET", "/stacks?show_deleted=true")["stacks"]}


@pytest.mark.parametrize("backup", sorted(Path(__file__).parent.glob("backup-*.tar.gz")), ids=lambda path: path.name)
def test_the_queued_create_the_scheduled_check_and_the_pruning_of_a_backup_are_run(backup, tmp_path):
    with Installation(tmp_path, ANNEAL_WORKERS="1") as anneal:
        anneal.run("restore", backup)
        assert query(anneal, "SELECT COUNT(*) FROM django_q_ormq") == [(1,)]
        query(anneal, "UPDATE stacks_stack SET deleted_at = '2020-01-01' WHERE name = 'deleted'")
        anneal.up()
        client = anneal.client()

        anneal.run_schedules()

        wanted = {"queued": "CREATE_COMPLETE", "watched": "CHECK_COMPLETE"}
        wait_for(lambda: statuses(client) == wanted, "the stored tasks to be run")
        assert len(client.things()["network"]) == 2
        # A sweep would have rescued the create from a task that failed. Only failed tasks leave a result.
        assert query(anneal, "SELECT func, result FROM django_q_task") == []
