"""The examples that ship with the dashboard. Each is a folder; one inside it holds a later revision's files."""

from stacks.examples.example import Deed, Example, Step
from stacks.examples.guides import EXAMPLES, example_of

__all__ = ["EXAMPLES", "Deed", "Example", "Step", "example_of"]
