"""How the editor and the live updates behave while a person uses them."""

from django.urls import reverse
from playwright.sync_api import expect

from stacks.models import Stack
from tests.fixtures.stack import hot

MISSPELT = """heat_template_version: 2021-04-16
parameters:
  label: {type: string}
resources:
  net:
    type: OS::Neutron::Net
    properties:
      nmae: {get_param: label}
"""
GROUP = """
resources:
  one: {type: OS::Heat::None}
  group: {type: OS::Heat::ResourceGroup, properties: {count: 3, resource_def: {type: OS::Heat::None}}}
  more: {type: OS::Heat::ResourceGroup, properties: {count: 40, resource_def: {type: OS::Heat::None}}}
"""


def test_the_editor_shows_an_error_at_its_line_and_keeps_what_is_typed(visitor, worker, cloud):
    page = visitor.page
    visitor.click("New stack")
    page.get_by_label("Name", exact=True).fill("shop")
    visitor.write(MISSPELT)
    expect(page.locator(".cm-lintRange-error")).to_have_text("nmae: {get_param: label}")
    visitor.sees('Did you mean "name"?', "#problems")
    assert page.locator(".cm-line .function").all_inner_texts() == ["get_param"]

    page.get_by_label("label required").fill("typed-early")
    visitor.write("broken: [")
    visitor.sees("Not valid YAML", "#problems")
    visitor.write(MISSPELT.replace("nmae", "name"))
    visitor.sees("No problems", "#problems")
    expect(page.locator(".cm-lintRange-error")).to_have_count(0)
    visitor.click("Preview")
    visitor.click("Create the stack")
    visitor.waits_for("Created")

    assert cloud.get("network", cloud.ids("network")[0])["name"] == "typed-early"


def test_an_uploaded_folder_keeps_its_paths(visitor, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "main.yaml").write_text(hot("resources: {inner: {type: lib/inner.yaml}}"))
    (tmp_path / "lib" / "inner.yaml").write_text(hot("resources: {value: {type: OS::Heat::None}}"))

    visitor.click("New stack")
    visitor.page.get_by_label("Name", exact=True).fill("folder")
    visitor.page.get_by_label("Upload a folder").set_input_files(tmp_path)
    visitor.click("lib/inner.yaml")
    expect(visitor.page.get_by_label("Text of lib/inner.yaml")).to_be_visible()
    visitor.click("Preview")
    visitor.click("Create the stack")

    assert list(Stack.objects.get(name="folder").revision.files) == ["lib/inner.yaml"]


def test_a_live_update_keeps_what_the_reader_did(visitor, stack):
    stack.create(GROUP)
    page = visitor.page
    visitor.go(reverse("stack", args=[stack.id]))
    visitor.click("Members of group")
    page.get_by_label("Tick one").check()
    page.locator("#more-actions summary").click()
    page.get_by_role("searchbox").focus()
    page.keyboard.type("half-typ")
    page.evaluate("scrollTo(0, 300)")

    stack.check()
    visitor.waits_for("Checked")

    expect(page.locator("[data-path='group/1']")).to_be_hidden()
    expect(page.get_by_label("Tick one")).to_be_checked()
    expect(page.get_by_role("link", name="Force-recover")).to_be_visible()
    expect(page.get_by_role("searchbox")).to_be_focused()
    expect(page.get_by_role("searchbox")).to_have_value("half-typ")
    assert page.evaluate("scrollY") == 300


def test_a_hidden_tab_asks_nothing(visitor, stack):
    stack.create(GROUP)
    page, asked = visitor.page, []
    page.clock.install()
    page.add_init_script("Object.defineProperty(document, 'hidden', {value: true, configurable: true})")
    visitor.go(reverse("stack", args=[stack.id]))
    page.on("request", lambda request: "x-version" in request.headers and asked.append(request))

    page.clock.run_for(20_000)
    assert asked == []
    page.evaluate("delete document.hidden")
    with page.expect_response(lambda response: response.status == 204):
        page.clock.run_for(2000)


def test_an_id_copies_and_the_theme_is_remembered(visitor, stack):
    stack.create(GROUP)
    visitor.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    visitor.go(reverse("stack", args=[stack.id]))
    visitor.click(stack.id[:8])
    visitor.sees("Copied", "#toast")
    assert visitor.page.evaluate("navigator.clipboard.readText()") == stack.id

    visitor.page.locator(".person summary").click()
    visitor.click("Light or dark")
    visitor.page.reload()
    expect(visitor.page.locator("html")).to_have_css("color-scheme", "dark")
