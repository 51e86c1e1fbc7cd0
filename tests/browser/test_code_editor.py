"""CodeMirror in the editor: what it keeps, marks, finds, completes and explains."""

import json

import pytest
from django.urls import reverse
from playwright.sync_api import Expect

from tests.browser.test_every_page import findings
from tests.fixtures.browser import PATIENCE

pytestmark = pytest.mark.usefixtures("paced")
expect = Expect()
expect.set_options(timeout=PATIENCE)

SHOP = """\
heat_template_version: 2021-04-16
parameters:
  size: {type: string, default: m1.tiny, description: How large the server is.}
conditions:
  large: {equals: [{get_param: size}, m1.large]}
resources:
  subject:
    %s
  net: {type: OS::Neutron::Net}
  inner: {type: lib/inner.yaml}
"""
INNER = """\
heat_template_version: 2021-04-16
parameters: {colour: {type: string, default: red}}
outputs: {shade: {value: dark}}
"""
SERVER = "type: OS::Nova::Server\n    properties:\n      "
GROUP = "type: OS::Heat::ResourceGroup\n    properties:\n      "
# What is written, with | for the cursor; what must be offered; and what must not.
OFFERS = [
    ("type: OS::Nova::|", "OS::Nova::Server", "OS::Neutron::Net"),
    ("type: |", "lib/inner.yaml", "template"),
    ("|", "depends_on", "flavor"),
    (SERVER + "image: cirros\n      |", "flavor", "image"),
    ("properties: {|}\n    type: OS::Neutron::Subnet", "cidr", "flavor"),
    (SERVER + "networks:\n        - |", "fixed_ip", "flavor"),
    (SERVER + "user_data_format: |", "SOFTWARE_CONFIG", "true"),
    (SERVER + "flavor: |", "m1.small", "cirros"),
    (SERVER + "networks: [{network: |}]", "public", "m1.small"),
    (SERVER + "name: {|", "str_replace", "Fn::Join"),
    (SERVER + "name: {get_param: |", "size", "net"),
    (SERVER + "name: {get_resource: |}", "net", "subject"),
    (SERVER + "name: {get_attr: [net, |", "subnets", "first_address"),
    (SERVER + "name:\n        get_attr:\n          - inner\n          - |", "shade", "subnets"),
    (SERVER + "name: {if: [|", "large", "size"),
    ("type: lib/inner.yaml\n    properties:\n      |", "colour", "size"),
    ("type: My::Net\n    properties:\n      |", "port_security_enabled", "colour"),
    (GROUP + "resource_def: {type: OS::Cinder::Volume, properties: {|}}", "volume_type", "count"),
]


class Code:
    """The open file's CodeMirror."""

    def __init__(self, page):
        self.page, self.file = page, page.locator(".file:visible")
        self.box, self.labels = self.file.locator(".cm-content"), page.locator(".cm-completionLabel")

    def write(self, text):
        """Replaces the text, and leaves the cursor where it has a |."""
        before, _, after = text.partition("|")
        self.box.press("Control+a")
        self.page.keyboard.insert_text(after or " ")
        self.page.keyboard.press("Control+Home" if after else "Backspace")
        self.page.keyboard.insert_text(before)
        self.holds(before + after)

    def holds(self, text):
        expect(self.file.locator("[name=text]")).to_have_value(text)

    def choose(self, label):
        expect(self.page.locator("[role=option][aria-selected] .cm-completionLabel")).to_have_text(label)
        self.page.locator("[role=option][aria-selected]").click()


@pytest.fixture
def code(visitor, stack):
    template = SHOP % "type: OS::Heat::None"
    stack.create(template, files={"lib/inner.yaml": INNER}, registry={"My::Net": "OS::Neutron::Net"})
    visitor.go(reverse("update", args=[stack.id]))
    return Code(visitor.page)


def test_each_place_offers_what_may_be_written_there(code):
    as_json = json.dumps({"AWSTemplateFormatVersion": "2010-09-09", "Resources": {"a": {"Type": "@"}}}, indent=2)
    rows = [(SHOP % written, *rest) for written, *rest in OFFERS]
    rows.append((as_json.replace('"@"', '"OS::Neutron::Subnet",\n"Properties": {"|"}'), "cidr", "Type"))
    for text, offered, absent in rows:
        code.write(text)
        code.page.keyboard.press("Control+Space")
        expect(code.labels.get_by_text(offered, exact=True), text).to_be_attached()
        assert absent not in code.labels.all_inner_texts(), text


def test_a_template_is_typed_with_completion_and_makes_what_it_says(visitor, cloud, worker):
    visitor.click("New stack")
    code, keys = Code(visitor.page), visitor.page.keyboard
    visitor.page.get_by_label("Name", exact=True).fill("typed")
    code.box.click()
    keys.type("heat")
    code.choose("heat_template_version")
    keys.type("wallaby\nresources:\nnet:\ntype: NeutronNet")
    code.choose("OS::Neutron::Net")
    keys.type("\nproperties:\nadmin")
    code.choose("admin_state_up")
    keys.type("false")
    expect(code.labels).to_have_text(["false"])
    keys.type("\nname: 'a {b} é'")
    code.holds(
        "heat_template_version: wallaby\nresources:\n  net:\n    type: OS::Neutron::Net\n"
        "    properties:\n      admin_state_up: false\n      name: 'a {b} é'"
    )
    visitor.click("Preview")
    visitor.click("Create the stack")
    visitor.waits_for("Created")

    made = cloud.get("network", cloud.ids("network")[0])
    assert (made["name"], made["admin_state_up"]) == ("a {b} é", False)


def test_words_are_explained_on_hover_and_by_key(code):
    help_box, held = code.page.locator(".cm-tooltip-hover"), []
    code.page.route("**/declarations", lambda route: held.append(route))
    code.write(SHOP % (SERVER + "fla|vor: m1.tiny"))
    code.page.keyboard.press("F1")
    expect(code.file.locator(".cm-lint-marker-error")).to_be_visible()
    held[0].continue_()
    expect(help_box).to_contain_text("Name or id: flavor")

    for written, said in [
        (SERVER + "key_name|: ada", "A change replaces the resource"),
        (SERVER + "flavor: {get_param: si|ze}", "How large the server is."),
        (SERVER + "flavor: {get_|attr: [net, name]}", "get_attr: [RESOURCE, ATTRIBUTE, KEY, ...]"),
        (SERVER + "flavor: {get_attr: [net, sub|nets]}", "subnets list"),
    ]:
        code.write(SHOP % written)
        code.page.keyboard.press("F1")
        expect(help_box).to_contain_text(said)

    code.page.keyboard.press("Escape")
    expect(help_box).to_have_count(0)
    code.box.get_by_text("conditions").hover()
    expect(help_box).to_contain_text("Named tests of the parameters")


def test_problems_are_in_the_gutter_and_search_reaches_all_of_a_long_file(visitor, code):
    long = SHOP % "type: OS::Neutron::Nte" + "# filler\n" * 500 + "# needle\tand\u00a0more  \n"
    visitor.write(long)
    marker = code.file.locator(".cm-lint-marker-error")
    code.box.press("Control+Home")
    marker.hover()
    visitor.sees('Did you mean "OS::Neutron::Net"?', ".cm-tooltip-lint")

    code.box.press("Control+f")
    code.page.keyboard.type("needle\n")
    expect(code.file.locator(".cm-searchMatch-selected")).to_be_in_viewport()
    code.page.get_by_role("textbox", name="Replace").press_sequentially("thread\n")
    code.holds(long.replace("needle", "thread"))

    visitor.click("template:8")
    code.page.keyboard.press("Backspace")
    code.page.keyboard.press("Backspace")
    code.page.keyboard.insert_text("et")
    visitor.sees("No problems", "#problems")
    expect(marker).to_have_count(0)


def test_the_keyboard_passes_through_and_a_phone_has_buttons_and_axe_finds_nothing(visitor, code):
    keys, text = code.page.keyboard, SHOP % "type: OS::Heat::None"
    code.page.get_by_role("button", name="Explain").press("Tab")
    expect(code.box).to_be_focused()
    keys.press("Tab")
    expect(code.file.get_by_label("Name of the file")).to_be_focused()

    code.write("|" + text)
    keys.press("Tab")
    code.holds("  " + text)
    keys.press("Escape")
    keys.press("Tab")
    expect(code.file.get_by_label("Name of the file")).to_be_focused()

    code.page.set_viewport_size({"width": 390, "height": 844})
    code.write(SHOP % (SERVER + "fl|"))
    expect(code.file.locator(".cm-lint-marker-error").first).to_be_visible()
    visitor.click("Find", "main")
    visitor.click("Suggest")
    expect(code.page.locator(".cm-completionInfo")).to_be_in_viewport(ratio=1)
    assert findings(visitor) == []
    code.choose("flavor")
    code.holds(SHOP % (SERVER + "flavor: "))
