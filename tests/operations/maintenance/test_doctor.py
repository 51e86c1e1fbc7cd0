import time

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from stacks.models import Blob, Stack, StoredRecord
from stacks.operations.maintenance.doctor import examine
from tests.fixtures.stack import DrivenStack

TEMPLATE = "resources: {one: {type: OS::Heat::None}}"


def found():
    return [f"{finding.subject}: {finding.problem}" for finding in examine()]


def test_sound_stacks_give_no_finding(stack):
    stack.create(TEMPLATE)
    stack.update("resources: {}", wait=False)

    assert found() == []


def test_more_stacks_take_no_more_queries(actor):
    def queries(names):
        for name in names:
            DrivenStack(actor, name).create(TEMPLATE)
        with CaptureQueriesContext(connection) as captured:
            assert found() == []
        return len(captured)

    assert queries("a") == queries("bcdef")


@pytest.mark.parametrize(
    ("table", "finding"),
    [(StoredRecord, "one is wanted, and has no current record"), (Blob, "a file of revision 1 is missing")],
)
def test_lost_rows_are_found(stack, table, finding):
    stack.create(TEMPLATE)
    table.objects.all().delete()

    assert found() == [f"demo/web: {finding}"]


def test_data_under_another_key_is_found(stack, settings):
    stack.create(TEMPLATE)
    settings.ANNEAL_DATA_KEYS = ["00" * 32]

    assert found() == ["demo/web: it holds data that no key opens"]


def test_a_queue_that_nobody_serves_is_found(stack):
    stack.create(TEMPLATE, wait=False)
    Stack.objects.update(due_at=time.time() - 600)

    assert [line.partition(",")[0] for line in found()] == ["queue: no worker is working"]
