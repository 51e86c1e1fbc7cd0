"""Seeded mutations of a sound template. Whatever they make is run or refused, and is read as PyYAML reads it."""

import copy
import json
import random

import yaml

from resources.contract import Undecided
from stacks.hot import Invalid, Template, describe, functions, parse_document, validate, versions
from tests.hot.world import IDENTITY, Made, hot, load

SOUND = hot("""
    description: >
      Folded
    parameter_groups: [{label: A, parameters: [text]}]
    parameters:
      text: {type: string, default: a-b, hidden: true, constraints: [length: {min: 1}, allowed_values: [a-b]]}
      n: {type: number, default: 0x3, constraints: [modulo: {step: 2, offset: 1}, range: {max: 5}]}
      names: {type: comma_delimited_list, default: '::1', constraints: [custom_constraint: ip_addr]}
      map: &json {type: json, default: {k: [1, ~, yes, 1.5]}}
      again: {<<: *json, tags: [t]}
    conditions:
      one: {and: [{equals: [{get_param: n}, 3]}, {not: false}]}
    resources:
      a:
        type: T::Value
        condition: one
        deletion_policy: Retain
        properties:
          value:
            - str_replace: {template: "a $b", params: {$b: {get_param: [map, k, 0]}}}
            - repeat: {for_each: {$: {get_param: names}}, template: {$: x}, permutations: true}
            - list_join: [',', {str_split: ['-', {get_param: text}]}, {filter: [[a], [b]]}]
            - map_replace: [{map_merge: [{a: b}]}, {keys: {a: c}, values: {b: d}}]
            - make_url: {host: h, port: 1, query: {a: {digest: [md5, {get_file: f}]}}}
            - if: [one, {list_concat_unique: [[{contains: [a, [b]]}]]}]
      b: {type: Mine, depends_on: [a], properties: {p: [{get_resource: a}]}, metadata: {m: {get_attr: [a, value, 0]}}}
      c: {type: T::Server, external_id: x, properties: {networks: [network: n]}}
      g: {type: T::Group, properties: {member: {type: T::None}}, update_policy: {rolling: {}}}
    outputs:
      o: {value: {get_attr: [b]}, condition: {or: [one, false]}}
""")
ENVIRONMENT = {
    "parameters": {"n": 3, "map": {"k": [2]}},
    "parameter_defaults": {"p": "a"},
    "parameter_merge_strategies": {"map": "deep_merge"},
    "resource_registry": {"Mine": "c.yaml", "X*": "T*", "resources": {"b": {"hooks": ["pre-create"], "A": "B"}}},
}
FILES = {"f": "text", "c.yaml": hot("parameters: {p: {type: comma_delimited_list}}")}
VERSIONS = [row["version"].split(".") for row in versions()]
FUNCTIONS = sorted({row["functions"] for name in VERSIONS for row in functions(".".join(name), True)} - {"yaql"})
ATOMS = [None, True, 0, -1, 1.5, 10**30, "", "a", "one", "text", "map", "é☕", "json", "T::None", [], {}]


def anything(chance, depth=2):
    kind = chance.randrange(5) if depth else 0
    if kind < 2:
        return copy.copy(chance.choice(ATOMS))
    if kind == 2:
        return [anything(chance, depth - 1) for _ in range(chance.randint(1, 3))]
    return {chance.choice(FUNCTIONS if kind == 3 else ["a", "type", "template", ""]): anything(chance, depth - 1)}


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def mutated(data, chance):
    data = json.loads(json.dumps(data))
    for _ in range(chance.randint(1, 2)):
        holder, key = chance.choice(list(places(data)))
        if chance.random() < 0.15:
            del holder[key]
        else:
            holder[key] = anything(chance)
    return data


def run(template, environment=ENVIRONMENT):
    """True if the template is valid. It must then also evaluate to JSON data or fail with `Invalid`."""
    files = FILES | {"1.env": json.dumps(ENVIRONMENT), "2.env": json.dumps(environment)}
    try:
        program = load(template, files=files, environment_files=("1.env", "2.env"))
        json.dumps([describe(program, IDENTITY, nested=True), sorted(program.secrets())])
        validate(program, IDENTITY, require_parameters=False)
        found = validate(program, IDENTITY).problems
        scope, reader = program.root(IDENTITY), Made(a={"value": ["x"]}, b={})
        for name, definition in scope.definitions.items():
            assert scope.needs[name] <= scope.definitions.keys()
            evaluated = scope.evaluate(definition, reader)
            assert json.loads(json.dumps(evaluated.written, allow_nan=False)) == evaluated.written
            if isinstance(definition.implementation, Template):
                scope.nested(definition, evaluated, IDENTITY)
        json.dumps([output.value for output in scope.outputs(reader).values()])
    except (Invalid, Undecided) as error:
        assert str(error)
        return False
    return not found


def test_the_sound_template_is_sound():
    assert run(SOUND)


def test_mutated_templates(rounds=150):
    chance, data = random.Random(1), parse_document(SOUND, "")
    assert {run(mutated(data, chance)) for _ in range(rounds)} == {True, False}


def test_mutated_environments(rounds=100):
    chance = random.Random(2)
    assert {run(SOUND, mutated(ENVIRONMENT, chance)) for _ in range(rounds)} == {True, False}


def test_any_function_with_any_arguments_in_any_version(rounds=400):
    chance, outcomes = random.Random(3), set()
    for _ in range(rounds):
        key, version = chance.choice(VERSIONS[:4] + VERSIONS[-2:])
        name = chance.choice([row["functions"] for row in functions(f"{key}.{version}") if row["functions"] != "yaql"])
        spell = str.lower if key == "heat_template_version" else str.title
        resource = {spell("type"): "T::Value", spell("properties"): {"value": {name: anything(chance, 3)}}}
        parameters = {name: {spell("type"): spell("json")} for name in ENVIRONMENT["parameters"]}
        resources = {"a": {spell("type"): "T::None"}, "b": resource}
        outcomes.add(run({key: version, spell("resources"): resources, spell("parameters"): parameters}))
    assert outcomes == {True, False}


def test_mutated_text_is_refused_or_read_as_pyyaml_reads_it(rounds=120):
    chance, compared = random.Random(4), 0
    for _ in range(rounds):
        at = chance.randrange(len("heat_template_version: 2021-04-16\n"), len(SOUND))
        text = (
            SOUND[:at]
            + chance.choice(["", *"\t\n\r :-#&*!|>'\"%@[]{},?0\0\x85\ufeff"])
            + SOUND[at + chance.randrange(3) :]
        )
        try:
            data = parse_document(text, "")
        except Invalid as error:
            assert error.problems[0].line
            continue
        assert data == json.loads(json.dumps(yaml.load(text, yaml.CSafeLoader), default=str))
        run(text)
        compared += 1
    assert compared > rounds // 4
