"""The errors that a template can have, each with its file and line."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from resources.contract import Failure
from resources.schema import Where, did_you_mean
from resources.values import Secret, masked

MOST_COMPARED = 2000  # comparing words is slow, so a longer list of choices gets no suggestion


class Location(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True, slots=True)
class Problem:
    message: str
    file: str = ""
    line: int = 0
    path: str = ""
    suggestion: str = ""
    warning: bool = False

    def __str__(self) -> str:
        sentence = self.message if self.message.endswith((".", "?")) else f"{self.message}."
        parts = (str(Location(self.file, self.line)), self.path, f"{sentence} {self.suggestion}".rstrip())
        return ": ".join(part for part in parts if part)


class Invalid(Failure):
    """The template, its environment or its parameters cannot be used."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(dict.fromkeys(problems))
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class Exceeded(Invalid):
    """A limit was exceeded, so validation stops here."""


class Mistake(Exception):
    """An error that has no location yet. The caller that knows the location turns it into a `Problem`."""

    def __init__(self, message: str, suggestion: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.suggestion = suggestion


class Misfit(Mistake):
    """A `Mistake` in a value, not in the template's structure. In an output, it fails only that output."""


class TooMuch(Mistake):
    """A `Mistake` that exceeds a limit."""


def dotted(where: Where) -> str:
    """Returns a position in a document as text, such as `resources.web.networks[0]`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in masked(where))
    return "".join(steps).removeprefix(".")


def suggest(word: object, known: Iterable[str]) -> str:
    """Returns a "Did you mean" sentence for a misspelt word, or "" if nothing is close or the word is secret."""
    choices = list(known)
    if isinstance(word, Secret) or len(choices) > MOST_COMPARED or len(str(word)) > 255:
        return ""
    same = next((choice for choice in choices if choice.lower() == str(word).lower().strip()), None)
    return f'Did you mean "{same}"?' if same else did_you_mean(word, choices)
