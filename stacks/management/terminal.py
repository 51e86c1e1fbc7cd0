"""Escapes control characters, so that a name or a cloud's message cannot send commands to the terminal."""

from collections.abc import Iterable


def printable(lines: Iterable[str]) -> str:
    return "\n".join("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)
