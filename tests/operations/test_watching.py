import pytest
from django_q.models import Schedule

from stacks.operations.errors import BadRequest
from stacks.operations.watching import set_watch
from tests.engine.templates import VOLUME


def test_a_schedule_goes_with_its_stack(stack):
    stack.create(VOLUME)
    set_watch(stack.actor, stack.row, check_minutes=5)
    assert Schedule.objects.get().minutes == 5
    stack.delete()
    assert not Schedule.objects.exists()


def test_a_webhook_needs_an_allowed_host(stack):
    stack.create(VOLUME)
    with pytest.raises(BadRequest, match="ANNEAL_ALLOWED_URL_HOSTS"):
        set_watch(stack.actor, stack.row, check_minutes=None, webhook_url="https://hooks.example.com/x")


def test_changing_the_receivers_does_not_put_off_the_next_check(stack):
    stack.create(VOLUME)
    set_watch(stack.actor, stack.row, check_minutes=5)
    due = Schedule.objects.get().next_run
    set_watch(stack.actor, stack.row, check_minutes=5, emails=["ops@example.com"])
    assert Schedule.objects.get().next_run == due
