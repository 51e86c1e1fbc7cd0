"""Makes the pictures in docs/images: `uv run pytest tests/browser/screenshots.py`."""

from dataclasses import replace
from pathlib import Path

from django.urls import reverse

from stacks.models import Stack
from tests.fixtures.stack import hot

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def picture(visitor, name, scheme, height):
    visitor.page.emulate_media(color_scheme=scheme)
    visitor.page.set_viewport_size({"width": 1360, "height": height})
    visitor.page.mouse.move(0, 0)
    visitor.page.evaluate("document.fonts.ready")
    visitor.page.screenshot(path=IMAGES / f"{name}.png")


def test_make_the_pictures(visit, worker):
    visitor = visit("admin", superuser=True)
    visitor.launch("stray-port")
    visitor.click("Add a stray port")
    visitor.click("Apply the breaking update")
    visitor.click("Update the stack")
    visitor.waits_for("Update failed")
    picture(visitor, "diagnosis", "light", 880)

    visitor.launch("replaced-port")
    visitor.click("Move the port")
    picture(visitor, "preview", "light", 580)

    visitor.launch("web-tier")
    stack = Stack.objects.get(name="web-tier")
    visitor.go(reverse("operation", args=[stack.id, stack.operation_id]))
    picture(visitor, "timeline", "dark", 680)


def test_make_the_picture_of_the_editor(visitor, worker):
    visitor.launch("web-tier")
    visitor.go(reverse("update", args=[Stack.objects.get().id]))
    page = visitor.page
    page.set_viewport_size({"width": 1360, "height": 900})
    visitor.click("web-server.yaml")
    text = page.locator(".file:visible [name=text]").input_value()
    visitor.write(text.replace("get_param: firewall", "get_param: firewal"))
    visitor.sees("firewal", "#problems")
    page.locator(".file:visible .cm-line", has_text="name: {get_param: name}").click()
    page.keyboard.press("End")
    page.route("**/update", lambda route: None)  # the problems stay as they are while the word is half typed
    page.keyboard.type("\nuser")
    page.wait_for_selector(".cm-completionInfo")
    picture(visitor, "editor", "light", 900)


def test_make_the_picture_of_a_merge(visit, stack):
    template = hot("""
    resources:
      net: {type: OS::Neutron::Net, properties: {name: shop}}
      data: {type: OS::Cinder::Volume, properties: {name: orders, size: 10}}
    """)
    stack.create(template)
    visitor = visit()
    visitor.go(reverse("update", args=[stack.id]))
    visitor.write(template.replace("size: 10", "size: 40"))
    stack.actor = replace(stack.actor, name="bob")
    stack.update(template.replace("size: 10", "size: 20").replace("name: shop", "name: shop-front"))
    visitor.click("Preview")
    picture(visitor, "merge", "light", 860)
