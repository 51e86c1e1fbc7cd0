import pytest
from django.core.exceptions import ImproperlyConfigured

from resources.values import masked, secret
from stacks.models.encrypted import decrypt, encrypt


@pytest.mark.parametrize(
    "value",
    [secret("hunter2"), {"a": [1, {"b": secret(1234)}, None], "c": "plain"}, {secret("key"): [secret("v")], "k": 1.5}],
)
def test_a_value_comes_back_with_its_marks(value):
    opened = decrypt(encrypt(value))
    assert (opened, masked(opened)) == (value, masked(value))


def test_an_older_key_still_opens_and_a_strange_one_says_so(settings):
    encrypted, old = encrypt("hunter2"), settings.ANNEAL_DATA_KEYS
    assert b"hunter2" not in encrypted
    settings.ANNEAL_DATA_KEYS = ["ab" * 32, *old]
    assert decrypt(encrypted) == "hunter2"
    settings.ANNEAL_DATA_KEYS = ["ab" * 32]
    with pytest.raises(ImproperlyConfigured):
        decrypt(encrypted)
