"""The ORM reads what the bulk writes wrote."""

import pytest

from stacks.models import Blob, rows
from stacks.models.encrypted import encrypt

pytestmark = pytest.mark.django_db


def insert(texts, on_conflict=""):
    rows.insert_many(Blob, ("digest", "text"), [(key, encrypt(text)) for key, text in texts.items()], on_conflict)


def stored():
    return dict(Blob.objects.values_list("digest", "text"))


def test_values_are_passed_as_parameters():
    insert(texts := {"100%s": "é", "it's": "b"})

    assert stored() == texts


@pytest.mark.parametrize(
    ("on_conflict", "kept"), [("DO NOTHING", "old"), ("(digest) DO UPDATE SET text = excluded.text", "new")]
)
def test_a_conflict_is_settled_as_asked_and_the_other_rows_are_inserted(on_conflict, kept):
    insert({"a": "old"})

    insert({"a": "new", "b": "new"}, on_conflict)

    assert stored() == {"a": kept, "b": "new"}


def test_only_the_named_rows_are_deleted():
    insert({"a": "1", "b": "2", "c": "3"})

    rows.delete_many(Blob, "digest", ["a", "c", "absent"])

    assert stored() == {"b": "2"}


def test_nothing_to_write_costs_no_query(django_assert_num_queries):
    with django_assert_num_queries(0):
        insert({})
        rows.delete_many(Blob, "digest", [])
