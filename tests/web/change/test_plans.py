from django.urls import reverse

from stacks.web.change.plans import MOST_DETAILED
from tests.web.conftest import words


def test_a_long_preview_still_names_everything_that_it_destroys(stack, admin):
    count = MOST_DETAILED + 5
    stack.create("resources:\n" + "".join(f"  r{n:03}: {{type: OS::Heat::None}}\n" for n in range(count)))
    page = admin.get(reverse("delete", args=[stack.id]))
    assert page.content.count(b"data-path=") == MOST_DETAILED
    assert "5 more" in words(page)
    assert [n for n in range(count) if f"r{n:03}" not in words(page)] == []
