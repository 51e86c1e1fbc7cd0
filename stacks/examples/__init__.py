"""The examples that ship with the dashboard. Each is a folder; one inside it holds a later revision's files."""

from stacks.examples.example import Example, GuideAction, GuideStep
from stacks.examples.guides import EXAMPLES, example_of

__all__ = ["EXAMPLES", "Example", "GuideAction", "GuideStep", "example_of"]
