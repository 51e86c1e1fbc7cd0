from resources.values import has_secret, masked
from stacks.models import Leftover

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


def test_an_orders_key_outlives_it_as_a_leftover_if_something_uses_the_key(stack, cloud):
    stack.create(ORDER)
    key = stack["key"].attributes["secret_ref"]
    path = key[key.index("/key-manager") :]
    cloud.call("POST", f"{path}/consumers", {"service": "image", "resource_type": "image", "resource_id": "1"})

    assert stack.delete() == "DELETE_COMPLETE", stack.reason

    assert (cloud.request("GET", path).status, list(cloud.everything())) == (200, ["secret"])
    assert list(Leftover.objects.values_list("physical_id", flat=True)) == [key]
