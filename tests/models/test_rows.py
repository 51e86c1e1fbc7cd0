"""Plain SQL reads what the ORM wrote, and the ORM reads what it wrote."""

import pytest
from django.forms.models import model_to_dict
from django.utils import timezone

from resources.values import has_secret, secret
from stacks.models import Operation, Project, Stack, rows

pytestmark = pytest.mark.django_db


def unsaved(name):
    project, _ = Project.objects.get_or_create(name="rows")
    fields = {"tags": ["é"], "suspended": True, "due_at": 1.5, "updated_at": timezone.now()}
    return Stack(project=project, name=name, parameters={"key": secret("hunter2")}, **fields)


def test_a_row_that_the_orm_saved_is_read_whole():
    (stack := unsaved("one")).save()
    found = rows.first(Stack, "id = %s", stack.id, lock=True)
    assert (model_to_dict(found), found.created_at) == (model_to_dict(stack), stack.created_at)
    assert found.suspended is True
    assert has_secret(found.parameters)
    assert rows.first(Stack, "id = %s", "nothing") is None


def test_an_inserted_row_gets_its_id_and_its_time():
    stack = rows.insert(unsaved("one"))
    operation = rows.insert(Operation(stack=stack, kind="create"))
    assert model_to_dict(Stack.objects.get(id=stack.id)) == model_to_dict(stack)
    assert Operation.objects.get(id=operation.id, allowed__isnull=True).created_at == operation.created_at


def test_an_update_writes_the_named_fields_of_one_row():
    stack, other = rows.insert(unsaved("one")), rows.insert(unsaved("other"))
    stack.reason, stack.trouble = "100%s", "unsaved"
    rows.update(stack, "reason")
    stored = Stack.objects.filter(id__in=[stack.id, other.id]).order_by("name")
    assert list(stored.values_list("reason", "trouble")) == [("100%s", ""), ("", "")]
