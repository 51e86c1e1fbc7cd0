"""Collects the errors, warnings and cloud lookups of a whole tree, and counts its use of each limit."""

import time
from collections.abc import Iterable
from dataclasses import replace

from resources.contract import ResourceType
from resources.schema import Where
from stacks.hot.limits import Limits, amount, too_long, too_many
from stacks.hot.parse.documents import MOST_PROBLEMS, Document
from stacks.hot.problems import Exceeded, Problem, dotted
from stacks.hot.validate.lookups import Lookup


class TreeFindings:
    def __init__(self, limits: Limits) -> None:
        self.problems: dict[Problem, None] = {}
        self.warnings: dict[Problem, None] = {}
        self.handed_down: set[Problem] = set()  # errors in values that one nested template gives another
        self.lookups: dict[tuple[str, str], Lookup] = {}
        self.types: set[ResourceType] = set()
        self.places: dict[ResourceType, Problem] = {}  # where each type is first made
        self.secrets: set[str] = set()
        self.resources = 0
        self.computed = 0
        self._limits = limits
        self._deadline = time.monotonic() + limits.validation_seconds

    def note(self, found: Iterable[Problem], *, excused: bool = False) -> None:
        for problem in found:
            if not (problem.warning or excused):
                self.problems[problem] = None
            elif len(self.warnings) < MOST_PROBLEMS:
                self.warnings[replace(problem, warning=True)] = None
            if len(self.problems) >= MOST_PROBLEMS:
                raise Exceeded([Problem("there may be more problems than these")])

    def look_up(self, kind: str, text: str, document: Document, where: Where, parameter: str | None = None) -> None:
        if (kind, text) not in self.lookups:
            self.lookups[kind, text] = Lookup(kind, text, document.location(where), dotted(where), parameter)

    def check_limits(self, document: Document, where: Where) -> None:
        limits = self._limits
        if self.resources > limits.resources:
            message = too_many(limits).message
        elif self.computed > limits.computed_size:
            message = f"the stack's values together are larger than the limit of {amount(limits.computed_size)}"
        elif time.monotonic() > self._deadline:
            message = too_long(limits).message
        else:
            return
        raise Exceeded([document.problem(where, message)])
