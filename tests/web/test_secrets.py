import io
import json
import re
import zipfile

import pytest
from django.urls import reverse

from stacks.models import Role
from stacks.operations.stacks.changes import Options
from stacks.operations.templates.sources import patch_stack
from tests.fixtures.stack import source
from tests.web.routes import DEFAULT_SECRET, PASSWORD, World


@pytest.fixture
def world(actor, cloud):
    return World(actor, cloud)


def test_a_viewer_never_sees_a_secret(world, person):
    viewer, shown = person(Role.VIEWER), set()
    for route, address in world.pages():
        page = viewer.get(address, follow=True)
        assert [secret for secret in world.secrets if secret in page.text] == [], address
        shown |= {route.name} if page.status_code == 200 else set()
    assert shown >= {"stack", "resource", "outputs", "events", "template", "compare", "operation", "sandbox"}


def test_no_page_shows_anybody_a_hidden_parameter_that_was_typed(world, admin):
    for route, address in world.pages():
        if route.name != "download":
            assert PASSWORD not in admin.get(address, follow=True).text, address


def test_a_viewer_reads_the_files_that_hold_no_secret(world, person, operator):
    viewer, address = person(Role.VIEWER), reverse("template", args=[world.stack.id])

    assert "OS::Heat::Value" in viewer.text(address, file="member.yaml")
    assert "This file holds a hidden value" in viewer.text(address)
    assert "hidden: true, default: ******" in operator.text(address)


@pytest.mark.parametrize("written", ["xq", '"two\\x2dparts"'], ids=["short", "escaped"])
def test_a_secret_that_masking_would_miss_is_withheld(stack, person, written):
    child = "parameters: {password: {type: string, hidden: true}}"
    head = "heat_template_version: 2021-04-16\n"
    stack.create(
        f"{head}resources: {{db: {{type: db.yaml, properties: {{password: {written}}}}}}}", files={"db.yaml": child}
    )

    assert f"password: {written}" not in person(Role.VIEWER).text(reverse("template", args=[stack.id]))


def test_an_operator_sees_a_secret_output_on_asking(world, operator):
    address, generated = reverse("outputs", args=[world.stack.id]), world.stack.outputs()["random"]

    assert generated not in operator.text(address)
    assert generated in operator.text(address, reveal="random")


def test_a_download_has_the_files_as_given_and_no_hidden_parameter(world, operator):
    archive = zipfile.ZipFile(io.BytesIO(operator.get(reverse("download", args=[world.stack.id, 1])).getvalue()))

    assert archive.namelist() == [
        "template",
        "environment.yaml",
        "member.yaml",
        "parameters.yaml",
        "anneal-revision.json",
    ]
    assert DEFAULT_SECRET in archive.read("template").decode()
    assert archive.read("parameters.yaml") == b"parameters:\n  size: 1\n"


@pytest.mark.parametrize(("environment", "kept"), [({}, PASSWORD), ({"parameters": {"word": "newer"}}, "newer")])
def test_a_patch_keeps_a_hidden_parameter_out_of_the_editor(stack, operator, environment, kept):
    template = """
    parameters: {word: {type: string, hidden: true}}
    resources: {kept: {type: OS::Heat::Value, properties: {value: {get_param: word}}}}
    """
    stack.create(template, parameters={"word": PASSWORD})
    assert stack.do(patch_stack, source(template, environment=environment), (), Options()) == "UPDATE_COMPLETE"

    assert stack["kept"].values["value"] == kept
    assert PASSWORD not in operator.get(reverse("update", args=[stack.id])).text


def test_a_secret_is_masked_as_a_file_in_json_spells_it(stack, operator):
    hidden = {"word": {"type": "string", "hidden": True, "default": 'pa"ss\\wörd'}}
    stack.create(json.dumps({"heat_template_version": "2021-04-16", "parameters": hidden}))

    assert '"default": "******"' in operator.text(reverse("template", args=[stack.id]))


def test_a_hidden_name_is_not_shown_where_the_cloud_lists_it(stack, operator, person, project):
    named = "properties: {name: {get_param: word}}"
    stack.create(
        f"""
        parameters:
          word: {{type: string, hidden: true}}
          network: {{type: string, default: public, constraints: [custom_constraint: neutron.network]}}
          key: {{type: string, default: "", constraints: [custom_constraint: nova.keypair]}}
        resources: {{key: {{type: OS::Nova::KeyPair, {named}}}, net: {{type: OS::Neutron::Net, {named}}}}}
        """,
        parameters={"word": "q7z"},
    )
    offered = operator.choices(project, "network") + operator.choices(project, "keypair")
    sandbox, viewer = reverse("sandbox", args=[project.id]), person(Role.VIEWER)

    assert stack["net"].physical_id in offered and "q7z" not in offered
    assert "web/key" in viewer.text(sandbox) and not re.search(r"\bq7z\b", viewer.get(sandbox).text)
    assert "web/key" not in viewer.text(sandbox, q="q7")
