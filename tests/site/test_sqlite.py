"""The turns that SQLite's writers take."""

import fcntl
import os

import pytest
from django.db import IntegrityError, connection

from stacks.site.environment import SQLITE
from stacks.site.sqlite.base import DatabaseWrapper


@pytest.fixture
def database(tmp_path, django_db_blocker):
    wrapper = DatabaseWrapper({**connection.settings_dict, "NAME": tmp_path / "own.db", "OPTIONS": {**SQLITE}}, "own")
    with django_db_blocker.unblock():
        wrapper.cursor().execute("CREATE TABLE numbers (n INTEGER PRIMARY KEY)")
        yield wrapper
        wrapper.close()


def turn_is_taken(folder):
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


@pytest.mark.parametrize("end", ["commit", "rollback", "close"])
def test_a_turn_lasts_as_long_as_its_transaction(database, tmp_path, end):
    database.set_autocommit(False, force_begin_transaction_with_broken_autocommit=True)
    database.cursor().execute("INSERT INTO numbers VALUES (1)")
    assert turn_is_taken(tmp_path)
    getattr(database, end)()
    assert not turn_is_taken(tmp_path)


def test_a_lone_statement_gives_up_its_turn_even_if_it_fails(database, tmp_path):
    database.cursor().execute("INSERT INTO numbers VALUES (1)")
    assert not turn_is_taken(tmp_path)
    with pytest.raises(IntegrityError):
        database.cursor().execute("INSERT INTO numbers VALUES (1)")
    assert not turn_is_taken(tmp_path)
