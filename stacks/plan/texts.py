"""Fits text into a sentence, or into the database."""

from collections.abc import Sequence


def first_few(names: Sequence[str], most: int) -> str:
    """Return the first names with commas between, and how many are left out: "a, b and 3 more"."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def storable(text: str) -> str:
    """Return the text without what the database does not take: NUL, and half a surrogate pair."""
    return text.replace("\0", "").encode(errors="replace").decode()
