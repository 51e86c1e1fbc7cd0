"""Encryption at rest. An encrypted value is JSON, stored with the positions of its secret parts."""

import functools
import json
import os
from collections.abc import Iterable, Sequence
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import models

from resources.values import Secret, secret

NONCE_BYTES = 12
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_SCALARS = frozenset({str, int, float, bool, type(None)})
_HOLDERS = (dict, list, tuple)


def encrypt(value: Any) -> bytes:
    nonce = os.urandom(NONCE_BYTES)
    places: list[tuple[int, ...]] = []
    _find_secrets([value], (), places)
    return nonce + _cipher(settings.ANNEAL_DATA_KEYS[0]).encrypt(nonce, _encode([value, places]).encode(), None)


def decrypt(encrypted: bytes | memoryview) -> Any:
    return decrypt_all([encrypted])[0]


def decrypt_all(encrypted: Iterable[bytes | memoryview]) -> list[Any]:
    """Decrypts many values. They are parsed as one JSON text, which is quicker and lets them share key strings."""
    ciphers = [_cipher(key) for key in settings.ANNEAL_DATA_KEYS]
    pairs = json.loads(b"[%b]" % b",".join([_decrypt(bytes(each), ciphers) for each in encrypted]))
    return [_marked(value, places) if places else value for value, places in pairs]


class EncryptedField(models.Field):
    """Holds any JSON value, encrypted. It cannot be searched."""

    def get_internal_type(self) -> str:
        return "BinaryField"

    def from_db_value(self, value: bytes | memoryview | None, *_: Any) -> Any:
        return None if value is None else decrypt(value)

    def get_prep_value(self, value: Any) -> bytes | None:
        return None if value is None else encrypt(value)


def _marked(value: Any, places: list[list[int]]) -> Any:
    """Returns the value with the parts at these positions marked secret again."""
    root = [value]
    keys: dict[int, tuple[dict[Any, Any], set[int]]] = {}  # each map that has secret keys, with their positions
    for *way, last in places:
        holder: Any = root
        for position in way:
            holder = holder[_key(holder, position)]
        if last < 0:  # a secret key, counted from -1
            keys.setdefault(id(holder), (holder, set()))[1].add(-last - 1)
        else:
            key = _key(holder, last)
            holder[key] = secret(holder[key])
    for holder, positions in keys.values():
        items = [(secret(k) if n in positions else k, v) for n, (k, v) in enumerate(holder.items())]
        holder.clear()
        holder.update(items)
    return root[0]


def _key(holder: Any, position: int) -> Any:
    return list(holder)[position] if isinstance(holder, dict) else position


def _find_secrets(value: Any, way: tuple[int, ...], places: list[tuple[int, ...]]) -> None:
    """Adds the position of each secret in the value to `places`. Positions, unlike keys, need no escaping."""
    is_map = isinstance(value, dict)
    for position, item in enumerate(value.values() if is_map else value):
        if type(item) in _SCALARS:
            continue
        if isinstance(item, Secret):
            places.append((*way, position))
        elif isinstance(item, _HOLDERS):
            _find_secrets(item, (*way, position), places)
    if is_map and not _SCALARS.issuperset(map(type, value)):
        places += [(*way, -n - 1) for n, key in enumerate(value) if isinstance(key, Secret)]


def _decrypt(encrypted: bytes, ciphers: Sequence[AESGCM]) -> bytes:
    for cipher in ciphers:
        try:
            return cipher.decrypt(encrypted[:NONCE_BYTES], encrypted[NONCE_BYTES:], None)
        except InvalidTag:
            continue
    raise ImproperlyConfigured("The database holds data that none of the keys in ANNEAL_HOME can open.")


@functools.cache
def _cipher(key: str) -> AESGCM:
    return AESGCM(bytes.fromhex(key))
