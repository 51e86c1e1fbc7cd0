"""The editor keeps what is typed, pasted and uploaded, and puts each mistake beside its field."""

import threading

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from stacks.operations.clouds import choices
from tests.browser.test_every_page import findings
from tests.fixtures.stack import hot

pytestmark = pytest.mark.usefixtures("paced")

GROUP = hot("""
parameters: {count: {type: number, default: 1}}
resources:
  group:
    type: OS::Heat::ResourceGroup
    properties: {count: {get_param: count}, resource_def: {type: OS::Neutron::Net}}
""")
KEEPER = """
parameters: {given: {type: %s, hidden: %s, default: "{}"}}
resources: {kept: {type: OS::Heat::Value, properties: {value: {get_param: given}}}}
"""
NET = "resources: {net: {type: OS::Neutron::Net, properties: {name: %s}}}"
SERVER = """
parameters:
  image: {type: string, default: cirros}
  size: {type: string, default: m1.tiny, constraints: [custom_constraint: nova.flavor]}
resources:
  server:
    type: OS::Nova::Server
    properties: {image: {get_param: image}, flavor: {get_param: size}, networks: [allocate_network: none]}
"""
CERTIFICATE = "-----BEGIN CERTIFICATE-----\nMIIB\nAQAB\n-----END CERTIFICATE-----\n"


@pytest.fixture
def edit(visitor, stack):
    """Opens the stack's editor, and returns the page."""

    def open_editor():
        visitor.go(reverse("update", args=[stack.id]))
        return visitor.page

    return open_editor


def apply(visitor, stack):
    visitor.click("Preview")
    visitor.click("Update the stack")
    assert stack.finish() == "UPDATE_COMPLETE"


def paste(field, text):
    field.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    field.page.evaluate("text => navigator.clipboard.writeText(text)", text)
    field.press("Control+v")


def network_names(cloud):
    return sorted(cloud.get("network", network)["name"] for network in cloud.ids("network"))


def test_a_parameter_keeps_its_value_while_its_name_is_mistyped(visitor, stack, cloud, edit):
    stack.create(GROUP, parameters={"count": 3})
    networks, page = cloud.ids("network"), edit()

    visitor.write(GROUP.replace("  count:\n    type", "  cuont:\n    type"))
    expect(page.get_by_label("cuont")).to_be_visible()
    visitor.write(GROUP)
    expect(page.get_by_label("count")).to_have_value("3")
    apply(visitor, stack)

    assert cloud.ids("network") == networks


@pytest.mark.parametrize("hidden", [False, True])
def test_a_pasted_certificate_keeps_its_lines(visitor, stack, edit, hidden):
    stack.create(KEEPER % ("string", hidden))
    page = edit()
    paste(page.get_by_label("given"), CERTIFICATE)

    visitor.click("Preview")
    visitor.click("Back to the editor")
    expect(page.get_by_label("given")).to_have_css("-webkit-text-security", "disc" if hidden else "none")
    apply(visitor, stack)

    assert stack["kept"].values["value"] == CERTIFICATE


def test_hidden_json_is_not_typed_in_the_clear(visitor, stack, edit):
    stack.create(KEEPER % ("json", True))
    field = edit().get_by_label("given")
    expect(field).to_have_css("-webkit-text-security", "disc")
    field.fill('{"key": "hunter22"}')
    apply(visitor, stack)

    assert stack["kept"].values["value"] == {"key": "hunter22"}


@pytest.mark.parametrize("folder", ["lib/", "file:///home/ada/shop/lib/"])
@pytest.mark.parametrize(("button", "chosen"), [("Upload files or a zip", "lib/net.yaml"), ("Upload a folder", "lib")])
def test_an_upload_replaces_the_nested_template_in_its_folder(
    visitor, stack, cloud, edit, tmp_path, folder, button, chosen
):
    stack.create(f"resources: {{inner: {{type: '{folder}net.yaml'}}}}", files={f"{folder}net.yaml": NET % "old"})
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "net.yaml").write_text(hot(NET % "new"))

    with edit().expect_navigation():
        visitor.page.get_by_label(button).set_input_files(tmp_path / chosen)
    apply(visitor, stack)

    assert (network_names(cloud), list(stack.row.revision.files)) == (["new"], [f"{folder}net.yaml"])


def test_an_uploaded_template_that_could_be_one_of_two_is_not_passed_over_in_silence(visitor, stack, edit, tmp_path):
    files = {"a/net.yaml": NET % "a", "b/net.yaml": NET % "b"}
    stack.create("resources: {a: {type: a/net.yaml}, b: {type: b/net.yaml}}", files=files)
    (tmp_path / "net.yaml").write_text(hot(NET % "new"))

    edit().get_by_label("Upload files or a zip").set_input_files(tmp_path / "net.yaml")
    visitor.sees("Nothing uses this file", "#problems")


def test_a_downloaded_revision_comes_back_with_its_environment_and_parameters(visitor, stack, cloud, edit, tmp_path):
    template = (
        "parameters: {name: {type: string}}\nresources: {net: {type: My::Net, properties: {name: {get_param: name}}}}"
    )
    stack.create(template, registry={"My::Net": "OS::Neutron::Net"}, parameters={"name": "first"})
    stack.update(NET % "second")
    visitor.go(reverse("template", args=[stack.id]) + "?revision=1")
    with visitor.page.expect_download() as download:
        visitor.click("Download")
    download.value.save_as(tmp_path / "web-1.zip")

    edit().get_by_label("Upload files or a zip").set_input_files(tmp_path / "web-1.zip")
    expect(visitor.page.get_by_label("name required")).to_have_value("first")
    apply(visitor, stack)

    assert network_names(cloud) == ["first"]


def test_an_emptied_timeout_goes_back_to_the_default(visitor, stack, edit):
    stack.create(NET % "shop", timeout=5)
    edit().get_by_label("Timeout").fill("")
    apply(visitor, stack)

    assert stack.row.timeout_minutes is None


@pytest.mark.parametrize(
    ("label", "typed", "said"),
    [
        ("Name", "9 lives", "starts with a letter"),
        ("Name", "web", "already exists"),
        ("Tags", "x" * 81, "at most 80 characters"),
        ("Timeout", "999999999", "must be between"),
    ],
    ids=["bad name", "taken name", "tag", "timeout"],
)
def test_a_bad_setting_is_explained_at_its_field_before_the_preview(visitor, stack, label, typed, said):
    stack.create(NET % "shop")
    visitor.click("New stack")
    field = visitor.page.locator(f"#{label.lower()}")
    visitor.write(hot(NET % "other"))
    visitor.page.get_by_label("Name", exact=True).fill("other")
    field.fill(typed)
    visitor.click("Preview")

    visitor.sees(said, f"#{label.lower()} + .error")
    expect(field).to_be_focused()
    expect(field).to_have_value(typed)


def test_what_the_cloud_has_is_chosen_and_the_page_does_not_wait_for_it(visitor, stack, cloud, edit, monkeypatch):
    cloud.add("image", name="debian")
    stack.create(SERVER)
    answer, ask = threading.Event(), choices._list
    monkeypatch.setattr(choices, "_list", lambda *arguments: answer.wait(120) and ask(*arguments))
    page = edit()
    picker = page.locator(".picker", has_text="Choose image")

    picker.locator("summary").press("Enter")
    expect(picker).to_contain_text("Asking the cloud")
    answer.set()
    visitor.sees("debian", ".picker[open]")
    assert findings(visitor) == []
    picker.get_by_role("button", name="debian").press("Enter")
    expect(page.get_by_label("image")).to_be_focused()
    page.get_by_text("Choose size").click()
    visitor.click("m1.small")
    apply(visitor, stack)

    server = cloud.get("server", stack["server"].physical_id)
    assert cloud.get("image", server["image"]["id"])["name"] == "debian"
    assert stack.row.parameters["size"] == "m1.small"
