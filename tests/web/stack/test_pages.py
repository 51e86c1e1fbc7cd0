"""What the pages that only show things show."""

import json
import re

import pytest
from django.urls import reverse

from stacks.models import Role, Stack
from stacks.web import listing
from stacks.web.stack import events, overview
from tests.fixtures.stack import DrivenStack
from tests.web.conftest import words
from tests.web.routes import World

FAILS = """
resources:
  gate: {type: OS::Heat::TestResource, properties: {fail: true}}
  after: {type: OS::Heat::None, depends_on: gate}
"""
GROUP = """
resources:
  zebra: {type: OS::Heat::None}
  group: {type: OS::Heat::ResourceGroup, properties: {count: 11, resource_def: {type: OS::Heat::None}}}
"""


def paths(page):
    return re.findall(r'data-path="([^"]+)"', page.text)


@pytest.fixture
def listed(actor, operator):
    for name, template, tags in (
        ("broken", FAILS, ["prod"]),
        ("fine", GROUP, ["production", "größe"]),
        ("gone", GROUP, []),
    ):
        stack = DrivenStack(actor, name)
        stack.create(template)
        Stack.objects.filter(id=stack.id).update(tags=tags)
    stack.delete()
    address = reverse("stacks", args=[actor.project.id])
    return lambda **query: [stack.name for stack, _ in operator.get(address, query).context["rows"]]


def test_the_list_puts_trouble_first_and_filters(listed, monkeypatch):
    assert listed() == ["broken", "fine"]
    assert listed(show="attention") == listed(q="Test Resource failed") == listed(tag="prod") == ["broken"]
    assert listed(q="FIN") == listed(tag="größe") == ["fine"]
    assert (listed(show="deleted"), listed(q="%")) == (["gone"], [])
    monkeypatch.setattr(listing, "PAGE_SIZE", 1)
    assert listed(page=2) == listed(page=99) == ["fine"]


def test_a_bulk_check_skips_what_is_busy(actor, operator):
    idle, busy = DrivenStack(actor, "idle"), DrivenStack(actor, "busy")
    idle.create(GROUP)
    busy.create(GROUP, wait=False)
    page = operator.post(reverse("check-many", args=[actor.project.id]), {"stack": [idle.id, busy.id]}, follow=True)

    assert "Started a check of 1 stack." in words(page) and "busy already has an action" in words(page)
    assert (idle.row.action, busy.row.action) == ("CHECK", "CREATE")


def test_the_tree_follows_the_template_and_pages(stack, operator, monkeypatch):
    stack.create(GROUP)
    address = reverse("stack", args=[stack.id])
    assert paths(operator.get(address)) == ["zebra", "group", *(f"group/{n}" for n in range(11))]
    assert paths(operator.get(address, {"q": stack["group/7"].physical_id})) == ["group", "group/7"]
    monkeypatch.setattr(overview, "PAGE_SIZE", 12)
    assert paths(operator.get(address, {"page": 2})) == ["group", "group/10"]


def test_a_failure_is_told_apart_from_what_it_held_up(stack, operator, person):
    stack.create(FAILS)
    address = reverse("stack", args=[stack.id])
    said = operator.text(address)

    assert "The create failed at gate" in said and "Only held up by this after" in said
    assert "after OS::Heat::None Not created" in said
    assert "Recommended" in said and "Recommended" not in person(Role.VIEWER).text(address)
    assert "Nothing exists at this path" in operator.text(reverse("resource", args=[stack.id]), path="after")


def test_a_refused_delete_points_at_the_revision_that_defined_the_thing(stack, operator, cloud):
    stack.create("resources: {net: {type: OS::Neutron::Net}}")
    cloud.add_stray_port(stack["net"].physical_id)
    stack.update("resources: {}")
    assert "template?revision=1&amp;file=template#L3" in operator.get(reverse("stack", args=[stack.id])).text


def test_events_are_searched_and_paged_across_nested_stacks(stack, operator, monkeypatch):
    stack.create(GROUP)

    def found(**query):
        return operator.get(reverse("events", args=[stack.id]), query).context

    assert [event.path for event in found(q="group/1", status="COMPLETE")["events"]] in (
        ["group/10", "group/1"],
        ["group/1", "group/10"],
    )
    assert {event.path for event in found(path="group/1")["events"]} == {"group/1"}
    monkeypatch.setattr(events, "PAGE_SIZE", 20)
    newest = found()
    assert [*newest["events"], *found(before=newest["older"])["events"]] == list(stack.row.events.order_by("-id"))


def test_any_two_revisions_are_compared(stack, operator):
    template = "parameters: {size: {type: number}, key: {type: string, hidden: true}}\ndescription: %s"
    for size, description in ((1, "first"), (2, "second"), (3, "third")):
        inputs = {"parameters": {"size": size, "key": f"secret-{size}"}}
        (stack.update if stack.id else stack.create)(template % description, **inputs)
    said = operator.text(reverse("compare", args=[stack.id]), **{"from": 1, "to": 3})

    assert "size 1 3 key ****** ******" in said
    assert "- description: first" in said and "+ description: third" in said


def test_what_people_write_stays_text(stack, admin, cloud):
    name = '<img src=x onerror="alert(1)">&?#'
    net = {"type": "OS::Neutron::Net", "properties": {"name": name}}
    stack.create(json.dumps({"description": name, "resources": {name: net}}))
    cloud.add_stray_port(stack[name].physical_id, name=name)
    stack.update("resources: {}")
    failure = reverse("operation", args=[stack.id, stack.row.operation_id])
    pages = [
        reverse(route, args=[stack.id]) for route in ("stack", "events", "history", "compare", "roll-back", "resource")
    ]

    for address in (*pages, failure, reverse("stacks", args=[stack.actor.project.id])):
        page = admin.get(address, {"path": name} if address.endswith("resource") else None)
        assert "&lt;img src=x" in page.text and "<img src=x" not in page.text, address


def test_a_nonsensical_query_breaks_no_page(actor, cloud, admin):
    names = [
        "q",
        "path",
        "page",
        "revision",
        "revisions",
        "operation",
        "before",
        "from",
        "to",
        "file",
        "show",
        "tag",
        "status",
        "reveal",
        "example",
    ]
    for route, address in World(actor, cloud).pages():
        for junk in ("\0²", "9" * 30):
            assert admin.get(address.partition("?")[0], dict.fromkeys(names, junk)).status_code < 500, route.name


def test_a_deleted_stack_can_still_be_read(stack, operator):
    stack.create(GROUP)
    stack.delete()
    for route in ("stack", "outputs", "events", "history", "template", "snapshots", "stack-settings"):
        assert "Deleted" in operator.text(reverse(route, args=[stack.id]))
