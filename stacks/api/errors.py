"""Refusals in the shape and with the status codes that Heat's clients expect."""

import logging
from dataclasses import asdict
from http import HTTPStatus
from typing import Any

from django.core.exceptions import DisallowedHost
from django.db import OperationalError
from rest_framework.exceptions import APIException
from rest_framework.response import Response

from stacks.hot import Invalid
from stacks.operations.errors import (
    Absent,
    Busy,
    Conflict,
    Forbidden,
    NameTaken,
    NeedsApproval,
    NotSupported,
    Refusal,
    TooManyRequests,
    Unavailable,
)
from stacks.operations.stacks.tree import NoResource, NoStack
from stacks.operations.templates.availability import NeedsAdmin, TypeUnavailable

log = logging.getLogger(__name__)


class Unauthorized(Refusal):
    pass


class TooLarge(Refusal):
    pass


# Clients tell errors apart by these names. The first match wins.
_KINDS: tuple[tuple[type[Exception], int, str], ...] = (
    (Unauthorized, 401, "HTTPUnauthorized"),
    (NeedsApproval, 403, "NeedsApproval"),
    (Forbidden, 403, "Forbidden"),
    (NoStack, 404, "EntityNotFound"),
    (NoResource, 404, "ResourceNotFound"),
    (Absent, 404, "NotFound"),
    (Busy, 409, "ActionInProgress"),
    (NameTaken, 409, "StackExists"),
    (Conflict, 409, "HTTPConflict"),
    (TooLarge, 413, "RequestLimitExceeded"),
    (TooManyRequests, 429, "HTTPTooManyRequests"),
    (Unavailable, 503, "HTTPServiceUnavailable"),
    (NotSupported, 400, "NotSupported"),
    (Refusal, 400, "HTTPBadRequest"),
)
_INVALID: dict[type[Invalid], tuple[int, str]] = {
    NeedsAdmin: (403, "Forbidden"),
    TypeUnavailable: (400, "ResourceTypeUnavailable"),
}


def answer_to(error: Exception) -> Response:
    if isinstance(error, Invalid):
        status, name = _INVALID.get(type(error), (400, "StackValidationFailed"))
        return _error(status, name, str(error), problems=[asdict(p) for p in error.problems])
    for kind, status, name in _KINDS:
        if isinstance(error, kind):
            return _error(status, name, str(error))
    if isinstance(error, APIException):
        return _error(error.status_code, f"HTTP{type(error).__name__}", str(error.detail))
    if isinstance(error, DisallowedHost):
        return _error(400, "HTTPBadRequest", "This server does not answer to that host name.")
    log.error("An API request failed.", exc_info=error)
    if isinstance(error, OperationalError):
        return _error(503, "HTTPServiceUnavailable", "The database is away, or its disk is full. Try again later.")
    return _error(500, "InternalError", "The request failed unexpectedly. The server's log says why.")


def _error(status: int, kind: str, message: str, **more: Any) -> Response:
    title = HTTPStatus(status).phrase
    # Keystone's clients look for the code and the title inside `error`, and Heat's outside it.
    error = {"type": kind, "message": message, "traceback": None, "code": status, "title": title, **more}
    return Response({"code": status, "title": title, "explanation": message, "error": error}, status)
