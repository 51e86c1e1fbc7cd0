import threading
from contextlib import ExitStack

import pytest

from resources.cloud.throttle import Throttle


def has_room(throttle):
    entered = threading.Event()

    def enter():
        with throttle.slot():
            entered.set()

    threading.Thread(target=enter, daemon=True).start()
    return entered.wait(0.3)


@pytest.mark.parametrize(("status", "room"), [(200, True), (404, True), (429, False), (503, False)])
def test_an_overloaded_answer_holds_further_requests_back_until_others_succeed(status, room):
    throttle = Throttle(100)
    with ExitStack() as in_flight:
        for _ in range(4):
            in_flight.enter_context(throttle.slot())
        throttle.answered(status)
        assert has_room(throttle) == room
        for _ in range(20):
            throttle.answered(200)
        assert has_room(throttle)
