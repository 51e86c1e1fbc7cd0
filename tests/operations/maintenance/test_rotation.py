import pytest
from django.core.exceptions import ImproperlyConfigured

from resources.values import Secret
from stacks.models import Blob
from stacks.operations.maintenance import rotation
from stacks.operations.maintenance.rotation import encrypted_fields, rotate_keys
from stacks.site.keys import Keys, load_keys, replace_keys

TEMPLATE = """
resources:
  password: {type: OS::Heat::RandomString}
  config: {type: OS::Heat::SoftwareConfig, properties: {config: echo}}
  network: {type: OS::Neutron::Net}
"""


@pytest.fixture
def old(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(rotation, "BATCH", 2)
    settings.ANNEAL_HOME = tmp_path
    settings.ANNEAL_DATA_KEYS = settings.ANNEAL_DATA_KEYS  # so that they are put back
    replace_keys(tmp_path, Keys("signing", "guest", "sandbox", settings.ANNEAL_DATA_KEYS))
    return load_keys(tmp_path)


def everything():
    return [list(model.objects.order_by("pk").values_list(field.name)) for model, field in encrypted_fields()]


def test_the_new_key_alone_opens_everything_and_the_old_one_nothing(stack, cloud, settings, old):
    stack.create(TEMPLATE)
    before = everything()

    rotate_keys()

    settings.ANNEAL_DATA_KEYS = old.data
    with pytest.raises(ImproperlyConfigured):
        Blob.objects.first()
    settings.ANNEAL_DATA_KEYS = load_keys(settings.ANNEAL_HOME).data
    assert len(settings.ANNEAL_DATA_KEYS) == 1
    assert everything() == before
    assert isinstance(stack["password"].attributes["value"], Secret)
    assert stack.delete() == "DELETE_COMPLETE"
    assert cloud.ids("network") == []


def test_a_rotation_that_is_cut_off_loses_nothing(stack, settings, old, monkeypatch):
    stack.create(TEMPLATE)
    before = everything()

    def some_then_stop():
        yield from encrypted_fields()[:4]
        raise KeyboardInterrupt

    monkeypatch.setattr(rotation, "encrypted_fields", some_then_stop)
    with pytest.raises(KeyboardInterrupt):
        rotate_keys()

    settings.ANNEAL_DATA_KEYS = load_keys(settings.ANNEAL_HOME).data
    assert everything() == before


@pytest.mark.parametrize("guests", [False, True])
def test_servers_keep_their_urls_unless_asked(db, settings, old, guests):
    rotate_keys(guests=guests)

    new = load_keys(settings.ANNEAL_HOME)
    assert (new.signing != old.signing, new.sandbox != old.sandbox, new.guest != old.guest) == (True, True, guests)
