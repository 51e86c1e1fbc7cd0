from django.urls import reverse

from stacks.web.change.plans import MOST_DETAILED
from tests.engine.templates import SERVER
from tests.web.conftest import words


def test_a_long_preview_still_names_everything_that_it_destroys(stack, admin):
    count = MOST_DETAILED + 5
    stack.create("resources:\n" + "".join(f"  r{n:03}: {{type: OS::Heat::None}}\n" for n in range(count)))
    page = admin.get(reverse("delete", args=[stack.id]))
    assert page.content.count(b"data-path=") == MOST_DETAILED
    assert "5 more" in words(page)
    assert [n for n in range(count) if f"r{n:03}" not in words(page)] == []


def test_an_effect_that_hangs_on_a_value_not_yet_known_is_not_told_as_certain(stack, admin):
    stack.create(SERVER)
    stack.mark("port")
    page = admin.text(reverse("retry", args=[stack.id]))
    assert "May update server" in page and "Service may be interrupted" in page
