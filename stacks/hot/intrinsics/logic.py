"""Functions that give true or false."""

from typing import Any

from resources.values import UNKNOWN, Unknown
from stacks.hot.evaluate.frame import Frame
from stacks.hot.intrinsics.arguments import as_list, as_text, known, positional


def choose(arguments: Any, frame: Frame) -> Any:
    """One of two values, by a condition."""
    raise AssertionError("the compiler turns it into a Choice, which evaluates only one of the values")


def equals(arguments: Any, frame: Frame) -> Any:
    """Whether two values are equal."""
    one, other = positional(arguments, "[value, value]", 2, 2)
    known(one, other)
    return one == other


def contains(arguments: Any, frame: Frame) -> Any:
    """Whether a list has a value."""
    value, items = positional(arguments, "[value, list]", 2, 2)
    known(value, items)
    if isinstance(items, str):
        return as_text(value, "what is looked for in text") in items
    return value in as_list(items, "the second argument")


def negate(arguments: Any, frame: Frame) -> Any:
    """The opposite of a condition."""
    truth = frame.truth(arguments)
    return UNKNOWN if isinstance(truth, Unknown) else not truth


def negate_listed(arguments: Any, frame: Frame) -> Any:
    """The opposite of the one condition in a list."""
    return negate(positional(arguments, "[condition]", 1, 1)[0], frame)


def every(arguments: Any, frame: Frame) -> Any:
    """Whether all of the conditions hold."""
    return _first(False, arguments, frame)


def some(arguments: Any, frame: Frame) -> Any:
    """Whether any of the conditions holds."""
    return _first(True, arguments, frame)


def _first(decisive: bool, arguments: Any, frame: Frame) -> Any:
    result: Any = not decisive
    for condition in positional(arguments, "a list of two or more conditions", 2):
        truth = frame.truth(condition)
        if truth is decisive:
            return decisive
        if isinstance(truth, Unknown):
            result = UNKNOWN
    return result
