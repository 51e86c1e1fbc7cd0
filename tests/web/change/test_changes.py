"""Repairs, actions and settings, each from its page to its effect."""

import pytest
from django.urls import reverse

from stacks.models import Watch
from tests.web.conftest import words

TWO = """
resources:
  net: {type: OS::Neutron::Net, properties: {name: shop}}
  server: {type: OS::Nova::Server, properties: {image: cirros, flavor: m1.tiny, networks: [allocate_network: none]}}
"""


@pytest.fixture
def do(admin, stack):
    """Opens a page of the stack, confirms it, and lets the operation run."""

    def open_and_confirm(route, query=None, *arguments, **fields):
        page = admin.get(reverse(route, args=[stack.id, *arguments]), query)
        answer = admin.confirm(page, **{"reason": "because", **fields})
        stack.work()
        return words(answer)

    return open_and_confirm


def test_a_repair_needs_a_reason_and_records_it(do, stack, admin):
    stack.create(TWO)
    assert "needs a reason" in do("mark-unhealthy", {"path": ["net", "server"]}, reason=" ")
    assert not stack["net"].marked

    do("mark-unhealthy", {"path": ["net", "server"]}, reason="both act up")
    assert stack["net"].marked and stack["server"].marked
    assert "both act up" in admin.text(reverse("history", args=[stack.id]))


def test_a_repair_can_be_undone_from_its_page(do, stack, admin):
    stack.create(TWO)
    do("move", {"path": "net", "to": "network"})
    repair = stack.row.operations.latest("id")
    assert "path net network" in admin.text(reverse("operation", args=[stack.id, repair.id]))

    do("undo", {"operation": repair.id})
    assert set(stack.ids()) == {"net", "server"}


def test_a_relink_keeps_a_wrong_id_in_its_field(do, stack, admin, cloud):
    stack.create(TWO)
    cloud.remove("network", stack["net"].physical_id)
    wrong = admin.get(reverse("relink", args=[stack.id]), {"path": "net", "physical_id": "nothing"})
    assert 'value="nothing"' in wrong.text and 'role="alert"' in wrong.text and 'id="confirm"' not in wrong.text

    restored = cloud.add_network(name="shop")
    do("relink", {"path": "net", "physical_id": restored, "go_on": 1})
    assert cloud.ids("network") == [restored] == [stack["net"].physical_id]


def test_drift_is_shown_by_property_and_put_back(do, stack, admin, cloud):
    stack.create(TWO)
    net = stack["net"].physical_id
    cloud.change("network", net, name="by-hand")
    stack.check()
    assert "Property Should be Is name shop by-hand" in admin.text(reverse("stack", args=[stack.id]))
    assert "name Drifted shop shop by-hand" in admin.text(reverse("resource", args=[stack.id]), path="net")

    do("retry")
    assert cloud.get("network", net)["name"] == "shop"


def test_a_stale_repair_does_nothing(stack, admin, cloud):
    stack.create(TWO)
    cloud.change("network", stack["net"].physical_id, name="by-hand")
    stack.check()
    page = admin.get(reverse("retry", args=[stack.id]))
    cloud.remove("network", stack["net"].physical_id)

    assert "This is the new one" in words(admin.confirm(page, reason="drift"))
    assert not stack.row.busy


def test_protection_stops_a_delete_until_it_is_lifted(do, stack, cloud):
    stack.create(TWO)
    do("protect", {"path": "server"})
    assert "protected" in do("delete")
    assert cloud.ids("server")

    do("unprotect", {"path": "server"})
    do("delete")
    assert cloud.everything() == {}


def test_suspend_and_resume(do, stack, admin, cloud):
    stack.create(TWO)
    do("suspend")
    assert cloud.get("server", stack["server"].physical_id)["status"] == "SUSPENDED"

    admin.post(reverse("resume", args=[stack.id]))
    stack.finish()
    assert cloud.get("server", stack["server"].physical_id)["status"] == "ACTIVE"


def test_a_snapshot_is_taken_restored_and_deleted(do, stack, admin, cloud):
    stack.create(TWO)
    admin.post(reverse("take-snapshot", args=[stack.id]), {"name": "friday"})
    stack.finish()
    assert "friday" in admin.text(reverse("snapshots", args=[stack.id]))
    snapshot = stack.row.snapshots.get()

    do("restore-snapshot", None, snapshot.id)
    assert [cloud.get("server", stack["server"].physical_id)["image"]["id"]] == cloud.ids("image")
    do("delete-snapshot", None, snapshot.id)
    assert cloud.ids("image") == []


def test_a_hook_is_shown_and_cleared(stack, admin, cloud):
    stack.create(TWO, registry={"resources": {"net": {"hooks": "pre-create"}}}, wait=False)
    stack.work(longest_wait=1)
    assert "net waits at its pre-create hook" in admin.text(reverse("stack", args=[stack.id]))
    assert cloud.ids("network") == []

    admin.post(reverse("clear-hook", args=[stack.id]), {"path": "net", "hook": "pre-create"})
    assert stack.finish() == "CREATE_COMPLETE"


WAITING = """
resources:
  net: {type: OS::Neutron::Net}
  handle: {type: OS::Heat::WaitConditionHandle, depends_on: net}
  wait: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, timeout: 600}}
"""


def test_a_signal_ends_a_wait(do, stack):
    stack.create(WAITING, wait=False)
    stack.work()
    assert "is not JSON" in do("signal", {"path": "handle"}, message="{oops")

    do("signal", {"path": "handle"}, message='{"status": "SUCCESS"}')
    assert stack.row.full_status == "CREATE_COMPLETE"


def test_cancel_stops_and_leaves_what_was_made(do, stack, cloud):
    stack.create(WAITING, wait=False)
    stack.work()
    do("cancel")
    assert (stack.row.full_status, len(cloud.ids("network"))) == ("CREATE_FAILED", 1)


def test_the_rollback_after_a_cancel_is_previewed_before_it_deletes(stack, admin, cloud):
    stack.create(WAITING, wait=False)
    stack.work()
    preview = admin.confirm(admin.get(reverse("cancel", args=[stack.id])), rollback="1")
    assert (stack.work(), len(cloud.ids("network"))) == ("CREATE_FAILED", 1)
    assert "Roll back to nothing" in words(preview) and 'data-path="net"' in preview.text

    admin.confirm(preview, reason="wrong template")
    assert (stack.work(), cloud.ids("network")) == ("ROLLBACK_COMPLETE", [])


def test_a_refused_action_leads_back_to_the_stack(stack, admin):
    stack.create(WAITING, wait=False)
    assert "already has an action" in words(admin.post(reverse("check", args=[stack.id]), follow=True))


def test_watching_is_saved_and_a_bad_address_is_kept_in_its_field(stack, operator, settings):
    settings.ANNEAL_ALLOWED_URL_HOSTS = ["hooks.example.org"]
    stack.create("resources: {}")
    fields = {"check_minutes": 30, "webhook_url": "https://hooks.example.org/a", "emails": "a@example.org, nobody"}
    refused = operator.post(reverse("watch", args=[stack.id]), fields)
    assert "nobody is not an email address" in words(refused) and fields["emails"] in refused.text

    operator.post(reverse("watch", args=[stack.id]), fields | {"emails": "a@example.org, b@example.org"})
    watch = Watch.objects.get()
    assert (watch.check_minutes, watch.emails) == (30, ["a@example.org", "b@example.org"])


@pytest.mark.parametrize(
    ("message", "said"),
    [
        ('{"data": NaN}', "is not JSON"),
        ("[" * 200 + "]" * 200, "than the limit"),
        (f'"{"x" * 2**20}"', "than the limit"),
    ],
    ids=["NaN", "deep", "large"],
)
def test_a_signal_from_the_dashboard_has_the_limits_of_any_other(operator, stack, message, said):
    stack.create("resources: {handle: {type: OS::Heat::WaitConditionHandle}}")
    page = operator.get(reverse("signal", args=[stack.id]), {"path": "handle"})

    assert said in words(operator.confirm(page, message=message))
    assert ("handle", "SIGNAL_COMPLETE") not in stack.events()
