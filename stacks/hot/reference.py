"""The template language as an editor needs it: the keys that each place takes, and how each function is written."""

from dataclasses import replace

from resources.schema import Boolean, ListOf, Map, Number, Property, Schema, Text
from stacks.hot.parse.conversions import API_NAMES
from stacks.hot.parse.custom_constraints import CONSTRAINT_KINDS, LOCAL
from stacks.hot.parse.dialects import DIALECTS, Dialect

ANY_NAME = "*"  # stands for the names that the author chooses

_REPLACING = "{template: TEXT, params: {PLACEHOLDER: VALUE}}"
ARGUMENTS = {
    **dict.fromkeys(("str_replace", "str_replace_strict", "str_replace_vstrict"), _REPLACING),
    **dict.fromkeys(("get_attr", "Fn::GetAtt"), "[RESOURCE, ATTRIBUTE, KEY, ...]"),
    **dict.fromkeys(("list_concat", "list_concat_unique"), "[LIST, LIST, ...]"),
    **dict.fromkeys(("list_join", "Fn::Join"), "[DELIMITER, LIST]"),
    **dict.fromkeys(("str_split", "Fn::Split"), "[DELIMITER, TEXT]"),
    **dict.fromkeys(("if", "Fn::If"), "[CONDITION, VALUE IF TRUE, VALUE IF FALSE]"),
    **dict.fromkeys(("and", "or", "Fn::And", "Fn::Or"), "[CONDITION, CONDITION, ...]"),
    **dict.fromkeys(("equals", "Fn::Equals"), "[VALUE, VALUE]"),
    **dict.fromkeys(("resource_facade", "Fn::ResourceFacade"), "PART"),
    "contains": "[VALUE, LIST]",
    "digest": "[ALGORITHM, TEXT]",
    "filter": "[VALUES TO REMOVE, LIST]",
    "get_file": "FILE",
    "get_param": "PARAMETER or [PARAMETER, KEY, ...]",
    "get_resource": "RESOURCE",
    "make_url": "{scheme: SCHEME, host: HOST, port: PORT, path: PATH, query: MAP}",
    "map_merge": "[MAP, MAP, ...]",
    "map_replace": "[MAP, {keys: {OLD: NEW}, values: {OLD: NEW}}]",
    "not": "CONDITION",
    "repeat": "{for_each: {PLACEHOLDER: LIST}, template: VALUE}",
    "yaql": "{expression: TEXT, data: VALUE}",
    "Fn::Base64": "TEXT",
    "Fn::FindInMap": "[MAPPING, KEY, NAME]",
    "Fn::GetAZs": '""',
    "Fn::MemberListToMap": "[KEY NAME, VALUE NAME, LIST]",
    "Fn::Not": "[CONDITION]",
    "Fn::Replace": "[{PLACEHOLDER: VALUE}, TEXT]",
    "Fn::Select": "[INDEX, LIST] or [KEY, MAP]",
    "Ref": "RESOURCE or PARAMETER",
}

ENVIRONMENT: Schema = {
    "parameters": Map(doc="Values for the main template's parameters."),
    "parameter_defaults": Map(doc="Values for the parameters of every template, nested ones included."),
    "resource_registry": Map(doc="Maps a type's name to another type or to a template file."),
    "parameter_merge_strategies": Map(doc="How a parameter is combined with its value in an earlier environment."),
}

_DESCRIPTION = Text(doc="What it is for, in words.")
_CONDITION = Property(doc="It exists only while this condition holds.")
_BOUNDS = {"min": Number(doc="The least that is allowed."), "max": Number(doc="The most that is allowed.")}
_CONSTRAINT = {
    "allowed_values": ListOf(doc="The value must be one of these."),
    "allowed_pattern": Text(doc="A regular expression that the whole value must match."),
    "length": Map(_BOUNDS, doc="Bounds on the length of a string, list or map."),
    "range": Map(_BOUNDS, doc="Bounds on a number."),
    "modulo": Map({"step": Number(), "offset": Number()}, doc="The number must be the offset plus whole steps."),
    "custom_constraint": Text(doc="A check that is known by its name.", allowed=(*CONSTRAINT_KINDS, *LOCAL)),
    "description": Text(doc="What to tell someone whose value is refused."),
}
_PARAMETER = {
    "type": Text(doc="What kind of value it takes.", required=True, allowed=tuple(API_NAMES)),
    "label": Text(doc="Its name in forms."),
    "description": _DESCRIPTION,
    "default": Property(doc="Its value when none is given."),
    "hidden": Boolean(doc="Whether its value is a secret, and so is masked."),
    "immutable": Boolean(doc="Whether an update that changes it is refused."),
    "constraints": ListOf(Map(_CONSTRAINT), doc="Rules that its value must meet."),
}
_CFN_PARAMETER = {
    "Type": replace(_PARAMETER["type"], allowed=tuple(API_NAMES.values())),
    "Description": _DESCRIPTION,
    "Default": _PARAMETER["default"],
    "NoEcho": _PARAMETER["hidden"],
    "AllowedValues": _CONSTRAINT["allowed_values"],
    "AllowedPattern": _CONSTRAINT["allowed_pattern"],
    "ConstraintDescription": _CONSTRAINT["description"],
    **{f"{end.title()}{what}": bound for what in ("Length", "Value") for end, bound in _BOUNDS.items()},
}
_GROUP = {
    "label": Text(doc="The group's heading in forms."),
    "description": _DESCRIPTION,
    "parameters": ListOf(Text(), doc="The parameters in it, in order.", required=True),
}
_RESOURCE = {
    "type": Text(doc="A resource type, or the file of a nested template.", required=True),
    "properties": Map(doc="Its settings, as its type declares them."),
    "depends_on": ListOf(Text(), doc="Resources that must be ready first, besides those that it refers to."),
    "condition": _CONDITION,
    "metadata": Map(doc="Data that is kept with it."),
    "update_policy": Map(doc="How a group's members are updated."),
    "deletion_policy": Text(doc="What becomes of it once it is not wanted.", allowed=("Delete", "Retain", "Snapshot")),
    "external_id": Text(doc="The id of a thing that exists already. It is never changed or deleted."),
    "import_id": Text(doc="The id of a thing that exists already. The stack takes it over instead of making one."),
}
_OUTPUT = {"value": Property(doc="What it gives.", required=True), "description": _DESCRIPTION, "condition": _CONDITION}


def template_schema(dialect: Dialect) -> Schema:
    """Return the sections of a template, with the keys inside them, as this version spells them."""

    def spelled(schema: Schema) -> Schema:
        return {dialect.words[word]: declared for word, declared in schema.items() if word in dialect.words}

    def named(fields: Schema, doc: str) -> Map:
        return Map({ANY_NAME: Map(fields)}, doc=doc)

    versions = [name for d in DIALECTS if d.key == dialect.key for name in (d.date, d.alias) if name]
    sections = {
        "description": _DESCRIPTION,
        "parameter_groups": ListOf(Map(_GROUP), doc="How forms arrange the parameters."),
        "parameters": named(_PARAMETER if dialect.is_hot else _CFN_PARAMETER, "The values that the template is given."),
        "mappings": Map(doc="Tables for Fn::FindInMap."),
        "conditions": Map(doc="Named tests of the parameters."),
        "resources": named(spelled(_RESOURCE), "The things to make."),
        "outputs": named(spelled(_OUTPUT), "The values that the stack gives back."),
    }
    version = Text(doc="The version of the template language.", required=True, allowed=versions)
    return {dialect.key: version, **spelled(sections)}
