"""A list that may run to many megabytes, sent as it is made."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import orjson
from django.http import StreamingHttpResponse

BATCH = 64


def listing(key: str, rows: Iterator[dict[str, Any]]) -> dict[str, Any] | StreamingHttpResponse:
    """The answer `{key: rows}`. By now nothing may fail: `rows` asks no database, and its text has a UTF-8 form.

    A short list goes in one piece, since the server ends the connection after an answer of unknown length.
    """
    first = list(islice(rows, BATCH))
    if len(first) < BATCH:
        return {key: first}
    return StreamingHttpResponse(_pieces(orjson.dumps({key: first}), rows), content_type="application/json")


def _pieces(opening: bytes, rows: Iterator[dict[str, Any]]) -> Iterator[bytes]:
    yield opening.removesuffix(b"]}")
    while batch := list(islice(rows, BATCH)):
        yield b"," + orjson.dumps(batch)[1:-1]
    yield b"]}"
