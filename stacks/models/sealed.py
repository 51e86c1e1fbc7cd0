"""Encryption at rest. A sealed value is JSON that remembers which of its parts are secret."""

import functools
import json
import os
from collections.abc import Iterator
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import models

from resources.values import Secret, secret

NONCE_BYTES = 12
_encode = json.JSONEncoder(separators=(",", ":")).encode
_SCALARS = frozenset({str, int, float, bool, type(None)})


def seal(value: Any) -> bytes:
    nonce = os.urandom(NONCE_BYTES)
    text = _encode([value, list(_secret_places([value], ()))])
    return nonce + _cipher(settings.ANNEAL_DATA_KEYS[0]).encrypt(nonce, text.encode(), None)


def unseal(sealed: bytes | memoryview) -> Any:
    value, places = json.loads(_decrypt(bytes(sealed)))
    root = [value]
    for *way, last in places:
        holder: Any = functools.reduce(lambda item, position: item[_key(item, position)], way, root)
        if last < 0:  # a secret key, counted from -1
            items = [(secret(k) if n == -last - 1 else k, v) for n, (k, v) in enumerate(holder.items())]
            holder.clear()
            holder.update(items)
        else:
            holder[_key(holder, last)] = secret(holder[_key(holder, last)])
    return root[0]


class SealedField(models.Field):
    """Holds any JSON value, encrypted. It cannot be searched."""

    def get_internal_type(self) -> str:
        return "BinaryField"

    def from_db_value(self, value: bytes | memoryview | None, *_: Any) -> Any:
        return None if value is None else unseal(value)

    def get_prep_value(self, value: Any) -> bytes | None:
        return None if value is None else seal(value)


def _key(holder: Any, position: int) -> Any:
    return list(holder)[position] if isinstance(holder, dict) else position


def _secret_places(value: Any, way: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """Places are positions, not keys, so that a key needs no escaping."""
    is_map = isinstance(value, dict)
    for position, item in enumerate(value.values() if is_map else value):
        if type(item) in _SCALARS:
            continue
        if isinstance(item, Secret):
            yield (*way, position)
        elif item and isinstance(item, dict | list | tuple):
            yield from _secret_places(item, (*way, position))
    if is_map:
        yield from ((*way, -n - 1) for n, key in enumerate(value) if type(key) is not str and isinstance(key, Secret))


def _decrypt(sealed: bytes) -> bytes:
    for key in settings.ANNEAL_DATA_KEYS:
        try:
            return _cipher(key).decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], None)
        except InvalidTag:
            continue
    raise ImproperlyConfigured("The database holds data that none of the keys in ANNEAL_HOME can open.")


@functools.cache
def _cipher(key: str) -> AESGCM:
    return AESGCM(bytes.fromhex(key))
