"""Scrubs text that came from outside, such as a cloud's error, by value."""

from collections.abc import Callable
from typing import Any

from resources.values import SecretIndex, scrub, secrets_in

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

    def __call__(self, text: str, *nearby: Any) -> str:
        """`nearby` are values whose secrets may be newer than the gathered ones."""
        if not text:
            return ""
        if nearby:
            self.learn(*nearby)
        self._gathered = True
        while self._pending:
            self.learn(self._pending.pop()())
        # The database takes neither NUL nor half a surrogate pair.
        clean = scrub(text, self._known.candidates(text)).replace("\0", "").encode(errors="replace").decode()
        return clean if len(clean) <= LONGEST_TEXT else f"{clean[:LONGEST_TEXT]}..."
