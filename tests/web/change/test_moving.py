"""The preview's offer to move a record, instead of deleting a thing and making one like it."""

import pytest
from django.urls import reverse

from tests.engine.templates import SERVER
from tests.fixtures.stack import hot
from tests.web.change.test_editor import form
from tests.web.conftest import words

VOLUME = "resources: {%s: {type: OS::Cinder::Volume, properties: {size: 1}}}"


@pytest.fixture
def moved(admin, stack):
    """The preview of renaming a volume from old to new, after a click on "Move it"."""
    stack.create(VOLUME % "old")
    return admin.confirm(admin.post(reverse("update", args=[stack.id]), form(hot(VOLUME % "new"))), move="old")


def test_a_move_that_is_never_confirmed_changes_nothing(moved, stack, cloud):
    volumes = cloud.ids("volume")
    assert "old moves to new when you confirm" in words(moved) and "Data will be lost" not in words(moved)
    assert (list(stack.ids()), stack.row.operations.count()) == (["old"], 1)
    assert (stack.retry(), cloud.ids("volume")) == ("UPDATE_COMPLETE", volumes)


def test_a_move_can_be_taken_back_on_the_preview(moved, admin):
    assert "Data will be lost" in words(admin.confirm(moved, unmove="old"))


def test_a_refused_update_moves_nothing(moved, admin, stack):
    stack.retry()
    assert "in the meantime" in words(admin.confirm(moved, do="confirm"))
    assert list(stack.ids()) == ["old"]


def test_rolling_back_the_update_follows_its_move(admin, stack, cloud):
    stack.create(VOLUME % "old")
    volumes = cloud.ids("volume")
    failing = (VOLUME % "new")[:-1] + ", bad: {type: OS::Heat::TestResource, properties: {fail: true}}}"
    preview = admin.post(reverse("update", args=[stack.id]), form(hot(failing)))
    admin.confirm(admin.confirm(preview, move="old"), do="confirm")
    assert stack.finish() == "UPDATE_FAILED"

    admin.confirm(admin.get(reverse("roll-back", args=[stack.id])), reason="it failed")
    assert (stack.finish(), stack.ids()) == ("ROLLBACK_COMPLETE", {"old": volumes[0]})


def test_an_operator_cannot_move(operator, stack):
    stack.create(VOLUME % "old")
    preview = operator.post(reverse("update", args=[stack.id]), form(hot(VOLUME % "new")))
    assert "An admin can move its record" in words(preview) and "Move it" not in words(preview)
    assert operator.confirm(preview, move="old").status_code == 403


def test_no_move_is_offered_from_a_path_to_itself(admin, stack, cloud):
    """A create that ended in error leaves a thing to delete at the very path where one like it is to be made."""
    cloud.fault("POST", "/servers", effect="error", count=1)
    assert stack.create(SERVER) == "CREATE_FAILED"
    preview = admin.post(reverse("update", args=[stack.id]), form(hot(SERVER)))
    steps = {(step.action, step.path) for step in preview.context["plan"].preview.steps}
    assert {("create", "server"), ("delete", "server")} <= steps
    assert "only to be renamed" not in words(preview)
