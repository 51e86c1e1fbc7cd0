"""A running operation says what it waits for: on its own page, on the stack's, and in the API."""

import re
import time

import pytest
from django.urls import reverse

from stacks.models import Stack
from stacks.operations.stacks.verdicts import STALLED_AFTER
from tests.api.client import Api, member
from tests.engine.templates import LAN

WAITING = """
resources:
  handle: {type: OS::Heat::WaitConditionHandle}
  wait: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, timeout: 600, count: 2}}
"""


@pytest.fixture
def says(operator, stack, project):
    """Returns, for some words, whether the operation's page, the stack's page and the API give them as a wait."""
    api = Api(member(project), project)

    def look_for(text):
        number = stack.row.operation_id
        addresses = reverse("operation", args=[stack.id, number]), reverse("stack", args=[stack.id])
        shown = [re.findall(r"data-waits=.*?</div>", operator.get(address).text, re.S) for address in addresses]
        waits = api.get(f"/stacks/web/{stack.id}/operations/{number}")["operation"]["waiting"]
        return [any(text in reason for reason in reasons) for reasons in (*shown, [wait["reason"] for wait in waits])]

    return look_for


def test_a_wait_for_signals_counts_them_until_it_ends(stack, says):
    stack.create(WAITING, wait=False)
    stack.work()
    assert all(says("0 of 2 received"))

    stack.signal("handle", {"id": "first"})
    stack.work()
    assert all(says("1 of 2 received"))

    stack.signal("handle", {"id": "second"})
    assert (stack.finish(), any(says("received"))) == ("CREATE_COMPLETE", False)


def test_an_operation_that_no_worker_takes_up_says_so(stack, says):
    stack.create(LAN, wait=False)
    assert not any(says("No worker has taken it up"))

    Stack.objects.update(due_at=time.time() - STALLED_AFTER - 1)
    assert all(says("No worker has taken it up"))


def test_a_step_names_the_resource_that_holds_what_it_needs(stack, says):
    port = """
  %s:
    type: OS::Neutron::Port
    depends_on: [%s]
    properties: {network: {get_resource: net}, fixed_ips: [ip_address: 10.0.0.%d]}
"""
    stack.create(LAN + port % ("a", "subnet", 10) + port % ("b", "subnet", 11))
    ports = port % ("a", "subnet", 11) + port % ("b", "subnet, wait", 12)
    stack.update(LAN + ports + WAITING.removeprefix("\nresources:"), wait=False)
    stack.work()
    assert all(says("waits for b, which holds the address 10.0.0.11"))
