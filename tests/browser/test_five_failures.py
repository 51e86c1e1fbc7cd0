"""Each example is launched, broken and mended by clicking. The cloud is asked what became of things."""

import pytest

from stacks.models import Role, Stack
from tests.fixtures.browser import MOST_CLICKS, PASSWORD

pytestmark = pytest.mark.usefixtures("worker")


@pytest.fixture
def launched(stack):
    def launch(visitor, example):
        visitor.launch(example)
        stack.id = Stack.objects.get(name=example).id
        return stack.ids()

    return launch


@pytest.fixture
def operator(visit):
    return visit(role=Role.OPERATOR)


def apply(visitor, step, state):
    visitor.click(step)
    visitor.click("Update the stack")
    visitor.waits_for(state)


def test_a_stray_port_breaks_an_update_and_a_rollback_finds_the_same_subnet(visit, launched, stack, cloud):
    ada = visit(role=Role.OPERATOR, signed_in=False)
    ada.sign_in("ada", PASSWORD)
    before = launched(ada, "stray-port")
    ada.click("Add a stray port")
    apply(ada, "Apply the breaking update", "Update failed")

    ada.start_at_the_list()
    ada.sees("network/subnet")
    ada.click("stray-port")
    ada.sees(f"port JUNK ({cloud.find('port', name='JUNK')[0]['id']}), which no stack owns", "#diagnosis")
    ada.click("Roll back to revision 1")
    ada.confirm("Roll back")
    ada.waits_for("Rolled back")

    assert ada.clicks <= MOST_CLICKS
    assert (cloud.ids("network"), cloud.ids("subnet")) == ([before["network/net"]], [before["network/subnet"]])
    assert (
        cloud.get("port", stack["endpoint/port"].physical_id)["fixed_ips"][0]["subnet_id"] == before["network/subnet"]
    )


@pytest.mark.parametrize("way", ["back", "forward"])
def test_a_new_mandatory_parameter_traps_nothing(operator, launched, stack, way):
    before = launched(operator, "new-parameter")
    apply(operator, "Apply the breaking update", "Update failed")

    operator.start_at_the_list()
    operator.click("new-parameter")
    if way == "back":
        operator.click("Roll back to revision 1")
        operator.confirm("Roll back")
        operator.waits_for("Rolled back")
    else:
        apply(operator, "Apply the mended update", "Updated")

    assert operator.clicks <= MOST_CLICKS
    assert stack.outputs()["sizes"] == (["unsized", "unsized"] if way == "back" else ["small", "large"])
    assert stack.ids().items() >= before.items()


def test_a_renamed_type_keeps_its_group(operator, launched, stack, cloud):
    before = launched(operator, "renamed-type")

    operator.start_at_the_list()
    operator.click("renamed-type")
    apply(operator, "Rename the type", "Updated")

    assert operator.clicks <= MOST_CLICKS
    operator.sees("OS::Heat::SoftwareDeploymentGroup", "#resources")
    assert before["rollout/app"] and stack.ids() == before
    assert cloud.ids("server") == [before["server"]]


def test_a_server_follows_its_replaced_port(operator, launched, stack, cloud):
    before = launched(operator, "replaced-port")

    operator.start_at_the_list()
    operator.click("replaced-port")
    operator.click("Move the port")
    operator.sees("forces replacement", ".step[data-path=port]")
    operator.click("Update the stack")
    operator.waits_for("Updated")

    assert operator.clicks <= MOST_CLICKS
    assert cloud.ids("server") == [before["server"]]
    assert cloud.ports_of(before["server"]) == [stack["port"].physical_id]
    assert cloud.get("port", stack["port"].physical_id)["network_id"] == before["green"]
    assert cloud.get("port", before["port"]) is None


def test_a_check_keeps_the_output_that_the_repair_needs(operator, launched, stack, cloud):
    before = launched(operator, "lost-outputs")
    address = stack.outputs()["first_address"]
    operator.click("Delete the server")
    operator.click("Check the stack")
    operator.waits_for("Missing")

    operator.start_at_the_list()
    operator.click("lost-outputs")
    operator.click("Put things back", "#diagnosis")
    operator.confirm("Put things back")
    operator.waits_for("Updated")

    assert operator.clicks <= MOST_CLICKS
    assert {s["name"]: s["id"] for s in cloud.find("server")} == {
        "first": before["first/server"],
        address: stack["second/server"].physical_id,
    }


def test_the_web_tier_grows_and_a_server_marked_unhealthy_is_replaced(operator, launched, stack, cloud):
    launched(operator, "web-tier")
    apply(operator, "Add a server", "Updated")
    before = stack.ids()

    operator.start_at_the_list()
    operator.click("web-tier")
    operator.click("server", "[data-path='web/2/server']")
    operator.click("Mark unhealthy")
    operator.click("Replace now")
    operator.confirm("Mark unhealthy and replace")
    operator.waits_for("Updated")

    assert operator.clicks <= MOST_CLICKS
    assert {path for path, now in stack.ids().items() if now != before[path]} == {"web/2/server"}
    assert cloud.get("server", before["web/2/server"]) is None
    assert cloud.ports_of(stack["web/2/server"].physical_id) == [before["web/2/port"]]
