"""Pages of a list, by `limit` and `marker`."""

from collections.abc import Callable
from urllib.parse import quote, urlencode

from stacks.sandbox.core.calls import Call, Refusal
from stacks.sandbox.core.store import Doc

LONGEST = 1000  # where Nova, Cinder and Glance cut a page unasked


def limit_of(call: Call, most: int = 0) -> int:
    """0 means everything."""
    asked = call.param("limit", "0")
    if not (asked.isdecimal() and len(asked) < 10):
        raise Refusal(400, f"Limit must be an integer 0 or greater and not '{asked}'")
    return min(int(asked) or most, most) if most else int(asked)


def after_marker(call: Call, rows: list[Doc], key: str = "id") -> list[Doc]:
    if not (marker := call.param("marker")):
        return rows
    for place, row in enumerate(rows):
        if row[key] == marker:
            return rows[place + 1 :]
    raise Refusal(400, f"marker [{marker}] not found")


def link(call: Call, **changed: str) -> str:
    """The call's own path and query, with some parameters changed."""
    query = {name: values for name, values in call.query.items() if name not in ("marker", "page_reverse")}
    return f"{quote(call.path)}?{urlencode(query | changed, doseq=True)}"


def newest_first(rows: list[Doc]) -> list[Doc]:
    return sorted(rows, key=lambda row: row["_born"], reverse=True)


def page(call: Call, plural: str, rows: list[Doc], view: Callable[[Call, Doc], Doc], key: str = "id") -> Doc:
    """Nova's and Cinder's form: a link to the next page comes with every full one."""
    limit = limit_of(call, LONGEST)
    rows = after_marker(call, rows, key)[:limit]
    body: Doc = {plural: [view(call, row) for row in rows]}
    if len(rows) == limit:
        body[f"{plural}_links"] = [{"rel": "next", "href": call.root + link(call, marker=rows[-1][key])}]
    return body
