"""When a call may be sent again. A POST that the cloud may have received never is."""

import random
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import requests

PAUSES = (0.1, 0.4, 1.2)  # seconds before each further attempt
LONGEST_PAUSE = 5.0
RATE_LIMITED = (429, 498)  # the second is Swift's

_REPEATABLE = frozenset({"GET", "HEAD", "PUT", "DELETE"})


def worth_repeating(method: str, response: "requests.Response") -> bool:
    status = response.status_code
    return status in RATE_LIMITED or (method in _REPEATABLE and status in (500, 502, 503, 504))


def worth_resending(method: str, error: OSError) -> bool:
    """True if a call that got no answer may be sent again. One that timed out is not, since it has had its time."""
    from requests import exceptions
    from urllib3.exceptions import NewConnectionError

    if isinstance(error, exceptions.Timeout | exceptions.SSLError):
        return False
    never_sent = bool(error.args) and isinstance(getattr(error.args[0], "reason", None), NewConnectionError)
    broke_off = isinstance(error, exceptions.ConnectionError | exceptions.ChunkedEncodingError)
    return never_sent or (broke_off and method in _REPEATABLE)


def pause(usual: float, retry_after: str = "") -> float:
    asked = float(retry_after) if retry_after.isdecimal() else 0.0
    return min(LONGEST_PAUSE, max(asked, usual * random.uniform(0.75, 1.25)))
