"""What is asked for, refused or left out."""

import pytest

from resources.contract import Unreachable
from stacks.models import Project, Role, Stack
from stacks.operations.access import Actor
from stacks.operations.errors import Absent, BadRequest, Conflict, Forbidden
from stacks.operations.importing import heat_stacks
from stacks.operations.stacks import handover
from tests.fixtures.heat import NETWORK, SUBNET, with_subnet
from tests.fixtures.stack import DrivenStack

HIDDEN = """
parameters: {word: {type: string, hidden: true}}
resources: {network: {type: OS::Neutron::Net, properties: {name: {get_param: word}}}}
"""


@pytest.fixture
def hiding(heat, cloud):
    made = heat.stack("shop", HIDDEN, environment={"parameters": {"word": "sesame42"}}, hidden=["word"])
    made.has("network", "OS::Neutron::Net", cloud.add("network", name="sesame42"), {"name": "sesame42"})


def test_a_hidden_parameter_is_asked_for_and_checked(hiding, preview, move, stack):
    assert (preview().hidden, preview().records) == (("word",), ())
    with pytest.raises(Conflict, match="given for word is not the one that Heat used in name of network"):
        move(hidden={"word": "wrong-one"})
    move(hidden={"word": "sesame42"})
    assert stack.check() == "CHECK_COMPLETE"


def test_nothing_is_asked_where_heat_exports(hiding, heat, move, stack):
    heat.exports = True
    assert (move().hidden, stack.row.parameters["word"]) == ((), "sesame42")


def test_an_unsupported_type_is_named_and_can_be_left_in_the_cloud(heat, cloud, preview, move, stack):
    template = NETWORK + SUBNET + "  queue: {type: OS::Zaqar::Queue}\noutputs: {queue: {value: {get_resource: queue}}}"
    with_subnet(heat, cloud, template)[0].has("queue", "OS::Zaqar::Queue", "jobs")
    assert preview().unsupported == ("OS::Zaqar::Queue",) and "OS::Zaqar::Queue" in preview().refusals[0]
    (gap,) = move(leave_unsupported=True).gaps
    assert (gap.path, stack.outputs()) == ("queue", {"queue": "jobs"})


def test_a_stack_is_imported_once_until_it_is_abandoned_here(heat, cloud, move, stack):
    made, _, subnet = with_subnet(heat, cloud)
    move()
    with pytest.raises(Conflict, match="here already, as shop"):
        move(name="again")
    handover.abandon(stack.actor, stack.row)
    move()
    assert (stack.id, stack["subnet"].physical_id, stack.check()) == (made.id, subnet, "CHECK_COMPLETE")


def test_a_thing_that_another_record_owns_is_refused(heat, actor, move):
    (other := DrivenStack(actor, "other")).create(NETWORK)
    heat.stack("shop", NETWORK).has("network", "OS::Neutron::Net", other["network"].physical_id)
    with pytest.raises(Conflict, match="belongs to network of stack other"):
        move()
    assert Stack.objects.count() == 1


def test_a_nested_stack_cannot_take_the_id_of_a_record(heat, actor, preview):
    (other := DrivenStack(actor, "other")).create(NETWORK)
    made = heat.stack("shop", "resources: {inner: {type: inner.yaml}}", files={"inner.yaml": "{}"})
    inner = made.nests("inner", "inner.yaml")
    inner.id = made.rows[0]["physical_resource_id"] = other["network"].id
    assert "is part of a stack that is here already" in preview().refusals[0]


def test_a_taken_name_needs_another(heat, cloud, actor, preview, move, stack):
    DrivenStack(actor, "shop").create("{}")
    with_subnet(heat, cloud)
    assert "another name" in preview().refusals[0]
    move(name="shop2")
    assert stack.row.name == "shop2"


def test_a_running_stack_is_taken_only_if_it_is_said_to_be_stuck(heat, cloud, preview, move, stack):
    with_subnet(heat, cloud, status="UPDATE_IN_PROGRESS")
    assert "UPDATE_IN_PROGRESS in Heat" in preview().refusals[0]
    move(stuck=True)
    assert (stack.row.full_status, stack.retry(), cloud.writes()) == ("UPDATE_FAILED", "UPDATE_COMPLETE", [])


def test_only_what_was_previewed_is_taken(heat, cloud, preview, move):
    _, _, subnet = with_subnet(heat, cloud)
    shown = preview()
    assert (shown.checksum, Stack.objects.count()) == (preview().checksum, 0)
    cloud.remove("subnet", subnet)
    with pytest.raises(Conflict, match="changed since the preview"):
        move(checksum=shown.checksum)


def test_a_cloud_that_does_not_answer_stops_the_import(heat, cloud, preview):
    with_subnet(heat, cloud)
    cloud.fault("GET", "/subnets/*", count=9)
    assert "subnet could not be looked at" in preview().refusals[0]


def test_an_unknown_stack_and_a_server_that_is_not_heat(heat, preview):
    with pytest.raises(Absent, match="has no stack shop"):
        preview()
    heat.answer = lambda path, query: {"servers": []}
    with pytest.raises(Unreachable, match="does not answer as Heat does"):
        preview()


@pytest.mark.parametrize("url", ["{}", "{}/?a=b", "file:///etc", "nonsense", "http://user@{host}"])
def test_the_token_goes_to_no_address_that_is_not_allowed(heat, actor, settings, url):
    settings.ANNEAL_ALLOWED_URL_HOSTS = [] if url == "{}" else [heat.host]
    with pytest.raises(BadRequest):
        heat_stacks(actor, url.format(heat.url, host=heat.host))
    assert heat.tokens == set()


def test_a_host_of_the_catalog_is_trusted_from_an_admin_alone(heat, cloud, project, settings):
    settings.ANNEAL_ALLOWED_URL_HOSTS = []
    bound = Project.objects.create(name="bound", cloud=cloud.config, cloud_tenant=cloud.tenant)
    heat.stack("shop")
    for written in (heat.url, f"{heat.url}/v1", f"{heat.url}/v1/{cloud.tenant}/"):
        address, (listed,) = heat_stacks(Actor("ada", bound, Role.ADMIN), written)
        assert (address, listed.name) == (f"{heat.url}/v1/{cloud.tenant}", "shop")
    with pytest.raises(Forbidden):
        heat_stacks(Actor("bob", bound, Role.OPERATOR), heat.url)
    with pytest.raises(Forbidden):
        heat_stacks(Actor("eve", bound, Role.VIEWER))
