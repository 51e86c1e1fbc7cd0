from datetime import timedelta

import pytest
from django.utils import timezone
from django_q.models import OrmQ, Schedule, Task
from django_q.scheduler import scheduler

from stacks.models import Blob, Stack
from stacks.operations.retention import Pruned, prune, schedule_pruning
from tests.fixtures.stack import DrivenStack

NETWORK = "resources: {network: {type: OS::Neutron::Net, properties: {name: %s}}}"
FAILING = "resources: {bad: {type: OS::Heat::TestResource, properties: {fail: true}}}"


@pytest.fixture
def forgetful(settings):
    settings.ANNEAL_KEEP_EVENTS_DAYS = settings.ANNEAL_KEEP_DELETED_DAYS = 0


def test_what_is_recent_stays(stack):
    stack.create(NETWORK % "a")
    stack.delete()

    assert prune() == Pruned(stacks=0, events=0, files=0)


def test_a_deleted_stack_goes_with_the_files_that_only_it_used(stack, actor, cloud, forgetful):
    gone = DrivenStack(actor, "gone")
    gone.create(NETWORK % "shared")
    gone.update(NETWORK % "own")
    gone.delete()
    stack.create(NETWORK % "shared")
    stack.update(NETWORK % "later")

    pruned = prune()

    assert (pruned.stacks, pruned.files, Blob.objects.count()) == (1, 1, 2)
    assert list(Stack.objects.values_list("name", flat=True)) == ["web"]
    assert stack.roll_back(1) == "ROLLBACK_COMPLETE"
    assert cloud.get("network", stack["network"].physical_id)["name"] == "shared"


def test_old_events_go_but_not_those_that_explain_the_present(stack, forgetful):
    stack.create(NETWORK % "a")
    stack.update(FAILING)
    stack.check()

    assert prune().events > 0

    assert set(stack.row.events.values_list("operation__kind", flat=True)) == {"update", "check"}


def test_old_failed_tasks_go(db):
    for days in (1, 30):
        then = timezone.now() - timedelta(days=days)
        Task.objects.create(id=str(days), name=str(days), started=then, stopped=then, success=False)

    prune()

    assert [task.id for task in Task.objects.all()] == ["1"]


def test_the_scheduler_queues_it(transactional_db):
    schedule_pruning()
    schedule_pruning()
    Schedule.objects.update(next_run=timezone.now())

    scheduler()

    assert [(message.task["func"], message.task["args"]) for message in OrmQ.objects.all()] == [
        (f"{prune.__module__}.prune", (60,))
    ]
