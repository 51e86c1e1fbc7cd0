"""The limits on a template's size and cost, and the checks that enforce them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from stacks.hot.problems import Exceeded, Problem, TooMuch

MIB = 1024 * 1024
ITEM = 16  # the size, in characters, that `weigh` counts for each item of a list or a map


@dataclass(frozen=True)
class Limits:
    file_size: int = 5 * MIB  # characters in one template, environment or other file
    total_size: int = 32 * MIB  # in all of them together
    files: int = 2000
    levels: int = 10  # of nested templates and groups below the root
    resources: int = 50_000  # in the whole tree
    nesting: int = 100  # of lists and maps inside each other
    value_size: int = 16 * MIB  # of a document with its aliases expanded, of one resource, or of a template's outputs
    computed_size: int = 256 * MIB  # of all that one validation computes, and of all that a stack stores as it runs
    expression_seconds: float = 2.0  # of processor time, for one `yaql` or `allowed_pattern`
    yaql_items: int = 10_000
    validation_seconds: float = 60.0


DEFAULT_LIMITS = Limits()


def amount(size: int) -> str:
    """Returns a size as text for an error message."""
    return f"{size // MIB} MiB" if size and size % MIB == 0 else f"{size:,} characters"


def check_sizes(sizes: Mapping[str, int], limits: Limits) -> None:
    """Raises `Exceeded` if there are too many files, or they are too large. `sizes` maps file names to lengths."""
    if len(sizes) > limits.files:
        raise Exceeded([Problem(f"there are more files than the limit of {limits.files:,}")])
    for file, size in sizes.items():
        if size > limits.file_size:
            raise Exceeded([Problem(f"the file is larger than the limit of {amount(limits.file_size)}", file)])
    if sum(sizes.values()) > limits.total_size:
        raise Exceeded([Problem(f"the files together are larger than the limit of {amount(limits.total_size)}")])


def too_large(limits: Limits) -> TooMuch:
    return TooMuch(f"this expands to more than the limit of {amount(limits.value_size)}")


def too_many(limits: Limits) -> TooMuch:
    return TooMuch(f"the stack would have more resources than the limit of {limits.resources:,}")


def too_long(limits: Limits) -> TooMuch:
    return TooMuch(f"checking the template took longer than the limit of {limits.validation_seconds:g} s")


def too_deep(limits: Limits) -> TooMuch:
    return TooMuch(f"lists and maps are nested deeper than the limit of {limits.nesting}")


def weigh(value: Any, limits: Limits) -> int:
    """Returns roughly the value's length as JSON, or raises `TooMuch` if it is too large or too deep.

    It stops at the limit, so a value that shares its parts many times over is cheap to refuse.
    """
    if isinstance(value, str) and len(value) <= limits.value_size:
        return len(value)
    size, level = 0, [value]
    for _ in range(limits.nesting + 1):
        below: list[Any] = []
        for item in level:
            if isinstance(item, str):
                size += len(item)
            elif isinstance(item, (dict, list)):
                size += ITEM * len(item)
                below += item
                if isinstance(item, dict):
                    below += item.values()
            if size > limits.value_size:
                raise too_large(limits)
        if not below:
            return size
        level = below
    raise too_deep(limits)


def weight_up_to_limit(value: Any, limits: Limits) -> int:
    """Returns what `weigh` does, or one more than the limit where that would raise."""
    try:
        return weigh(value, limits)
    except TooMuch:
        return limits.value_size + 1


class ParsedSize:
    """Adds up the data of a source's files. Aliases and short items make that much larger than their text."""

    def __init__(self, limits: Limits) -> None:
        self._most = 2 * limits.total_size
        self._size = 0

    def add(self, size: int) -> None:
        self._size += size

    def require_room(self) -> None:
        """Raises `Exceeded` if no further file may be parsed."""
        if self._size > self._most:
            raise Exceeded([Problem(f"the files together expand to more than the limit of {amount(self._most)}")])
