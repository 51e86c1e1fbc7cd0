"""Names and clouds' words stay text in a terminal too."""

from collections.abc import Iterable


def printable(lines: Iterable[str]) -> str:
    return "\n".join("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)
