"""Builds the response of POST /validate."""

from typing import Any

from resources.values import Values, masked, plain
from stacks.hot.evaluate.definitions import Identity
from stacks.hot.parse.conversions import API_NAMES
from stacks.hot.parse.naming import names_template
from stacks.hot.parse.parameters import Parameter
from stacks.hot.parse.template import Template
from stacks.hot.program import Program
from stacks.hot.validate.walk import Visit

_CONSTRAINT_KEYS: Values = {
    "length": {"min": "MinLength", "max": "MaxLength"},
    "range": {"min": "MinValue", "max": "MaxValue"},
    "modulo": {"step": "Step", "offset": "Offset"},
    "allowed_values": "AllowedValues",
    "allowed_pattern": "AllowedPattern",
    "custom_constraint": "CustomConstraint",
}


def describe(program: Program, identity: Identity, *, nested: bool = False) -> dict[str, Any]:
    """Describes a program's parameters and environment, without checking it: `validate` does that.

    Hidden values are masked, except a default that the template spells out.
    """
    environment = program.environment
    body = _template(program.template, environment.parameters, environment.parameter_defaults)
    if nested and (root := program.walk(identity, require_parameters=False).root):
        body |= _nested(root, environment.parameter_defaults)
    body["Environment"] = {k: masked(v) for k, v in environment.as_dict().items() if k != "encrypted_param_names"}
    files = {
        name: name for resource in program.template.resources.values() if names_template(name := resource.type_name)
    }
    body["Environment"]["resource_registry"] |= files
    return body


def _nested(visit: Visit, defaults: Values) -> dict[str, Any]:
    found = {}
    for name, inner in visit.inside.items():
        own = _template(inner.scope.template, inner.given, defaults) if inner.scope.template else _GROUP
        found[name] = {"Type": visit.scope.definitions[name].type_name, **own, **_nested(inner, defaults)}
    return {"NestedParameters": found} if found else {}


_GROUP: Values = {"Description": "No description", "Parameters": {}}


def _template(template: Template, given: Values, defaults: Values) -> dict[str, Any]:
    parameters = {name: _parameter(p, given.get(name), defaults.get(name)) for name, p in template.parameters.items()}
    body = {"Description": template.description or "No description", "Parameters": parameters}
    return body | ({"ParameterGroups": template.data["parameter_groups"]} if template.parameter_groups else {})


def _parameter(parameter: Parameter, value: Any, default: Any) -> dict[str, Any]:
    body: dict[str, Any] = {
        "Type": API_NAMES[parameter.type],
        "Description": parameter.description,
        "NoEcho": "true" if parameter.hidden else "false",
        "Label": parameter.label,
    }
    optional = {
        "Default": plain(parameter.default) if default is None else masked(parameter.marked(default)),
        "Value": masked(parameter.marked(value)),
        "Tags": list(parameter.tags) or None,
        "ConstraintDescription": " ".join(c.description for c in parameter.constraints if c.description) or None,
    }
    for constraint in parameter.constraints:
        key = _CONSTRAINT_KEYS[constraint.kind]
        body |= {key: constraint.rule} if isinstance(key, str) else {key[k]: v for k, v in constraint.rule.items()}
    return body | {key: item for key, item in optional.items() if item is not None}
