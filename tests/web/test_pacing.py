import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.http import HttpResponse
from django.urls import reverse

from stacks.web import pacing
from stacks.web.pacing import LONGEST_PAUSE, SHARE, Timetable


def test_a_page_that_is_open_alone_is_not_held_back():
    timetable = Timetable()

    assert [timetable.book(0.02, now) for now in (0, 0.5, 1)] == pytest.approx([0.08] * 3)


def test_many_open_pages_take_turns_and_none_waits_for_ever():
    timetable = Timetable()

    pauses = [timetable.book(0.025, now=0) for _ in range(500)]

    assert pauses[:50] == pytest.approx([0.1 * turn for turn in range(1, 51)])
    assert max(pauses) == LONGEST_PAUSE


def test_a_page_and_its_refresh_are_told_when_to_come_again(operator, actor):
    address = reverse("stacks", args=[actor.project.id])

    first = re.search(r'data-pause="(.+?)"', operator.get(address).text)[1]
    later = operator.get(address, headers={"X-Version": "old"})["X-Pause"]

    assert all(0 < float(pause) <= LONGEST_PAUSE for pause in (first, later))


def test_a_refresh_that_came_amid_other_work_stays_away_longer(rf, monkeypatch):
    monkeypatch.setattr(pacing, "timetable", Timetable())
    busy = 0.05

    def other_request():
        while time.thread_time() < busy:
            pass

    def view(request):
        with ThreadPoolExecutor() as threads:
            threads.submit(other_request)
        return HttpResponse()

    answer = pacing.pace_refreshes(view)(rf.get("/", headers={"X-Version": "old"}))

    assert float(answer["X-Pause"]) >= busy / SHARE
