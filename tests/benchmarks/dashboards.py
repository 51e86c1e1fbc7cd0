"""Open dashboards, which ask for what a browser's would: see `static/js/live.js`."""

import http.client
import random
import re
import time
from dataclasses import dataclass
from urllib.parse import urlsplit

import requests

from tests.processes.installation import PASSWORD

BUSY_SECONDS, IDLE_SECONDS = 0.5, 2.0  # between refreshes
BACKOFF, LONGEST_SECONDS = 30, 10.0
STAY_SECONDS = 10.0  # on one page, before its reader opens another
LIVE = re.compile(r'id="live"[^>]* data-version="([^"]*)"')
TABS = ("", "", "events", "graph", "history")


@dataclass(frozen=True)
class Fetch:
    path: str
    status: int  # 0 if there was no answer
    seconds: float


def sign_in(url):
    """Signs in as the admin, and returns the Cookie header."""
    with requests.Session() as browser:
        browser.get(f"{url}/sign-in")
        form = {"username": "admin", "password": PASSWORD, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        assert not browser.post(f"{url}/sign-in", form).url.endswith("/sign-in"), "The sign-in was refused."
        return "; ".join(f"{name}={value}" for name, value in browser.cookies.items())


def pages_of(project_id, stack_id):
    return [f"/projects/{project_id}/stacks/", *(f"/stacks/{stack_id}/{tab}" for tab in TABS)]


def watch(url, cookie, pages, until, seed):
    """Returns every fetch that one dashboard made."""
    chance, fetches = random.Random(seed), []
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)
    time.sleep(chance.uniform(0, STAY_SECONDS))
    while time.monotonic() < until:
        path, headers, pause = chance.choice(pages), {"Cookie": cookie}, IDLE_SECONDS
        leaves = min(until, time.monotonic() + STAY_SECONDS * chance.uniform(0.5, 1.5))
        while time.monotonic() < leaves:
            fetch, text = _fetch(connection, path, headers)
            fetches.append(fetch)
            if fetch.status == 200:
                headers |= {"X-Version": LIVE.search(text)[1], "HX-Request": "true"}
                pause = BUSY_SECONDS if 'class="status busy' in text else IDLE_SECONDS
            backoff = min(BACKOFF * fetch.seconds, LONGEST_SECONDS)
            time.sleep(max(0, min(max(pause, backoff), leaves - time.monotonic())))
    connection.close()
    return fetches


def _fetch(connection, path, headers):
    began = time.monotonic()
    try:
        connection.request("GET", path, headers=headers)
        answer = connection.getresponse()
        status, text = answer.status, answer.read().decode()
    except (OSError, http.client.HTTPException):
        connection.close()
        status, text = 0, ""
    return Fetch(path, status, time.monotonic() - began), text
