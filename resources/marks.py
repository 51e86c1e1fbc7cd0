"""How a token travels in a description, beside the user's own text."""

import re

LONGEST_DESCRIPTION = 255

_MARK = re.compile(r" ?\[anneal:([^\]\s]*)\]\Z")


def marked(text: str, token: str) -> str:
    """Return the text followed by the token. The text is cut if it leaves no room."""
    mark = f"[anneal:{token}]"
    return f"{text[: LONGEST_DESCRIPTION - len(mark) - 1]} {mark}" if text else mark


def fits(text: str, token: str) -> bool:
    return unmarked(marked(text, token)) == text


def unmarked(description: str | None) -> str:
    return _MARK.sub("", description or "")


def token_in(description: str | None) -> str:
    return found[1] if (found := _MARK.search(description or "")) else ""


def carries(description: str | None, token: str) -> bool:
    return (description or "").endswith(marked("", token))
