"""Parses a source with this installation's types and limits."""

from django.conf import settings

from resources.registry import all_types
from stacks.hot import Limits, Program, Source


def limits() -> Limits:
    return Limits(**settings.ANNEAL_LIMITS)


def load_program(source: Source) -> Program:
    return Program.load(source, all_types(), limits())
