import email

import pytest
import yaml

from resources.contract import Failure, Health
from resources.heat.software import checked_io
from resources.values import has_secret, secret
from tests.resources.heat.driver import flaws_of


def parts_of(config):
    parts = email.message_from_string(config["config"]).get_payload()
    return [(part.get_content_type(), part.get_filename(), part.get_payload(decode=True).decode()) for part in parts]


def test_a_config_is_stored_found_and_deleted(world):
    config = world.create("SoftwareConfig", config="true", inputs=[{"name": "n", "type": "Number", "default": "5"}])
    assert world.store.config(config.id).inputs == [{"name": "n", "type": "Number", "default": 5}]
    assert config.kind.find(config.ctx, {}) == [config.id]
    config.act("delete")
    assert world.store.is_empty
    assert config.observe().health == Health.MISSING


def test_a_cloud_config_is_yaml_and_as_secret_as_its_contents(world):
    settings = {"password": secret("hunter2"), "runcmd": ["echo: é"]}
    text = world.create("CloudConfig", cloud_config=settings)["config"]
    assert text.startswith("#cloud-config\n")
    assert yaml.safe_load(text) == settings
    assert has_secret(text)


def test_multipart_joins_configs_text_and_other_multiparts(world):
    script = world.create("SoftwareConfig", config=secret("echo é"))
    inner = world.create("MultipartMime", parts=[{"config": script.id, "subtype": "x-shellscript"}])
    parts = [{"config": inner.id, "type": "multipart"}, {"config": "a: 1", "filename": "cloud-config.yaml"}]
    outer = world.create("MultipartMime", parts=parts)
    assert parts_of(outer) == [
        ("text/x-shellscript", None, "echo é"),
        ("text/cloud-config", "cloud-config.yaml", "a: 1"),
    ]
    assert has_secret(outer["config"])


def test_multipart_encodes_the_parts_of_a_written_one_so_that_cloud_init_can_read_them(world):
    written = 'Content-Type: multipart/mixed; boundary="b"\n\n--b\nContent-Type: text/cloud-config\n\na: é €\n--b--\n'
    joined = world.create("MultipartMime", parts=[{"config": written, "type": "multipart"}])
    assert parts_of(joined) == [("text/cloud-config", None, "a: é €")]


def test_a_file_name_cannot_add_a_header():
    assert flaws_of("MultipartMime", parts=[{"config": "", "filename": "a\nContent-Type: text/x-shellscript"}])


def test_a_structured_config_cannot_be_a_part(world):
    with pytest.raises(Failure, match="is not text"):
        world.create("MultipartMime", parts=[{"config": world.create("StructuredConfig", config={"a": 1}).id}])


def test_a_component_has_one_config_per_action():
    configs = [{"tool": "script"}, {"tool": "script", "actions": ["UPDATE", "DELETE"]}]
    assert flaws_of("SoftwareComponent", configs=configs) == ["configs has more than one config for UPDATE"]


def test_inputs_and_outputs_from_the_api_get_their_defaults():
    inputs, outputs = checked_io([{"name": "a", "type": "CommaDelimitedList", "default": "x,y"}], [{"name": "b"}])
    assert inputs == [{"name": "a", "type": "CommaDelimitedList", "default": ["x", "y"]}]
    assert outputs == [{"name": "b", "type": "String", "error_output": False}]
    assert checked_io(None, None) == ([], [])


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"name": "a"}, "inputs: .* is not a list"),
        (["a"], "inputs.0: .* is not a map"),
        ([{}], "inputs.0.name: is required"),
        ([{"name": "a", "type": ["Number"], "default": 1}], "inputs.0.type: .* is not a string"),
        ([{"name": "a", "type": "Number", "default": "x"}], "inputs.0.default: .* is not a number"),
    ],
)
def test_bad_inputs_from_the_api_are_refused(inputs, message):
    with pytest.raises(Failure, match=message):
        checked_io(inputs, [])
