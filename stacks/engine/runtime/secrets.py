"""Scrubs text that came from outside, such as a cloud's error, by value."""

import json
from collections.abc import Callable
from typing import Any

from resources.values import SecretIndex, leaves, plain, scrub, secret, secrets_in
from stacks.plan.texts import storable

LONGEST_TEXT = 4000


class Scrubber:
    """Gathers the known secrets only once there is something to scrub."""

    def __init__(self, gather: Callable[[], Any]) -> None:
        self._pending = [gather]
        self._gathered = False
        self._known = SecretIndex()

    def also(self, gather: Callable[[], Any]) -> None:
        self._pending.append(gather)

    def learn(self, *values: Any) -> None:
        found = secrets_in(values)
        self._known.add(found | {text.lower() for text in found})  # as a DNS name may come back

    def keep_up(self, values: Any) -> None:
        """For what is recorded after the gathering. Before it, this costs nothing."""
        if self._gathered:
            self.learn(values)

    def marked(self, value: Any) -> Any:
        """Return the value, marked secret as a whole if one of the stack's secrets is in it."""
        self._gather()
        text = str(plain(value))
        spellings = {text, *_unescaped(text)}
        found = any(known in each for each in spellings for known in self._known.candidates(each))
        return secret(value) if found else value

    def _gather(self) -> None:
        self._gathered = True
        while self._pending:
            self.learn(self._pending.pop()())

    def __call__(self, text: str, *nearby: Any) -> str:
        """`nearby` are values whose secrets may be newer than the gathered ones."""
        if not text:
            return ""
        if nearby:
            self.learn(*nearby)
        self._gather()
        clean = storable(scrub(text, self._known.candidates(text)))
        return clean if len(clean) <= LONGEST_TEXT else f"{clean[:LONGEST_TEXT]}..."


def _unescaped(text: str) -> list[str]:
    """Return the values in a JSON text, where a secret's quotes and accents are as they were written."""
    try:
        return [str(leaf) for leaf in leaves(json.loads(text))]
    except ValueError:
        return []
