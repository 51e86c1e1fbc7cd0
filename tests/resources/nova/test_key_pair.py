import uuid
from dataclasses import replace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization

from resources.contract import Failure, Health, Unreachable
from resources.values import has_secret
from tests.resources.nova.scenery import PUBLIC_KEY, Tapped

KEY = "OS::Nova::KeyPair"


@pytest.fixture
def name():
    return f"key-{uuid.uuid4().hex[:8]}"


def held(bench, name):
    return bench.cloud.call("compute", "GET", f"/os-keypairs/{name}")["keypair"]["public_key"].encode()


def test_a_lost_reply_does_not_lose_the_private_key(bench, name):
    key = bench.prepare(KEY, {"name": name, "save_private_key": True})
    Tapped(key).cut("POST", "/os-keypairs", delivered=True)
    with pytest.raises(Unreachable):
        bench.build(key)

    [found] = key.kind.find(key.ctx, key.thing.values)
    key.thing = replace(key.thing, physical_id=found)
    private = bench.attribute(bench.build(key), "private_key")

    assert has_secret(private)
    public = serialization.load_pem_private_key(private.encode(), None).public_key()
    assert public == serialization.load_ssh_public_key(held(bench, name))
    bench.delete(key)
    assert bench.store.is_empty


def test_a_private_key_that_is_not_to_be_saved_is_stored_nowhere(bench, name):
    key = bench.create(KEY, {"name": name, "type": "x509"})

    assert x509.load_pem_x509_certificate(held(bench, name))
    assert bench.attribute(key, "private_key") == ""
    assert not any(note.get("private_key") for note in bench.store.messages(key.ctx.token))


def test_a_strangers_key_is_not_adopted_even_with_the_same_public_key(bench, name):
    bench.create(KEY, {"name": name, "public_key": PUBLIC_KEY})
    key = bench.prepare(KEY, {"name": name, "public_key": PUBLIC_KEY})

    with pytest.raises(Failure, match="already exists"):
        bench.build(key)
    assert key.kind.find(key.ctx, key.thing.values) == []
    bench.delete(key)

    assert held(bench, name) == PUBLIC_KEY.encode()


def test_another_key_under_the_name_means_missing_and_is_left_alone(bench, name):
    key = bench.create(KEY, {"name": name})
    bench.cloud.call("compute", "DELETE", f"/os-keypairs/{name}")
    bench.create(KEY, {"name": name, "public_key": PUBLIC_KEY})

    assert bench.observe(key).health is Health.MISSING
    bench.delete(key)

    assert held(bench, name) == PUBLIC_KEY.encode()
