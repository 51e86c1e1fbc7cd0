"""A restore is previewed like any other change, and held to its preview."""

import pytest
from django.urls import reverse

from stacks.operations.stacks import actions
from stacks.operations.stacks.protection import protect
from tests.engine.templates import LAN
from tests.web.conftest import words

DISK = "  %s: {type: OS::Cinder::Volume, properties: {size: 1}}\n"


@pytest.fixture
def restore(stack):
    """The address that restores a snapshot from before the stack had its volume."""
    stack.create(LAN)
    stack.do(actions.take_snapshot, "friday")
    stack.update(LAN + DISK % "data")
    return reverse("restore-snapshot", args=[stack.id, stack.row.snapshots.get().id])


def test_the_page_names_the_volume_that_the_restore_deletes(operator, restore, stack, cloud):
    page = operator.get(restore)
    assert "Restore friday of revision 1" in words(page)
    assert "Data will be lost. This deletes or overwrites what is stored in data" in words(page)
    assert cloud.ids("volume") == [stack["data"].physical_id]

    operator.confirm(page, reason="back to Friday")
    assert (stack.finish(), cloud.ids("volume")) == ("RESTORE_COMPLETE", [])


def test_a_volume_added_after_the_preview_is_not_deleted(operator, restore, stack, cloud):
    page = operator.get(restore)
    stack.update(LAN + DISK % "data" + DISK % "more")

    anew = operator.confirm(page, reason="back to Friday", seen=stack.row.operation_id)
    assert "This is the new one" in words(anew) and 'data-path="more"' in anew.text
    assert (stack.finish(), len(cloud.ids("volume"))) == ("UPDATE_COMPLETE", 2)


def test_a_restore_that_protection_would_stop_cannot_be_confirmed(operator, restore, stack, cloud):
    stack.do(protect, "data", on=True)
    page = operator.get(restore)
    assert "The restore is refused" in words(page) and 'id="reason"' not in page.text

    operator.confirm(page, reason="all the same")
    assert (stack.finish(), len(cloud.ids("volume"))) == ("UPDATE_COMPLETE", 1)
