"""Streams a JSON list that may run to many megabytes."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import orjson
from django.http import StreamingHttpResponse

BATCH = 64


def listing(key: str, rows: Iterator[dict[str, Any]]) -> dict[str, Any] | StreamingHttpResponse:
    """Returns the response `{key: rows}`, streamed if the list is long.

    An error cannot be reported in mid-stream, so `rows` must not query the database, and its text must encode as UTF-8.
    A short list goes in one piece, since the server closes the connection after a response of unknown length.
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
