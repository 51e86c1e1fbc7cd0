import json

from django.apps import apps
from django.db import connection

from resources.values import masked
from tests.engine.templates import LAN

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
