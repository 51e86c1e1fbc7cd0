"""The template language: parse, validate, evaluate. It reads no files and calls no cloud."""

from stacks.hot.evaluate.definitions import Definition, Evaluated, Identity, Output
from stacks.hot.evaluate.foresight import definitions_along
from stacks.hot.evaluate.frame import Reader
from stacks.hot.evaluate.registry import HOOKS
from stacks.hot.evaluate.scope import Scope
from stacks.hot.limits import Limits
from stacks.hot.parse.constraints import Constraint
from stacks.hot.parse.custom_constraints import CONSTRAINT_KINDS
from stacks.hot.parse.dialects import functions, versions
from stacks.hot.parse.documents import parse_document
from stacks.hot.parse.environment import Environment
from stacks.hot.parse.environment_files import parse_environment
from stacks.hot.parse.files import Source
from stacks.hot.parse.naming import named_files
from stacks.hot.parse.parameters import Parameter, ParameterGroup
from stacks.hot.parse.template import Template
from stacks.hot.problems import Invalid, Location, Problem
from stacks.hot.program import Program
from stacks.hot.validate.description import describe
from stacks.hot.validate.lookups import Lookup
from stacks.hot.validate.validation import Report, validate

__all__ = [
    "CONSTRAINT_KINDS",
    "HOOKS",
    "Constraint",
    "Definition",
    "Environment",
    "Evaluated",
    "Identity",
    "Invalid",
    "Limits",
    "Location",
    "Lookup",
    "Output",
    "Parameter",
    "ParameterGroup",
    "Problem",
    "Program",
    "Reader",
    "Report",
    "Scope",
    "Source",
    "Template",
    "definitions_along",
    "describe",
    "functions",
    "named_files",
    "parse_document",
    "parse_environment",
    "validate",
    "versions",
]
