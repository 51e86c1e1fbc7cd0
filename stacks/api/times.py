"""Times as OpenStack writes them."""

import functools
import time
from datetime import datetime


def stamp(moment: datetime | float | None) -> str | None:
    if not moment:
        return None
    return _second(int(moment.timestamp() if isinstance(moment, datetime) else moment))


@functools.lru_cache(maxsize=1024)
def _second(second: int) -> str:
    """Formats a whole second. It is cached, as many rows of a long list have the same second."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))
