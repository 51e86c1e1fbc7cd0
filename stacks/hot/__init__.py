"""The template language: parse, validate, evaluate. It reads no files and calls no cloud."""

from stacks.hot.constraints import Constraint
from stacks.hot.custom_constraints import CONSTRAINT_KINDS
from stacks.hot.definitions import Definition, Evaluated, Identity, Output
from stacks.hot.description import describe
from stacks.hot.dialects import functions, versions
from stacks.hot.documents import parse_document
from stacks.hot.environment import Environment
from stacks.hot.environment_files import parse_environment
from stacks.hot.files import Source
from stacks.hot.frame import Reader
from stacks.hot.limits import Limits
from stacks.hot.lookups import Lookup
from stacks.hot.naming import named_files
from stacks.hot.parameters import Parameter, ParameterGroup
from stacks.hot.problems import Invalid, Location, Problem
from stacks.hot.program import Program
from stacks.hot.registry import HOOKS
from stacks.hot.scope import Scope
from stacks.hot.template import Template
from stacks.hot.validation import Report, validate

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
    "describe",
    "functions",
    "named_files",
    "parse_document",
    "parse_environment",
    "validate",
    "versions",
]
