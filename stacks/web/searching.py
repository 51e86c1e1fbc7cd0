"""Query conditions that several pages share."""

import functools
import operator

from django.db.models import Q

BUSY = Q(status="IN_PROGRESS")


def saying(text: str, *columns: str) -> Q:
    """Matches a row that has the text in any of the columns. An empty text matches every row."""
    text = text.strip()
    return functools.reduce(operator.or_, (Q(**{f"{column}__icontains": text}) for column in columns if text), Q())
