import json
import time

import pytest
import yaml

from resources.contract import Impact
from stacks.engine.task import process_stack
from stacks.hot import Invalid
from stacks.management.plans import plan_lines
from stacks.models import Operation, OperationKind, Stack, StoredRecord
from stacks.operations.stacks import changes, previews, protection
from stacks.operations.stacks.previews import plan_data
from stacks.plan.decide import Action
from tests.fixtures.stack import hot

OUTER = """
parameters: {fail: {type: boolean, default: false}}
resources:
  far: {type: OS::Heat::Stack, properties: {template: {get_file: far.yaml}, parameters: {fail: {get_param: fail}}}}
outputs: {said: {value: {get_attr: [far, outputs, said]}}}
"""
FAR = """
parameters: {fail: {type: boolean}}
resources:
  net: {type: OS::Neutron::Net}
  gate: {type: OS::Heat::TestResource, depends_on: net, properties: {fail: {get_param: fail}}}
outputs: {said: {value: {get_file: word.txt}}}
"""
FILES = {"far.yaml": FAR, "word.txt": "one"}


def process_all(stack_id=None):
    for due in Stack.objects.exclude(due_at=None).values_list("id", flat=True):
        process_stack(due)


@pytest.fixture(autouse=True)
def every_stack_is_worked_on(monkeypatch, settings):
    settings.ANNEAL_SLICE_SECONDS = 0.05
    monkeypatch.setattr("stacks.engine.runtime.calls.LONGEST_POLL", 1)  # a longer one is taken for a wait on a signal
    monkeypatch.setattr("tests.fixtures.stack.process_stack", process_all)


def network_of(stack):
    far = Stack.objects.get(id=stack["far"].physical_id)
    return far.stored_records.get(path="net").physical_id


def test_it_follows_the_asking_stack_through_its_life(stack, cloud):
    assert stack.create(OUTER, files=FILES) == "CREATE_COMPLETE"
    network = network_of(stack)
    assert stack.outputs() == {"said": "one"}

    assert stack.update(OUTER, files=FILES | {"word.txt": "two"}) == "UPDATE_COMPLETE"
    assert (stack.outputs(), network_of(stack)) == ({"said": "two"}, network)

    assert stack.delete() == "DELETE_COMPLETE"
    assert cloud.get("network", network) is None
    assert not Stack.objects.live().exists()


def test_a_failed_create_is_taken_further_and_keeps_what_it_made(stack):
    assert stack.create(OUTER, files=FILES, parameters={"fail": True}) == "CREATE_FAILED"
    assert "gate" in stack.reason
    network = Stack.objects.exclude(id=stack.id).get().stored_records.get(path="net").physical_id

    assert stack.update(OUTER, files=FILES) == "UPDATE_COMPLETE"
    assert network_of(stack) == network


def test_its_template_and_region_are_checked_before_anything_is_made(stack):
    with pytest.raises(Invalid, match=r"far\.yaml:\d+.*OS::Neutron::Nett"):
        stack.create(OUTER, files=FILES | {"far.yaml": FAR.replace("::Net", "::Nett")})
    with pytest.raises(Invalid, match='region "Mars"'):
        stack.create(OUTER.replace("{template:", "{context: {region_name: Mars}, template:"), files=FILES)
    assert not Stack.objects.exists()


def test_a_template_that_makes_itself_comes_to_an_end(stack):
    looping = "resources: {again: {type: OS::Heat::Stack, properties: {template: {get_file: loop.yaml}}}}"
    assert stack.create(looping, files={"loop.yaml": looping}) == "CREATE_FAILED"
    assert "levels deep" in stack.reason


MANY = """
parameters: {count: {type: number}}
resources:
  size: {type: OS::Heat::Value, properties: {value: {get_param: count}}}
  many:
    type: OS::Heat::ResourceGroup
    properties:
      count: %s
      resource_def: {type: OS::Heat::Stack, properties: {template: {get_file: %s}, parameters: {count: 3}}}
"""
LEAF = "parameters: {count: {type: number}}\nresources: {nothing: {type: OS::Heat::None}}"


def family(count):
    """Two stacks of three stacks each, with 4 + 2 * (5 + 3 * 1) = 20 resources in all."""
    files = {"middle.yaml": MANY % (count, "leaf.yaml"), "leaf.yaml": LEAF}
    return {"template": MANY % (count, "middle.yaml"), "files": files, "parameters": {"count": 2}}


def test_the_resources_of_its_stacks_count_toward_the_limit(stack, settings):
    settings.ANNEAL_LIMITS = {**settings.ANNEAL_LIMITS, "resources": 19}
    with pytest.raises(Invalid, match="more resources than the limit of 19"):
        stack.create(**family("{get_param: count}"))
    assert not Stack.objects.exists()

    settings.ANNEAL_LIMITS = {**settings.ANNEAL_LIMITS, "resources": 20}
    assert stack.create(**family("{get_param: count}")) == "CREATE_COMPLETE"
    assert StoredRecord.objects.count() == 20


def test_the_limit_also_holds_for_counts_that_only_running_shows(stack, settings):
    settings.ANNEAL_LIMITS = {**settings.ANNEAL_LIMITS, "resources": 9}
    settings.ANNEAL_SLICE_SECONDS = 0.5  # long enough for a call to fail and its cause to be looked into
    assert stack.create(**family("{get_attr: [size, value]}")) == "CREATE_FAILED"
    assert "limit of 9 resources" in stack.reason
    assert Stack.objects.count() <= 3
    assert stack.delete() == "DELETE_COMPLETE"


WRAPPER = "resources: {far: {type: OS::Heat::Stack, properties: {template: {get_file: %s}}}}"
WAITING = """
resources:
  handle: {type: OS::Heat::WaitConditionHandle}
  wait: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, timeout: 600}}
"""


def test_its_template_is_compared_by_what_it_says_whether_in_json_or_in_yaml(stack):
    child = hot("resources: {v: {type: OS::Heat::Value, properties: {value: one}}}\noutputs: {o: {value: 1}}")
    parent = """
    resources:
      child: {type: OS::Heat::Stack, properties: {template: {get_file: child.yaml}}}
      user: {type: OS::Heat::Value, properties: {value: {get_attr: [child, outputs, o]}}}
    """
    stack.create(parent, files={"child.yaml": json.dumps(yaml.safe_load(child))})

    [step] = stack.preview(parent, files={"child.yaml": child}).changes
    assert (step.because, step.changes) == ("every update is passed on to it", ())
    changed = stack.preview(parent, files={"child.yaml": child.replace("one", "two")})
    assert 'resources.v.properties.value: "one" -> "two"' in "".join(plan_lines(plan_data(changed)))


def work_until(condition):
    for _ in range(500):
        if condition():
            return
        process_all()
        time.sleep(0.01)
    raise AssertionError([(row.name, row.full_status, row.reason) for row in Stack.objects.all()])


def start_waiting(stack):
    files = {"middle.yaml": WRAPPER % "waiting.yaml", "waiting.yaml": WAITING}
    stack.create(WRAPPER % "middle.yaml", files=files, wait=False)
    work_until(StoredRecord.objects.filter(path="wait").exists)
    return StoredRecord.objects.get(path="wait").stack


def test_a_cancel_reaches_the_stacks_at_every_level(stack):
    start_waiting(stack)
    stack.do(changes.cancel, rollback=False)
    work_until(lambda: not Stack.objects.filter(status="IN_PROGRESS").exists())
    assert [row.full_status for row in Stack.objects.all()] == ["CREATE_FAILED"] * 3


def test_a_cancel_leaves_alone_what_a_person_started_there(stack):
    theirs = changes.retry(stack.actor, innermost := start_waiting(stack))
    stack.do(changes.cancel, rollback=False)
    work_until(lambda: Stack.objects.filter(status="FAILED").count() == 2)
    innermost.refresh_from_db()
    assert (innermost.operation_id, innermost.busy) == (theirs.id, True)


HOLDER = """
parameters: {wanted: {type: boolean, default: true}, size: {type: number, default: 1}}
resources:
  far:
    type: OS::Heat::Stack
    properties: {template: {get_file: %s}, parameters: {wanted: {get_param: wanted}, size: {get_param: size}}}
"""
DISK = """
parameters: {wanted: {type: boolean}, size: {type: number}}
resources: {disk: {type: disk.yaml, condition: {get_param: wanted}, properties: {size: {get_param: size}}}}
"""
VOLUME = """
parameters: {size: {type: number}}
resources: {volume: {type: OS::Cinder::Volume, properties: {size: {get_param: size}}}}
"""
NO_VOLUME = "parameters: {size: {type: number}}"
levels = pytest.mark.parametrize("through", ["far.yaml", "middle.yaml"])


def holding(through="far.yaml", disk=VOLUME, **parameters):
    files = {"middle.yaml": HOLDER % "far.yaml", "far.yaml": DISK, "disk.yaml": disk}
    return {"template": HOLDER % through, "files": files, "parameters": parameters}


def the_volume():
    return StoredRecord.objects.get(path="disk/volume").physical_id


def lost(preview):
    return [effect.target for step in preview.steps for effect in step.effects if effect.impact is Impact.LOSES_DATA]


def stops(preview):
    return " ".join(step.because for step in preview.steps if step.action is Action.STOP)


@levels
def test_a_preview_shows_what_a_new_file_would_destroy(stack, cloud, through):
    stack.create(**holding(through))
    volume = the_volume()
    assert lost(stack.preview(**holding(through, size=2))) == []
    assert lost(stack.preview(**holding(through, NO_VOLUME))) == [volume]
    assert cloud.get("volume", volume)["size"] == 1


@levels
def test_a_confirmed_update_deletes_the_volume_that_it_showed(stack, cloud, through):
    stack.create(**holding(through))
    volume, without = the_volume(), holding(through, wanted=False)
    assert stack.update(**without, confirmed=stack.preview(**without)) == "UPDATE_COMPLETE"
    assert cloud.get("volume", volume) is None


@levels
def test_a_confirmed_update_spares_a_volume_that_it_did_not_show(stack, cloud, through):
    stack.create(**holding(through))
    volume, harmless = the_volume(), stack.preview(**holding(through))
    assert stack.update(**holding(through, wanted=False), confirmed=harmless) == "UPDATE_FAILED"
    assert cloud.get("volume", volume)


@levels
def test_protection_covers_what_is_in_its_stack_and_lets_the_rest_change(stack, cloud, through):
    stack.create(**holding(through))
    volume, without = the_volume(), holding(through, wanted=False)
    stack.do(protection.protect, "far", on=True)
    assert "protected" in stops(stack.preview(**without))
    assert stack.update(**without) == "UPDATE_FAILED"
    assert stack.update(**holding(through, size=2)) == "UPDATE_COMPLETE"
    assert cloud.get("volume", volume)["size"] == 2


@levels
def test_a_confirmed_delete_names_and_deletes_what_is_in_its_stack(stack, cloud, through):
    stack.create(**holding(through))
    volume, preview = the_volume(), previews.preview_stored(stack.row, Operation(kind=OperationKind.DELETE))
    assert lost(preview) == [volume]
    assert stack.do(changes.delete_stack, changes.Options(confirmed=preview)) == "DELETE_COMPLETE"
    assert cloud.get("volume", volume) is None


def test_a_stack_that_holds_no_data_loses_none(stack):
    stack.create(OUTER, files=FILES)
    [step] = stack.preview("resources: {}").steps
    assert (step.destroys, step.loses_data) == (True, False)


def test_a_preview_shows_where_its_stack_would_stop(stack, cloud):
    stack.create(**holding(size=2))
    assert "would stop at disk/volume" in stops(stack.preview(**holding(size=1)))

    far = Stack.objects.get(id=stack["far"].physical_id)
    protection.protect(stack.actor, far, on=True)
    assert "protected" in stops(stack.preview("resources: {}"))
    assert stack.delete() == "DELETE_FAILED"
    assert cloud.get("volume", the_volume())


@pytest.mark.parametrize(
    ("parameters", "may_go"),
    [
        ("{wanted: true, size: {get_attr: [new, output]}}", False),
        ("{wanted: {get_attr: [new, output]}, size: 1}", True),
        ("{get_attr: [new, output]}", True),
    ],
)
def test_a_value_that_is_not_known_yet_puts_in_doubt_what_hangs_on_it(stack, parameters, may_go):
    stack.create(**holding())
    later = f"""
    resources:
      new: {{type: OS::Heat::SoftwareDeployment, properties: {{server: any}}}}
      far: {{type: OS::Heat::Stack, properties: {{template: {{get_file: far.yaml}}, parameters: {parameters}}}}}
    """
    preview = stack.preview(**holding() | {"template": later})
    assert (stops(preview), lost(preview)) == ("", [the_volume()] if may_go else [])


def test_writing_out_its_own_region_keeps_the_stack(stack, cloud):
    stack.create(**holding())
    volume, named = the_volume(), HOLDER.replace("{template:", "{context: {region_name: RegionOne}, template:")
    assert stack.update(**holding() | {"template": named % "far.yaml"}) == "UPDATE_COMPLETE"
    assert stack.update(**holding()) == "UPDATE_COMPLETE"
    assert cloud.get("volume", volume)


PLAIN = "resources: {far: {type: OS::Heat::Stack, properties: {template: {get_file: far.yaml}}}}"


def test_the_retry_of_a_failed_create_shows_what_the_stack_loses_and_may_then_do_it(stack, cloud):
    gated = FAR.replace("{type: boolean}", "{type: boolean, default: true}")
    assert stack.create(PLAIN, files={**FILES, "far.yaml": gated}) == "CREATE_FAILED"
    [network] = (row["id"] for row in cloud.find("network") if not row["router:external"])
    emptied = {"far.yaml": "resources: {nothing: {type: OS::Heat::None}}"}

    preview = stack.preview(PLAIN, files=emptied)
    assert stack.update(PLAIN, files=emptied, confirmed=preview) == "UPDATE_COMPLETE", stack.reason

    assert f"destroys {network}" in preview.allows
    assert cloud.find("network", id=network) == []


def test_a_confirmed_preview_that_stops_in_the_stack_leads_to_the_real_cause(stack, cloud):
    net = "resources:\n  net: {type: OS::Neutron::Net}\n"
    port = "  port: {type: OS::Neutron::Port, properties: {network: {get_resource: net}}}\n"
    subnet = "  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.2.0.0/24}}\n"
    assert stack.create(PLAIN, files={"far.yaml": net + subnet + port}) == "CREATE_COMPLETE"

    preview = stack.preview(PLAIN, files={"far.yaml": net + port})
    assert stack.update(PLAIN, files={"far.yaml": net + port}, confirmed=preview) == "UPDATE_FAILED"

    assert [step.action for step in preview.changes] == [Action.STOP]
    assert "One or more ports have an IP allocation" in stack.reason
    assert len(cloud.find("subnet", cidr="10.2.0.0/24")) == 1
