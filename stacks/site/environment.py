"""Reads settings from the environment. A bad value is refused by name."""

import dataclasses
import math
import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from stacks.hot.limits import Limits

Number = TypeVar("Number", int, float)

SQLITE = {
    "transaction_mode": "IMMEDIATE",
    "timeout": 30,
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=FAST",
}
POSTGRESQL = {"application_name": "anneal", "connect_timeout": 10, "keepalives_idle": 30}


def home() -> Path:
    return Path(os.environ.get("ANNEAL_HOME") or "~/.anneal").expanduser().absolute()


def number(name: str, default: Number, least: float = 1) -> Number:
    """Returns a variable as a number of the same type as the default."""
    text = os.environ.get(name) or str(default)
    try:
        if least <= (value := type(default)(text)) < math.inf:
            return value
    except ValueError:
        pass
    kind = "a whole number" if isinstance(default, int) else "a number"
    raise ImproperlyConfigured(f'{name} must be {kind}, at least {least}, not "{text}".')


def words(name: str) -> list[str]:
    return os.environ.get(name, "").replace(",", " ").split()


def choice(name: str, default: str, *others: str) -> str:
    if (text := (os.environ.get(name) or default).upper()) not in (default, *others):
        raise ImproperlyConfigured(f'{name} must be one of {", ".join((default, *others))}, not "{text}".')
    return text


def file(name: str) -> str:
    if (text := os.environ.get(name, "")) and not Path(text).is_file():
        raise ImproperlyConfigured(f'{name} must name a file, and "{text}" is none.')
    return text


def both(first: str, second: str) -> tuple[str, str]:
    """Returns two variables that must be set together or not at all."""
    values = os.environ.get(first, ""), os.environ.get(second, "")
    if any(values) and not all(values):
        raise ImproperlyConfigured(f"{first} and {second} must be set together.")
    return values


def origin(name: str, *, path: bool = False) -> str:
    text = os.environ.get(name, "").rstrip("/")
    try:
        parts = urlsplit(text)
        located = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if not text or (located and (path or not parts.path)):
            return text
    except ValueError:
        pass
    raise ImproperlyConfigured(f'{name} must look like https://HOST or http://HOST:PORT, not "{text}".')


def limits() -> dict[str, Any]:
    """Returns the fields of `Limits` that the environment sets, each as ANNEAL_MAX_ plus the field's name."""
    named = {f"ANNEAL_MAX_{field.name.upper()}": field.name for field in dataclasses.fields(Limits)}
    return {field: number(name, getattr(Limits, field)) for name, field in named.items() if os.environ.get(name)}


def database(url: str, home: Path) -> dict[str, Any]:
    """Returns Django's database settings: PostgreSQL if there is a URL, and otherwise SQLite in the home."""
    kept = {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
    if not url:
        return {"ENGINE": "stacks.site.sqlite", "NAME": home / "anneal.db", "OPTIONS": {**SQLITE}, **kept}
    try:
        if urlsplit(url).scheme in ("postgres", "postgresql"):
            _require_extra("DATABASE_URL", "psycopg", "postgres")
            parsed = dj_database_url.parse(url)
            return {**parsed, "OPTIONS": {**POSTGRESQL, **parsed.get("OPTIONS", {})}, **kept}
    except ValueError:
        pass
    raise ImproperlyConfigured(
        "DATABASE_URL must look like postgres://USER:PASSWORD@HOST/NAME, or be unset for SQLite."
    )


def redis_url(name: str) -> str:
    if url := os.environ.get(name, ""):
        if not url.startswith(("redis://", "rediss://", "unix://")):
            raise ImproperlyConfigured(f"{name} must look like redis://HOST:PORT/NUMBER.")
        _require_extra(name, "redis", "redis")
    return url


def _require_extra(name: str, module: str, extra: str) -> None:
    if not find_spec(module):
        raise ImproperlyConfigured(f"{name} needs the package {module}; install Anneal with its [{extra}] extra.")
