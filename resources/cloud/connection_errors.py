"""Says in plain words why a connection failed. The libraries' own messages name their classes and source files."""

import errno
import http.client
import socket
import ssl
from collections.abc import Iterator

# The first that matches wins, so a subclass comes before its base.
_REASONS: tuple[tuple[type[BaseException] | tuple[type[BaseException], ...], str], ...] = (
    (socket.gaierror, "its host name was not found"),
    (ConnectionRefusedError, "the connection was refused"),
    (TimeoutError, "the request timed out"),
    ((ConnectionError, ssl.SSLEOFError, http.client.IncompleteRead), "it closed the connection before it had answered"),
    (ssl.SSLError, "no TLS connection could be made, so it may not serve https"),
    (http.client.HTTPException, "its answer was not HTTP"),
    (UnicodeError, "its address is not valid"),
)
_NO_ROUTE = (errno.ENETUNREACH, errno.EHOSTUNREACH)


def why_unanswered(error: BaseException) -> str:
    """Return the reason for a failed connection, as a clause about the other side, without a full stop."""
    if fault := _certificate_fault(error):
        return f"its certificate is not trusted ({fault})"
    for cause in _causes(error):
        if reason := next((words for kind, words in _REASONS if isinstance(cause, kind)), ""):
            return reason
        if getattr(cause, "errno", None) in _NO_ROUTE:
            return "there is no route to its host"
    return "the connection failed"


def why_cloud_unanswered(error: BaseException) -> str:
    """Return the reason for a failed call to a cloud, with its full stop. A refusal keeps the cloud's own words."""
    if not any(isinstance(cause, OSError) for cause in _causes(error)):
        return str(error)
    advice = " A private authority's must be given as the CA bundle." if _certificate_fault(error) else ""
    return f"{why_unanswered(error)}.{advice}"


def _certificate_fault(error: BaseException) -> str:
    """Return what was wrong with the other side's certificate, or "" if the connection failed for another reason."""
    refused = (cause for cause in _causes(error) if isinstance(cause, ssl.SSLCertVerificationError))
    return next((cause.verify_message.rstrip(".") for cause in refused), "")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
