import json
import traceback

import pytest
from django.apps import apps
from django.db import DatabaseError, connection

from resources.contract import CloudError
from resources.neutron.networks.net import Net
from resources.values import masked
from stacks.engine.task import process_stack
from tests.engine.templates import LAN
from tests.fixtures.stack import DrivenStack

WORD = "hunter2-ab12"
CHILD = """
parameters: {word: {type: string}}
resources:
  joined: {type: OS::Heat::Value, properties: {value: {list_join: ["-", [db, {get_param: word}]]}}}
  net: {type: OS::Neutron::Net, properties: {name: {get_attr: [joined, value]}}}
  echo: {type: OS::Heat::TestResource, properties: {value: {get_attr: [net, name]}}}
  config: {type: OS::Heat::SoftwareConfig, properties: {config: {get_param: word}}}
  made: {type: OS::Heat::RandomString}
outputs: {echo: {value: {get_attr: [echo, output]}}}
"""
ROOT = """
parameters: {password: {type: string, hidden: true}}
resources:
  group:
    type: OS::Heat::ResourceGroup
    properties: {resource_def: {type: child.yaml, properties: {word: {get_param: password}}}}
outputs: {echo: {value: {get_attr: [group, echo]}}}
"""
INPUTS = {"files": {"child.yaml": CHILD}, "parameters": {"password": WORD}}


def dump():
    with connection.cursor() as cursor:
        for model in apps.get_models():
            cursor.execute(f"SELECT * FROM {model._meta.db_table}")
            for row in cursor.fetchall():
                yield from (repr(bytes(cell) if isinstance(cell, memoryview) else cell) for cell in row)


def test_secrecy_follows_a_value_through_functions_containers_and_the_cloud(stack):
    stack.create(ROOT, **INPUTS)
    generated = stack["group/0/made"].attributes["value"]
    shown = json.dumps(masked([[r.written, r.values, r.attributes, r.data] for r in stack.records()]))
    assert stack.outputs() == {"echo": [f"db-{WORD}"]}
    assert not [text for text in (shown, *dump()) if WORD in text or generated in text]


def test_a_clouds_error_is_scrubbed_by_value(stack, cloud):
    cloud.fault("POST", "/networks", status=400, message=f"The name db-{WORD} is not allowed.")
    assert stack.create(ROOT, **INPUTS) == "CREATE_FAILED"
    assert "The name ****** is not allowed." in stack.reason
    assert not [text for text in dump() if WORD in text]


def test_a_preview_shows_neither_the_old_secret_nor_the_new(stack):
    stack.create(ROOT, **INPUTS)
    preview = stack.preview(ROOT, **INPUTS | {"parameters": {"password": "swordfish"}})
    shown = json.dumps([[step.because, step.properties, [vars(c) for c in step.changes]] for step in preview.steps])
    assert preview.changes
    assert WORD not in shown and "swordfish" not in shown


def test_a_value_becomes_secret_when_its_parameter_does(stack):
    template = "parameters: {name: {type: string}}" + LAN.replace("Net}", "Net, properties: {name: {get_param: name}}}")
    stack.create(template, parameters={"name": WORD})
    stack.update(template.replace("string", "string, hidden: true"), parameters={"name": WORD})
    net = stack["net"]
    assert WORD not in json.dumps(masked([net.written, net.values, net.attributes]))


HIDDEN = "parameters: {word: {type: string, hidden: true}}\n"
KEYED = """
resources:
  key: {type: OS::Nova::KeyPair, properties: {name: {get_param: word}}}
  server:
    type: OS::Nova::Server
    properties: {flavor: 1, image: cirros, key_name: {get_resource: key}, networks: [allocate_network: none]}
"""


def on_show(stack):
    fields = ("physical_id", "path", "reason", "written", "values", "attributes", "metadata")
    return json.dumps([masked([getattr(record, name) for name in fields]) for record in stack.records()])


def test_a_hidden_name_of_a_key_pair_does_not_become_its_id(stack, cloud):
    inputs = {"parameters": {"word": WORD}}
    assert stack.create(HIDDEN + KEYED, **inputs) == "CREATE_COMPLETE"
    stack.mark("key")
    preview = stack.preview(HIDDEN + KEYED, **inputs)
    assert stack.update(HIDDEN + KEYED, confirmed=preview, **inputs) == "UPDATE_COMPLETE"
    assert stack.check() == "CHECK_COMPLETE"
    assert cloud.get("server", stack["server"].physical_id)["key_name"] == WORD
    assert not [text for text in (repr(preview), on_show(stack), *dump()) if WORD in text]
    assert (stack.delete(), cloud.everything()) == ("DELETE_COMPLETE", {})


def test_a_blocker_that_goes_by_a_hidden_name_is_not_named(stack, cloud):
    cloud.add("keypair", name=WORD)
    assert stack.create(HIDDEN + KEYED, parameters={"word": WORD}) == "CREATE_FAILED"
    assert not [text for text in dump() if WORD in text]


def test_a_hidden_value_does_not_become_a_members_name(stack):
    template = """resources:
  group:
    type: OS::Heat::SoftwareDeploymentGroup
    properties:
      signal_transport: NO_SIGNAL
      servers: {map_replace: [{x: some-server}, keys: {x: {get_attr: [name, value]}}]}
  name: {type: OS::Heat::Value, properties: {value: {get_param: word}}}
"""
    stack.create(HIDDEN + template, parameters={"word": WORD})
    assert not [text for text in dump() if WORD in text]


def test_a_value_that_becomes_secret_does_so_in_metadata_and_nested_stacks_too(stack):
    template = """
parameters: {word: {type: string}, other: {type: string, hidden: true, default: swordfish}}
resources:
  inner: {type: child.yaml, properties: {word: {get_param: word}}, metadata: {note: {get_param: word}}}
  both: {type: OS::Heat::None, properties: {a: {get_param: word}, b: {get_param: other}}}
"""
    inputs = {"files": {"child.yaml": CHILD}, "parameters": {"word": WORD}}
    stack.create(template, **inputs)
    stack.update(template.replace("word: {type: string}", "word: {type: string, hidden: true}"), **inputs)
    assert WORD not in on_show(stack)


def test_an_error_that_ends_a_slice_reaches_the_queue_scrubbed(stack, monkeypatch):
    def refuse(*_):
        raise DatabaseError(f"Failing row contains {WORD}")

    stack.create(ROOT, wait=False, **INPUTS)
    monkeypatch.setattr("stacks.engine.state.ledger.Ledger.flush", refuse)
    with pytest.raises(RuntimeError, match="Failing row") as raised:
        process_stack(stack.id)
    assert WORD not in "".join(traceback.format_exception(raised.value))


def test_a_secret_that_is_generated_after_the_first_scrub_is_scrubbed_too(stack, cloud, monkeypatch):
    template = """
resources:
  slow: {type: OS::Cinder::Volume, properties: {size: 1}}
  word: {type: OS::Heat::RandomString, depends_on: slow}
  net: {type: OS::Neutron::Net, metadata: {word: {get_attr: [word, value]}}}
"""

    def echo(_, ctx, values):
        raise CloudError(f"{ctx.metadata['word']} is not allowed", status=400)

    monkeypatch.setattr(Net, "create", echo)
    assert stack.create(template) == "CREATE_FAILED"
    assert stack["word"].attributes["value"] not in stack.reason


def test_the_ordinary_words_of_a_guests_configuration_are_not_scrubbed(stack, cloud):
    template = "resources: {guest: {type: OS::Heat::DeployedServer}, net: {type: OS::Neutron::Net, depends_on: guest}}"
    cloud.fault("POST", "/networks", status=400, message="Bad local request")

    assert stack.create(template) == "CREATE_FAILED"
    assert "Bad local request" in stack.reason
    assert masked(stack["guest"].attributes["os_collect_config"])["request"] == {"metadata_url": "******"}


def test_a_blocker_is_not_named_by_another_stacks_hidden_value(stack, actor):
    stack.create(LAN)
    properties = {"network": stack["net"].physical_id, "name": {"get_param": "word"}}
    port = json.dumps({"type": "OS::Neutron::Port", "properties": properties})
    DrivenStack(actor, "other").create(f"{HIDDEN}resources: {{port: {port}}}", parameters={"word": WORD})

    assert stack.delete() == "DELETE_FAILED"
    assert "other" in stack.reason
    assert not [text for text in dump() if WORD in text]
