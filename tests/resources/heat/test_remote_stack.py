import pytest

from stacks.engine.task import process_stack
from stacks.hot import Invalid
from stacks.models import Stack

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


@pytest.fixture(autouse=True)
def every_stack_is_worked_on(monkeypatch, settings):
    def process_all(stack_id):
        for due in Stack.objects.exclude(due_at=None).values_list("id", flat=True):
            process_stack(due)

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
