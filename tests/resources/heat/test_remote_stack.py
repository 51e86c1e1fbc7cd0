import time

import pytest

from stacks.engine.task import process_stack
from stacks.hot import Invalid
from stacks.models import Stack, StoredRecord
from stacks.operations.stacks import changes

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
