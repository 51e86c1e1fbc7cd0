import pytest
from django.core.exceptions import ImproperlyConfigured

from resources.values import masked, secret
from stacks.models.sealed import seal, unseal


@pytest.mark.parametrize(
    "value",
    [secret("hunter2"), {"a": [1, {"b": secret(1234)}, None], "c": "plain"}, {secret("key"): [secret("v")], "k": 1.5}],
)
def test_a_value_comes_back_with_its_marks(value):
    opened = unseal(seal(value))
    assert (opened, masked(opened)) == (value, masked(value))


def test_an_older_key_still_opens_and_a_strange_one_says_so(settings):
    sealed, old = seal("hunter2"), settings.ANNEAL_DATA_KEYS
    assert b"hunter2" not in sealed
    settings.ANNEAL_DATA_KEYS = ["ab" * 32, *old]
    assert unseal(sealed) == "hunter2"
    settings.ANNEAL_DATA_KEYS = ["ab" * 32]
    with pytest.raises(ImproperlyConfigured):
        unseal(sealed)
