"""Requests to addresses that users give. Only the hosts in ANNEAL_ALLOWED_URL_HOSTS are ever contacted."""

import time
from urllib.parse import urljoin, urlsplit

import requests
from django.conf import settings
from urllib3.exceptions import HTTPError

from resources.cloud.connection_errors import why_unanswered
from stacks.operations.errors import BadRequest

SECONDS = 10.0
MOST_REDIRECTS = 5
CHUNK = 64 * 1024


def allowed_url(url: str) -> str:
    """Returns the address as it will be sent, or refuses it. The setting lists hosts, each with or without a port."""
    try:
        # Checking what requests has normalised leaves no room for two readings of one address.
        sent = requests.Request("GET", url).prepare().url or ""
        parts = urlsplit(sent)
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except (ValueError, requests.RequestException):
        raise BadRequest("That is not an http or https address, such as https://HOST/PATH.") from None
    if parts.scheme not in ("http", "https"):
        raise BadRequest("Only http and https addresses are used, such as https://HOST/PATH.")
    if not {parts.hostname, f"{parts.hostname}:{port}"} & {host.lower() for host in settings.ANNEAL_ALLOWED_URL_HOSTS}:
        raise BadRequest(f"The host {parts.hostname} is not in ANNEAL_ALLOWED_URL_HOSTS, so it is not contacted.")
    return sent


def fetch(url: str, most_bytes: int) -> bytes:
    """Returns the content at an address. Every redirect is checked like the first address."""
    deadline = time.monotonic() + SECONDS
    for _ in range(MOST_REDIRECTS + 1):
        url = allowed_url(url)
        try:
            with requests.get(url, timeout=SECONDS, allow_redirects=False, stream=True) as answer:
                if not answer.is_redirect:
                    return _content(answer, most_bytes, deadline)
                url = urljoin(url, answer.headers["Location"])
        except (requests.RequestException, HTTPError, ValueError) as error:
            raise BadRequest(f"Could not retrieve {_public(url)}: {why_unanswered(error)}.") from None
    raise BadRequest(f"Could not retrieve {_public(url)}: there are more than {MOST_REDIRECTS} redirects.")


def _content(answer: requests.Response, most_bytes: int, deadline: float) -> bytes:
    problem = f"Could not retrieve {_public(answer.url)}"
    if not answer.ok:
        raise BadRequest(f"{problem}: the answer was {answer.status_code}.")
    content = bytearray()
    while chunk := answer.raw.read1(CHUNK, decode_content=True):
        content += chunk
        if len(content) > most_bytes:
            raise BadRequest(f"{problem}: it is larger than the limit of {most_bytes:,} bytes.")
        if time.monotonic() > deadline:
            raise BadRequest(f"{problem}: it took longer than {SECONDS:g} seconds.")
    return bytes(content)


def _public(url: str) -> str:
    """Returns the address without the parts that may hold a credential."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
