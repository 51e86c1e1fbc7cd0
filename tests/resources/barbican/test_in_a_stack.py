import pytest

from resources.contract import Impact
from resources.values import has_secret, masked
from stacks.models import Leftover
from stacks.operations import leftovers
from tests.fixtures.stack import DrivenStack

ORDER = "resources: {key: {type: OS::Barbican::Order, properties: {type: key, algorithm: aes, bit_length: 256}}}"
SECRET = """
resources:
  word: {type: OS::Barbican::Secret, properties: {payload: open sesame}}
  copy: {type: OS::Heat::Value, properties: {value: {get_attr: [word, decrypted_payload]}}}
"""


def test_a_payload_is_read_back_as_a_secret(stack):
    assert stack.create(SECRET) == "CREATE_COMPLETE", stack.reason

    assert (stack["copy"].values["value"], has_secret(stack["copy"].values)) == ("open sesame", True)
    assert "sesame" not in str(masked([dict(stack["word"].values), dict(stack["word"].attributes)]))


def test_after_a_lost_reply_somebody_elses_secret_of_the_same_name_is_not_taken(bench):
    mine = bench.create("OS::Barbican::Secret", {"name": "password", "payload": "mine"})
    bench.create("OS::Barbican::Secret", {"name": "password", "payload": "theirs"})

    assert mine.kind.find(mine.ctx, mine.thing.values) == [mine.id]


def listed():
    return sorted(Leftover.objects.values_list("implementation", flat=True))


def test_an_orders_key_outlives_it_as_a_leftover_also_if_the_reply_is_lost(stack, cloud):
    stack.create(ORDER)
    key = stack["key"].attributes["secret_ref"]
    assert [effect.impact for effect in stack.preview("resources: {}").steps[0].effects] == [Impact.DESTROYS]
    cloud.fault("DELETE", "/orders/*", "lose_reply", count=1)

    assert stack.delete() == "DELETE_COMPLETE", stack.reason

    assert (list(cloud.everything()), Leftover.objects.get().physical_id) == (["secret"], key)


def test_the_pair_of_a_retained_order_takes_its_place_among_the_leftovers(stack, cloud):
    pair = "{type: asymmetric, algorithm: rsa, bit_length: 2048}"
    stack.create(f"resources: {{key: {{type: OS::Barbican::Order, deletion_policy: Retain, properties: {pair}}}}}")
    stack.delete()

    leftovers.remove(Leftover.objects.get().id)

    assert listed() == ["OS::Barbican::RSAContainer", "OS::Barbican::Secret", "OS::Barbican::Secret"]
    for leftover in Leftover.objects.filter(stack_id=stack.id):
        leftovers.remove(leftover.id)
    assert (listed(), cloud.everything()) == ([], {})


def test_another_stacks_secret_is_not_imported_by_its_uuid(stack, cloud):
    stack.create(SECRET)
    url, other = stack["word"].physical_id, DrivenStack(stack.actor, "other")
    template = f"resources: {{mine: {{type: OS::Barbican::Secret, import_id: {url.rpartition('/')[2]}}}}}"

    assert (other.create(template), other.records(), url in other.reason) == ("CREATE_FAILED", [], True)


TWINS = """
resources:
  one: {type: OS::Barbican::Secret, properties: {name: password, payload: same}}
  other: {type: OS::Barbican::Secret, properties: {name: password, payload: same}}
"""


@pytest.mark.parametrize("second_stack", [False, True], ids=["a sibling's", "another stack's"])
def test_a_create_that_failed_does_not_take_a_secret_just_like_its_own(stack, cloud, actor, second_stack):
    alone = TWINS.partition("  other:")[0]
    cloud.fault("POST", "*", "gateway", status=403, count=1)
    assert stack.create(alone if second_stack else TWINS) == "CREATE_FAILED"
    if second_stack:
        assert DrivenStack(actor, "second").create(alone) == "CREATE_COMPLETE"

    assert stack.retry() == "UPDATE_COMPLETE", stack.reason

    assert len(cloud.ids("secret")) == 2
