"""The saved draft: who gets it, what a page shows of it, and when it goes."""

import html
import re
from datetime import timedelta

import pytest
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from stacks.models import Role, SavedDraft
from stacks.operations.retention import prune
from tests.web.change.test_editor import NET, form, untouched
from tests.web.conftest import words

MINE = form(NET, "save", password="hunter22") | {"parameter:name": "mine", "window": "one"}


def hidden_fields(page):
    pairs = re.findall(r'<input type="(?:hidden|checkbox)" name="([\w:]+)" value="([^"]*)"', page.text)
    return {name: html.unescape(value) for name, value in pairs}


@pytest.fixture
def update(stack):
    stack.create(NET, parameters={"name": "shop-net"})
    return reverse("update", args=[stack.id])


def test_a_draft_is_encrypted_and_only_its_author_gets_it(operator, person, update, create):
    operator.post(update, MINE)
    author, admin = operator.get(update), person(Role.ADMIN)

    assert author.context["draft"].typed["name"] == "mine"
    assert admin.get(update).context["draft"].typed == {"name": "shop-net"}
    assert operator.get(create).context["draft"].typed == {}
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT contents FROM {SavedDraft._meta.db_table}")
        assert not re.search(b"hunter22|Neutron", bytes(cursor.fetchone()[0]))

    assert admin.post(update, MINE | hidden_fields(author)).json()["state"] == "signed-out"
    assert SavedDraft.objects.count() == 1


@pytest.mark.parametrize("text", [NET, "not: [a template"], ids=["declared", "set aside"])
def test_a_hidden_value_comes_back_without_being_shown(operator, update, stack, text):
    operator.post(update, MINE | {"text": text})
    page = operator.get(update)
    fields = hidden_fields(page) | form(NET) | {"parameter:name": "mine"}

    assert "hunter22" not in page.text + operator.post(update, fields | {"do": "validate"}).text
    operator.confirm(operator.post(update, fields), do="confirm")
    assert (stack.finish(), stack["kept"].values["value"]) == ("UPDATE_COMPLETE", "hunter22")
    assert not SavedDraft.objects.exists()


def test_a_save_that_was_overtaken_is_not_stored(operator, update):
    operator.post(update, MINE | {"edits": 5})
    operator.post(update, MINE | {"edits": 4, "parameter:name": "older"})
    assert operator.get(update).context["draft"].typed["name"] == "mine"


def test_an_untouched_editor_leaves_no_draft(operator, update):
    page = operator.get(update)
    assert "No resource changes" in words(operator.post(update, hidden_fields(page) | untouched(page)))
    assert not SavedDraft.objects.exists()


def test_an_example_does_not_replace_the_draft_even_when_it_is_launched(operator, create):
    operator.post(create, MINE)
    page = operator.get(create, {"example": "stray-port"})
    assert page.context["autosave"].state == "elsewhere"

    preview = operator.post(create, hidden_fields(page) | untouched(page) | {"name": "example"})
    assert operator.confirm(preview, do="confirm").context["stack"].name == "example"
    assert operator.get(create).context["draft"].name == "shop"


def test_only_an_old_draft_is_pruned(operator, update, create, stack):
    for address in (update, create):
        operator.post(address, MINE)
    SavedDraft.objects.filter(stack=None).update(saved_at=timezone.now() - timedelta(days=31))
    prune()
    assert [draft.stack_id for draft in SavedDraft.objects.all()] == [stack.id]


@pytest.mark.parametrize("field", [{"origin": "[1]"}, {"origin": '{"revision": []}'}, {"sealed:key": "AAAA"}])
def test_a_damaged_form_is_refused_and_the_draft_stays(operator, update, field):
    operator.post(update, MINE)
    assert operator.post(update, MINE | field | {"parameter:name": "other"}).json()["state"] == "failed"
    assert operator.get(update).context["draft"].typed["name"] == "mine"


@pytest.fixture
def merging(operator, update, stack):
    """The page that a preview leads to after a colleague gave the same parameter another value."""
    opened = hidden_fields(operator.get(update))
    stack.update(NET, parameters={"name": "theirs"})
    return operator.post(update, MINE | opened | {"do": "preview"})


def test_nothing_is_applied_or_merged_while_a_conflict_is_open(operator, merging, stack):
    assert "Their change" in words(operator.confirm(merging, do="confirm"))
    assert "Choose what to keep" in words(operator.confirm(merging, do="merge"))
    assert stack.row.revision.number == 2


def test_choices_do_not_count_for_a_later_change(operator, merging, stack):
    stack.update(NET, parameters={"name": "later"})
    for wish in ("merge", "overrule"):
        said = words(operator.confirm(merging, do=wish, **{"conflict-0": "mine"}))
        assert "changed again" in said and "Keep theirs later" in said


def test_the_preview_says_that_their_change_is_undone_on_purpose(operator, merging, update, stack, cloud):
    page = operator.confirm(merging, do="overrule")
    preview = operator.post(update, hidden_fields(page) | untouched(page))
    assert "You chose to undo" in words(preview) and "from=1&amp;to=2" in preview.text

    operator.confirm(preview, do="confirm")
    assert (stack.finish(), cloud.get("network", stack["net"].physical_id)["name"]) == ("UPDATE_COMPLETE", "mine")


def test_a_conflict_left_in_a_script_stops_the_preview(operator, update):
    script = "echo\n<<<<<<< your draft\na\n======= their change\nb\n>>>>>>> end of the conflict\n"
    files = {"file": ["main.yaml", "boot.sh"], "use": ["template", "file"], "text": [NET, script]}
    assert "boot.sh:2 This conflict is not settled" in words(operator.post(update, MINE | files | {"do": "preview"}))
