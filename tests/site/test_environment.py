import re
from dataclasses import fields
from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured

from stacks.hot import Limits
from stacks.site import environment
from tests.processes.installation import CHECKOUT


def test_limits_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("ANNEAL_MAX_LEVELS", "3")
    monkeypatch.setenv("ANNEAL_MAX_EXPRESSION_SECONDS", "1.5")

    assert environment.limits() == {"levels": 3, "expression_seconds": 1.5}


@pytest.mark.parametrize("text", ["many", "0", "-1", "1.5", "nan", "inf"])
def test_a_bad_number_is_refused_by_name(monkeypatch, text):
    monkeypatch.setenv("ANNEAL_MAX_LEVELS", text)

    with pytest.raises(ImproperlyConfigured, match="ANNEAL_MAX_LEVELS must be a whole number"):
        environment.limits()


@pytest.mark.parametrize("text", ["example.org", "ftp://example.org", "https://example.org/anneal", "http://a:b"])
def test_a_bad_address_is_refused_by_name(monkeypatch, text):
    monkeypatch.setenv("ANNEAL_URL", text)

    with pytest.raises(ImproperlyConfigured, match="ANNEAL_URL must look like"):
        environment.origin("ANNEAL_URL")


@pytest.mark.parametrize("url", ["mysql://me:hunter2@db/anneal", "postgres://me:hunter2@db:port/anneal"])
def test_a_bad_database_url_is_refused_without_being_shown(url):
    with pytest.raises(ImproperlyConfigured, match="DATABASE_URL") as refusal:
        environment.database(url, Path())

    assert "hunter2" not in str(refusal.value)


def test_every_variable_is_documented():
    code = "".join(path.read_text() for path in (CHECKOUT / "stacks").glob("**/*.py"))
    read = {*re.findall(r'"(ANNEAL_\w+)"', code), *(f"ANNEAL_MAX_{field.name.upper()}" for field in fields(Limits))}

    assert read - set(re.findall(r"ANNEAL_\w+", (CHECKOUT / "docs/configuration.md").read_text())) == set()
