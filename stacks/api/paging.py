"""Sorting and paging by marker, in the database."""

from collections.abc import Sequence
from typing import Any, TypeVar

from django.db.models import Q, QuerySet

from resources.schema import Text
from stacks.api.calls import Call
from stacks.api.fields import Words, count

Rows = TypeVar("Rows", bound=QuerySet[Any, Any])

PAGING = {"limit": count("The most rows to return."), "marker": Words(doc="The id of the last row already seen.")}
SORT_DIR = Text(doc="The direction of the sort.", default="desc", allowed=("asc", "desc"))


def ordered(rows: Rows, columns: Sequence[str], direction: str, marker: QuerySet[Any] | None = None) -> Rows:
    """Sorts the rows, and returns those after the marker.

    The last column must be unique. As in Heat, an unknown marker is ignored.
    """
    if marker is not None and (last := marker.values_list(*columns).first()):
        beyond, equal, past = Q(), Q(), "gt" if direction == "asc" else "lt"
        for column, value in zip(columns, last, strict=True):
            beyond |= equal & Q(**{f"{column}__{past}": value})
            equal &= Q(**{column: value})
        rows = rows.filter(beyond)
    return rows.order_by(*(column if direction == "asc" else f"-{column}" for column in columns))


def next_links(call: Call, page: list[dict[str, Any]]) -> dict[str, Any]:
    """Returns the link to the next page if this one is full, and otherwise {}."""
    if not page or len(page) != call.query.get("limit"):
        return {}
    query = call.request.query_params.copy()
    query["marker"] = str(page[-1]["id"])
    path = call.request.path.split("/", 3)[3]
    return {"links": [{"rel": "next", "href": f"{call.base}/{path}?{query.urlencode()}"}]}
