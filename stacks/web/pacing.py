"""Tells each live page when to ask again, so that however many are open, their refreshes leave room for other work."""

import threading
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

SHARE = 0.25  # of one core, which is all that a web process can use
LONGEST_PAUSE = 10.0
USUAL_COST = 0.02  # seconds of CPU

Respond = Callable[[HttpRequest], HttpResponse]


class Timetable:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._booked_until = 0.0

    def book(self, cost: float, now: float) -> float:
        """The seconds until a refresh that costs this much may come. Turns follow each other, so none has to queue."""
        with self._lock:
            self._booked_until = min(max(self._booked_until, now) + cost / SHARE, now + LONGEST_PAUSE)
            return self._booked_until - now

    def book_first(self, now: float) -> float:
        """For a page that is being opened, whose cost is not known yet."""
        return self.book(USUAL_COST, now)


timetable = Timetable()


def is_refresh(request: HttpRequest) -> bool:
    return "X-Version" in request.headers


def pace_refreshes(get_response: Respond) -> Respond:
    def paced(request: HttpRequest) -> HttpResponse:
        if not is_refresh(request):
            return get_response(request)
        began = time.process_time()  # of every thread, so that refreshes thin out when the process is crowded
        response = get_response(request)
        response["X-Pause"] = f"{timetable.book(time.process_time() - began, time.monotonic()):.3f}"
        return response

    return paced
