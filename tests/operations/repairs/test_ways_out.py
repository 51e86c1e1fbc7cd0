"""From every state, what the diagnosis offers leads to a sound stack. The fault stays unless a case lifts it."""

import contextlib

import pytest

from resources.registry import all_types
from stacks.hot import Invalid, Source
from stacks.models import Project
from stacks.operations.repairs import Request, diagnose, make_repair
from stacks.operations.stacks import actions, changes
from stacks.operations.stacks.adoption import adopt_stack
from stacks.operations.stacks.protection import protect
from tests.engine.templates import DEPLOYED, FAILING, LAN, SCALING, SERVER, VOLUME
from tests.fixtures.stack import hot

NOTHING = "resources: {}"
NAMED = VOLUME.replace("size: 1", "size: 1, name: data")
REPLACED = SERVER.replace("flavor:", "user_data: new, flavor:")
HANGING = "  slow: {type: OS::Heat::TestResource, properties: {action_wait_secs: {create: 600}}}\n"
CASES = []


def case(function):
    """Registers a case: a function that breaks a stack, and returns the last resort that it needs, if any."""
    CASES.append(function)
    return function


def uninstall(patch, type_name):
    patch.delitem(all_types(), type_name)


@case
def a_failed_create(stack, cloud, patch):
    stack.create(VOLUME + FAILING % "volume")


@case
def a_failed_boot_that_uses_up_the_quota(stack, cloud, patch):
    stack.create(LAN)
    cloud.set_quota(instances=1)
    cloud.fault("POST", "/servers", "error", count=1)
    stack.update(SERVER)
    assert stack.retry() == "UPDATE_COMPLETE"
    stack.mark("server")


@case
def a_delete_that_is_refused(stack, cloud, patch):
    stack.create(VOLUME + FAILING % "volume")
    cloud.fault("DELETE", "/volumes/*", status=403)
    stack.delete()


@case
def an_early_delete_that_is_refused(stack, cloud, patch):
    key = "resources: {key: {type: OS::Nova::KeyPair, properties: {name: door}}}"
    stack.create(key)
    cloud.fault("DELETE", "/os-keypairs/*", status=403)
    stack.mark("key")
    stack.retry()


@case
def a_broken_server_whose_delete_deployment_is_never_answered(stack, cloud, patch):
    stack.create(SERVER.replace("flavor:", "user_data_format: SOFTWARE_CONFIG, flavor:") + DEPLOYED % "DELETE")
    stack.mark("server")
    stack.retry(wait=False)
    stack.work()
    stack.signal("deployment", {"deploy_status_code": 1})
    stack.finish()
    assert Request("skip", ("deployment",), go_on=True) in [o.request for o in diagnose(stack.actor, stack.row).offers]
    stack.do(make_repair, Request("skip", ("deployment",)), "its agent is dead")


@case
def a_marked_server_on_a_dead_host(stack, cloud, patch):
    stack.create(SERVER)
    patch.setattr("resources.nova.servers.interfaces.ASK_AGAIN", 0)
    cloud.fault("DELETE", "/servers/*/os-interface/*", "stall")
    stack.mark("server")
    assert stack.retry() == "UPDATE_COMPLETE"
    assert cloud.ports_of(*cloud.ids("server")) == [stack["port"].physical_id]
    stack.mark("net")


@case
def a_failed_return_to_an_earlier_revision(stack, cloud, patch):
    stack.create(LAN)
    stack.update(NOTHING)
    cloud.fault("POST", "/networks", status=403)
    stack.roll_back(1)
    assert changes.forward_revision(stack.row).number == 2


@case
def a_rollback_that_failed_twice(stack, cloud, patch):
    stack.create(LAN)
    cloud.fault("POST", "/volumes", status=403, count=1)
    stack.update(LAN.replace("10.0.0.0/24", "10.0.0.0/23") + VOLUME.removeprefix("resources:\n"))
    cloud.fault("POST", "/subnets", status=403, containing="/24")
    assert [stack.roll_back(), stack.roll_back()] == ["ROLLBACK_FAILED"] * 2
    assert changes.forward_revision(stack.row).number == 2


@case
def a_cancelled_update(stack, cloud, patch):
    stack.create(VOLUME)
    stack.update(VOLUME + HANGING, wait=False)
    stack.work()
    stack.do(changes.cancel, rollback=False)


@case
def a_superseded_delete(stack, cloud, patch):
    stack.create(VOLUME + HANGING.replace("create", "delete"))
    stack.delete(wait=False)
    stack.work()
    stack.do(actions.force_recover)


@case
def a_timeout(stack, cloud, patch):
    stack.create(NOTHING)
    patch.setattr("stacks.engine.task.DEFAULT_TIMEOUT_MINUTES", 0.002)
    stack.update("resources:\n" + HANGING)


@case
def protected(stack, cloud, patch):
    stack.create(VOLUME)
    stack.do(protect, "volume", on=True)
    stack.update(NOTHING)
    assert "delete" not in [offer.request.name for offer in diagnose(stack.actor, stack.row).offers]


@case
def protected_and_marked(stack, cloud, patch):
    stack.create(VOLUME)
    stack.do(protect, on=True)
    stack.mark("volume")


@case
def restricted(stack, cloud, patch):
    registry = {"resources": {"volume": {"restricted_actions": ["update", "replace"]}}}
    stack.create(VOLUME, registry=registry)
    stack.update(NAMED, registry=registry)


@case
def immutable(stack, cloud, patch):
    stack.create(VOLUME)
    patch.setattr(all_types()["OS::Cinder::Volume"].__class__, "properties", _with_immutable_name())
    stack.update(NAMED)
    assert stack.causes[0].kind == "Immutable"


def _with_immutable_name():
    properties = all_types()["OS::Cinder::Volume"].properties
    return {**properties, "name": type(properties["name"])(immutable=True)}


@case
def broken_data(stack, cloud, patch):
    stack.create(VOLUME)
    cloud.tamper("volume", stack["volume"].physical_id, status="error")
    stack.retry(converge=True)


@case
def drift_that_cannot_be_put_back(stack, cloud, patch):
    stack.create(SERVER.replace("flavor:", "flavor_update_policy: REPLACE, flavor:"))
    cloud.act("server", stack["server"].physical_id, "resize", {"flavorRef": "2"})
    cloud.act("server", stack["server"].physical_id, "confirmResize")
    stack.check()


@case
def an_external_resource_that_is_gone(stack, cloud, patch):
    volume = cloud.add("volume")
    stack.create(f"resources: {{volume: {{type: OS::Cinder::Volume, external_id: {volume}}}}}")
    cloud.remove("volume", volume)
    stack.check()


@case
def a_check_in_another_tenant(stack, cloud, patch):
    stack.create(LAN)
    other = type(cloud)(cloud.served)
    Project.objects.update(cloud=other.config, cloud_tenant=other.tenant)
    stack.check()


@case
def an_update_in_another_tenant(stack, cloud, patch):
    a_check_in_another_tenant(stack, cloud, patch)
    stack.retry(converge=True)


@case
def an_uninstalled_type_that_is_no_longer_wanted(stack, cloud, patch):
    stack.create(VOLUME)
    uninstall(patch, "OS::Cinder::Volume")
    stack.update(NOTHING)


@case
def a_check_of_an_uninstalled_type(stack, cloud, patch):
    stack.create(VOLUME)
    uninstall(patch, "OS::Cinder::Volume")
    stack.check()
    return "delete"  # even once it is skipped, the template has the type


@case
def a_revision_that_no_longer_loads(stack, cloud, patch):
    stack.create(VOLUME)
    stack.update(VOLUME + FAILING % "volume")
    uninstall(patch, "OS::Cinder::Volume")
    return "delete"


@case
def a_failed_suspend(stack, cloud, patch):
    stack.create(SERVER)
    cloud.remove("server", stack["server"].physical_id)
    stack.do(actions.suspend)


@case
def a_failed_resume(stack, cloud, patch):
    stack.create(SERVER)
    stack.do(actions.suspend)
    cloud.fault("POST", "/servers/*/action", status=403)
    stack.do(actions.resume)


@case
def a_failed_snapshot(stack, cloud, patch):
    stack.create(VOLUME)
    cloud.fault("POST", "/backups", status=403)
    stack.do(actions.take_snapshot)


@case
def a_failed_restore(stack, cloud, patch):
    stack.create(VOLUME)
    stack.do(actions.take_snapshot)
    cloud.remove("backup", *cloud.ids("backup"))
    stack.do(actions.restore_snapshot, stack.row.snapshots.get().id)


@case
def a_failed_scaling(stack, cloud, patch):
    stack.create(VOLUME + SCALING)
    cloud.fault("POST", "/networks", status=403, count=1)
    stack.signal("grow")
    stack.finish()


@case
def a_cancelled_adoption(stack, cloud, patch):
    volume = cloud.add("volume")
    export = {"template": hot(VOLUME), "resources": {"volume": {"resource_id": volume}}}
    stack.id = adopt_stack(stack.actor, "web", export, Source(""), changes.Options()).id
    assert stack.do(changes.cancel, rollback=True) == "ADOPT_FAILED"
    assert "roll-back" not in [offer.request.name for offer in diagnose(stack.actor, stack.row).offers]
    stack.do(make_repair, Request("retry"), "because")
    assert cloud.ids("volume") == [volume] == [stack["volume"].physical_id]
    stack.mark("volume")


@pytest.mark.parametrize("break_it", CASES, ids=lambda function: function.__name__)
def test_an_offer_leads_to_a_sound_stack(stack, cloud, monkeypatch, break_it):
    last_resort = break_it(stack, cloud, monkeypatch)
    shunned = {"relink", "force-revert", "delete"} - {last_resort}  # these would pass any case, or need a person
    tried = []
    assert not diagnose(stack.actor, stack.row).sound
    while not (diagnosis := diagnose(stack.actor, stack.row)).sound:
        offers = [offer.request for offer in diagnosis.offers if offer.request.name not in shunned]
        assert offers and len(tried) < 12, (stack.reason, tried)
        tried.append(min(offers, key=tried.count))
        with contextlib.suppress(Invalid):
            stack.do(make_repair, tried[-1], "because")
