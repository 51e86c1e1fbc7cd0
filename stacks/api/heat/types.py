"""Resource types, described from their declarations."""

import inspect
from fnmatch import fnmatchcase
from typing import Any

from resources.contract import Declaration
from resources.lacking import why_absent
from resources.registry import all_types
from resources.schema import ListOf, Map, Number, Property, Reference, Text, did_you_mean
from stacks.api.calls import Call, endpoint
from stacks.api.fields import Words, flag
from stacks.hot import CONSTRAINT_KINDS
from stacks.models import Role
from stacks.operations.errors import Absent
from stacks.operations.templates.availability import lacks_of, require_type

_DESCRIBED = {"with_description": flag("Include the description.")}
_PARAMETER_TYPES = {"integer": "number", "list": "comma_delimited_list", "map": "json", "any": "json"}
_CFN_TYPES = {"comma_delimited_list": "CommaDelimitedList"}
QUERY = {
    "name": Words(doc="Only names that contain this. * stands for any text.", max_length=255),
    "support_status": Text(
        doc="Only types with this status.", allowed=("SUPPORTED", "DEPRECATED", "UNSUPPORTED", "UNKNOWN", "HIDDEN")
    ),
    **_DESCRIBED,
}


@endpoint(Role.VIEWER, query=QUERY)
def index(call: Call) -> Any:
    """Lists the resource types that the project can make on its cloud."""
    # Heat takes a regular expression here. The usual ones mean the same as a glob, which cannot run away.
    text = call.query.get("name", "").replace(".*", "*")
    pattern = f"*{text}*".replace("*^", "").replace("$*", "")
    lacks = lacks_of(call.actor.project)
    kinds = {name: kind for name, kind in all_types().items() if fnmatchcase(name, pattern) and name not in lacks}
    if status := call.query.get("support_status"):
        kinds = {name: kind for name, kind in kinds.items() if _support(name, kind)["status"] == status}
    if call.query["with_description"]:
        return {"resource_types": [{"resource_type": name, "description": _doc(kind)} for name, kind in kinds.items()]}
    return {"resource_types": list(kinds)}


@endpoint(Role.VIEWER, query=_DESCRIBED)
def show(call: Call, name: str) -> Any:
    """Shows a type's properties and attributes."""
    kind = _kind(call, name)
    shown = {
        "resource_type": name,
        "properties": {key: _schema(declared) for key, declared in kind.properties.items()},
        "attributes": {key: {"description": a.doc, "type": a.heat_type} for key, a in kind.attributes.items()},
        "support_status": _support(name, kind),
    }
    return shown | {"description": _doc(kind)} if call.query["with_description"] else shown


@endpoint(Role.VIEWER, query={"template_type": Text(doc="The format.", default="cfn", allowed=("hot", "cfn"))})
def template(call: Call, name: str) -> Any:
    """Writes a template that has a parameter for each of a type's properties and an output for each attribute."""
    kind, resource = _kind(call, name), name.rpartition("::")[2]
    parameters = {key: _parameter(declared) for key, declared in kind.properties.items() if not declared.unsupported}
    description = f"Holds one {name}."
    if call.query["template_type"] == "hot":
        outputs = {k: {"description": a.doc, "value": {"get_attr": [resource, k]}} for k, a in kind.attributes.items()}
        return {
            "heat_template_version": "2016-10-14",
            "description": description,
            "parameters": parameters,
            "resources": {resource: {"type": name, "properties": {key: {"get_param": key} for key in parameters}}},
            "outputs": outputs | {"OS::stack_id": {"value": {"get_resource": resource}}},
        }
    outputs = {k: {"Description": a.doc, "Value": {"Fn::GetAtt": [resource, k]}} for k, a in kind.attributes.items()}
    return {
        "HeatTemplateFormatVersion": "2012-12-12",
        "Description": description,
        "Parameters": {key: _in_cfn(parameter) for key, parameter in parameters.items()},
        "Resources": {resource: {"Type": name, "Properties": {key: {"Ref": key} for key in parameters}}},
        "Outputs": outputs | {"OS::stack_id": {"Value": {"Ref": resource}}},
    }


def _kind(call: Call, name: str) -> Declaration:
    if kind := all_types().get(name):
        require_type(call.actor.project, kind)
        return kind
    hint = why_absent(name) or did_you_mean(name[:255], all_types())
    raise Absent(f"There is no resource type {name}. {hint}".strip())


def _doc(kind: Declaration) -> str:
    return inspect.getdoc(kind) or ""


def _support(name: str, kind: Declaration) -> dict[str, Any]:
    status, message = ("SUPPORTED", None) if name == kind.type_name else ("DEPRECATED", f"Use {kind.type_name}.")
    return {"status": status, "message": message, "version": None, "previous_status": None}


def _schema(declared: Property) -> dict[str, Any]:
    inner = None
    if isinstance(declared, Map) and declared.fields:
        inner = {key: _schema(field) for key, field in declared.fields.items()}
    elif isinstance(declared, ListOf) and type(declared.item) is not Property:
        inner = {"*": _schema(declared.item)}
    shown = {
        "type": declared.heat_type,
        "description": f"Not supported: {declared.unsupported}." if declared.unsupported else declared.doc or None,
        "required": declared.required,
        "default": declared.default,
        "update_allowed": declared.updatable,
        "immutable": declared.immutable,
        "constraints": _constraints(declared) or None,
        "schema": inner,
    }
    return {key: value for key, value in shown.items() if value is not None}


def _constraints(declared: Property) -> list[dict[str, Any]]:
    found: dict[str, Any] = {"allowed_values": list(declared.allowed)}
    if isinstance(declared, Number):
        found["range"] = _bounds(declared.minimum, declared.maximum)
    if isinstance(declared, Text | ListOf):
        found["length"] = _bounds(declared.min_length or None, declared.max_length)
    if isinstance(declared, Text):
        found["allowed_pattern"] = declared.pattern
    if isinstance(declared, Reference):
        found["custom_constraint"] = next(
            (name for name, kind in CONSTRAINT_KINDS.items() if kind == declared.kind), None
        )
    return [{key: value} for key, value in found.items() if value]


def _bounds(least: float | None, most: float | None) -> dict[str, float]:
    return {key: value for key, value in (("min", least), ("max", most)) if value is not None}


def _parameter(declared: Property) -> dict[str, Any]:
    parameter = {"type": _PARAMETER_TYPES.get(declared.heat_type, declared.heat_type), "description": declared.doc}
    if isinstance(declared, ListOf) and declared.item.heat_type != "string":
        parameter["type"] = "json"
    default = {} if declared.default is None else {"default": declared.default}
    constraints = {"constraints": found} if (found := _constraints(declared)) else {}
    return parameter | default | constraints | ({"hidden": True} if declared.secret else {})


def _in_cfn(parameter: dict[str, Any]) -> dict[str, Any]:
    kind = _CFN_TYPES.get(parameter["type"], parameter["type"].title())
    shown = {"Type": kind, "Description": parameter["description"]}
    for constraint in parameter.get("constraints", ()):
        shown |= {f"{bound.title()}Value": number for bound, number in constraint.get("range", {}).items()}
        shown |= {"AllowedValues": constraint["allowed_values"]} if "allowed_values" in constraint else {}
    shown |= {"NoEcho": True} if parameter.get("hidden") else {}
    return shown | {"Default": parameter["default"]} if "default" in parameter else shown
