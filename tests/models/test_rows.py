"""The ORM reads what plain SQL wrote."""

import pytest
from django.forms.models import model_to_dict
from django.utils import timezone

from resources.values import has_secret, secret
from stacks.models import Blob, Project, Stack, rows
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


def test_one_row_is_read_and_written_as_the_orm_would():
    project = Project.objects.create(name="rows")
    stack = Stack.objects.create(project=project, name="one", parameters={"key": secret("hunter2")}, tags=["é"])
    stack.reason, stack.trouble, stack.updated_at = "100%s", "unsaved", timezone.now()
    rows.update(stack, "reason", "updated_at")

    found = rows.get(Stack, stack.id)

    assert model_to_dict(found) == model_to_dict(Stack.objects.get()) == model_to_dict(stack) | {"trouble": ""}
    assert (has_secret(found.parameters), rows.get(Stack, "nothing")) == (True, None)
