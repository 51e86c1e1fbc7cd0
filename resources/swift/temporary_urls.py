"""Addresses at which Swift lets anybody read or write one object."""

import hashlib
import hmac
from urllib.parse import quote, unquote, urlsplit

from resources.contract import Cloud
from resources.swift.container import SERVICE

EXPIRES = 4102444800  # the year 2100


def path_of(*names: str) -> str:
    return "".join(f"/{quote(name, safe='')}" for name in names)


def temporary_url(cloud: Cloud, method: str, path: str, key: str) -> str:
    """Return the URL that allows one method on an object. The key is its container's or its account's."""
    url = cloud.endpoint(SERVICE) + path
    whole = unquote(urlsplit(url).path)
    signed = f"{method}\n{EXPIRES}\n{whole[max(whole.find('/v1/'), 0) :]}"
    signature = hmac.new(key.encode(), signed.encode(), hashlib.sha256).hexdigest()
    return f"{url}?temp_url_sig={signature}&temp_url_expires={EXPIRES}"
