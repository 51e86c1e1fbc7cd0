"""What others do between the making of a page and the click on it."""

import html
import re

import pytest
from django.urls import reverse

from stacks.models import Watch
from stacks.operations.stacks import previews
from stacks.operations.watching import set_watch
from tests.web.change.test_editor import NET, form
from tests.web.conftest import words


def save(person, stack, page, **typed):
    fields = re.findall(r'<input type="\w+" name="([\w-]+)" value="([^"]*)"', page.text)
    empty = {f"initial-{name}": "" for name in re.findall(r'name="initial-(\w+)"', page.text)}
    return person.post(reverse("watch", args=[stack.id]), empty | {n: html.unescape(v) for n, v in fields} | typed)


def test_saving_the_settings_keeps_what_a_colleague_has_set(operator, stack, settings):
    settings.ANNEAL_ALLOWED_URL_HOSTS = ["127.0.0.1"]
    stack.create("resources: {}")
    page = operator.get(reverse("stack-settings", args=[stack.id]))
    theirs = set_watch(stack.actor, stack.row, check_minutes=None, webhook_url="http://127.0.0.1/", emails=["b@x.org"])

    save(operator, stack, page, check_minutes="30")
    watch = Watch.objects.get()
    assert (watch.check_minutes, watch.webhook_secret, watch.emails) == (30, theirs.webhook_secret, ["b@x.org"])

    asked = save(operator, stack, page, emails="a@x.org")
    assert "Somebody changed this to b@x.org" in words(asked) and Watch.objects.get().emails == ["b@x.org"]
    save(operator, stack, asked)
    assert (Watch.objects.get().emails, Watch.objects.get().check_minutes) == (["a@x.org"], 30)


@pytest.mark.parametrize("what", ["update", "delete"])
def test_a_check_that_runs_while_a_confirmation_is_previewed_again_does_not_void_it(
    operator, stack, cloud, monkeypatch, what
):
    stack.create(NET, parameters={"name": "before"})
    address = reverse(what, args=[stack.id])
    page = (
        operator.post(address, form(NET) | {"parameter:name": "after"}) if what == "update" else operator.get(address)
    )
    with_names, checks = previews.with_names, []

    def check_once(*arguments):
        checks[:] = checks or [stack.check()]
        return with_names(*arguments)

    monkeypatch.setattr(previews, "with_names", check_once)
    operator.confirm(page, do="confirm", reason="It is time")

    assert (checks, stack.finish()) == (["CHECK_COMPLETE"], f"{what.upper()}_COMPLETE")
    assert [cloud.get("network", net)["name"] for net in cloud.ids("network")] == ["after"] * (what == "update")
