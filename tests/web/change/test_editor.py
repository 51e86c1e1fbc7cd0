import html
import io
import json
import re
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from stacks.models import Stack
from tests.fixtures.stack import hot
from tests.web.conftest import words

NET = hot("""
parameters:
  name: {type: string, constraints: [length: {min: 3}]}
  password: {type: string, hidden: true, default: unset}
resources:
  net: {type: OS::Neutron::Net, properties: {name: {get_param: name}}}
  kept: {type: OS::Heat::Value, properties: {value: {get_param: password}}}
""")


def form(template, do="preview", name="shop", **parameters):
    fields = {"do": do, "name": name, "file": "main.yaml", "use": "template", "text": template.replace("\n", "\r\n")}
    return fields | {f"parameter:{name}": value for name, value in parameters.items()}


def untouched(page):
    """What a browser would send for the editor's files and parameters."""
    draft = page.context["draft"]
    texts = [html.unescape(text) for text in re.findall(r'<textarea name="text"[^>]*>\n(.*?)</', page.text, re.S)]
    return {
        "do": "preview",
        "file": [file.name for file in draft.files],
        "use": [str(file.use) for file in draft.files],
        "text": [re.sub(r"\r?\n", "\r\n", text) for text in texts],
        **{field.name: field.text for _, fields in page.context["groups"] for field in fields},
    }


def test_nothing_is_made_until_the_preview_is_confirmed(operator, create, stack, cloud):
    fields = form(NET, password="hunter22") | {"parameter:name": "shop-net", "tags": "a, b", "timeout": "5"}
    preview = operator.post(create, fields)
    assert "Create 2" in words(preview) and "hunter22" not in preview.text
    assert not Stack.objects.exists()

    operator.confirm(preview, do="confirm", reason="launch day")
    stack.id = Stack.objects.get(name="shop", tags=["a", "b"], timeout_minutes=5).id
    assert stack.finish() == "CREATE_COMPLETE"
    assert cloud.get("network", stack["net"].physical_id)["name"] == "shop-net"
    assert (stack["kept"].values["value"], stack.row.operation.reason) == ("hunter22", "launch day")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"text": NET.replace("    properties:\n      name:", "    properties:\n      nmae:")}, 'Did you mean "name"?'),
        ({"text": f"{NET}\n\t: </textarea>"}, "Not valid YAML"),
        ({"parameter:name": "ab"}, "main.yaml:3"),
        ({"name": "9 lives"}, "starts with a letter"),
        ({"timeout": "soon"}, "whole number"),
        ({"use": "file"}, "Exactly one file"),
    ],
)
def test_a_mistake_is_explained_and_nothing_typed_is_lost(operator, create, change, said):
    fields = form(NET, password="hunter22") | {"parameter:name": "shop-net", "tags": "blue"} | change
    page = operator.post(create, fields)

    assert said in words(page)
    assert html.escape(fields["text"].replace("\r\n", "\n")) in page.text
    for typed in (fields["name"], fields["parameter:name"], "hunter22", "blue"):
        assert f'value="{typed}"' in page.text


def test_going_back_from_the_preview_brings_the_draft_back(operator, create):
    preview = operator.post(create, form(NET) | {"parameter:name": "shop-net"})
    draft = operator.confirm(preview, do="edit").context["draft"]
    assert (draft.name, draft.files[0].text, draft.typed) == ("shop", NET, {"name": "shop-net"})


def test_a_damaged_draft_is_refused(operator, create):
    assert "can no longer be read" in operator.post(create, {"draft": "AAAA", "do": "confirm"}).text


def test_the_form_does_not_ask_the_cloud(operator, create, cloud):
    template = hot("parameters: {size: {type: string, constraints: [custom_constraint: nova.flavor]}}")
    assert "Choose size" in words(operator.post(create, form(template, "validate")))
    assert cloud.calls() == []


def test_a_parameter_is_offered_what_the_property_that_gets_it_refers_to(operator, create):
    main = """
    parameters: {os: {type: string}, key: {type: string}, net: {type: string}, title: {type: string}}
    resources:
      servers:
        type: OS::Heat::ResourceGroup
        properties:
          resource_def:
            type: server.yaml
            properties: {image: {get_param: os}, key: {get_param: key}, net: {get_param: net}, name: {get_param: title}}
    """
    nested = """
    parameters: {image: {type: string}, key: {type: string}, net: {type: string}, name: {type: string}}
    resources:
      server:
        type: OS::Nova::Server
        properties: {image: {get_param: image}, key_name: {get_param: key}, name: {get_param: name}, flavor: m1.tiny,
                     networks: [network: {get_param: net}]}
    """
    files = {"file": ["main.yaml", "server.yaml"], "use": ["template", "file"], "text": [hot(main), hot(nested)]}
    ((_, fields),) = operator.post(create, {"do": "validate", **files}).context["groups"]

    assert [field.kind for field in fields] == ["image", "keypair", "network", ""]


def test_an_untouched_editor_changes_nothing(operator, stack):
    template = """
    parameters:
      password: {type: string, hidden: true}
      blank: {type: string, default: filled}
      items: {type: comma_delimited_list}
      data: {type: json}
    resources:
      all: {type: My::Value, properties: {value: [get_param: password, get_param: blank, get_param: items,
                                                   get_param: data, get_file: script.cmd]}}
    """
    parameters = {"password": "hunter22", "blank": "", "items": ["a,b", "c"], "data": ["x"]}
    files, registry = {"script.cmd": "\r\necho one\r\n"}, {"My::Value": "OS::Heat::Value"}
    stack.create(template, parameters=parameters, files=files, registry=registry)
    address = reverse("update", args=[stack.id])

    preview = operator.post(address, untouched(operator.get(address)))
    assert "No resource changes" in words(preview)
    operator.confirm(preview, do="confirm")
    assert stack.finish() == "UPDATE_COMPLETE"
    assert stack.row.revisions.count() == 1


def test_a_template_that_a_client_sent_as_json_is_edited_as_yaml(operator, stack):
    script = {"type": "OS::Heat::Value", "properties": {"value": "echo one\necho two\n"}}
    stack.create(json.dumps({"heat_template_version": "2021-04-16", "resources": {"script": script}}))
    address = reverse("update", args=[stack.id])
    fields = untouched(operator.get(address))
    assert "value: |\r\n        echo one\r\n" in fields["text"][0]

    operator.confirm(operator.post(address, fields), do="confirm")
    assert (stack.finish(), stack.row.revisions.count()) == ("UPDATE_COMPLETE", 1)


def test_a_zip_brings_its_nested_templates_and_its_environment(operator, create):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("shop/main.yaml", hot("resources: {inner: {type: My::Inner}}"))
        archive.writestr("shop/lib/inner.yaml", hot("resources: {value: {type: OS::Heat::None}}"))
        archive.writestr("shop/env.yaml", "resource_registry: {My::Inner: lib/inner.yaml}")
    page = operator.post(create, form("", "upload") | {"upload": SimpleUploadedFile("shop.zip", packed.getvalue())})

    assert "inner/value" in words(operator.post(create, untouched(page) | {"name": "shop"}))


def test_uploading_a_nested_file_keeps_the_main_template(operator, create):
    main = hot("resources: {inner: {type: inner.yaml}}")
    upload = SimpleUploadedFile("inner.yaml", hot("resources: {}").encode())
    files = operator.post(create, form(main, "upload") | {"upload": upload}).context["draft"].files

    assert [(file.name, file.use) for file in files] == [("main.yaml", "template"), ("inner.yaml", "file")]


@pytest.mark.parametrize(
    ("uploads", "said"),
    [
        ({"prod.yaml": "parameters:\n\tname: prod"}, "prod.yaml:2 Not valid YAML"),
        ({"prod.yaml": "parameters: {name: prod}"}, "prod.yaml parameters.name: the value under Parameters counts"),
        ({"prod.yaml": "parameters: {}", "test.yaml": "parameters: {}"}, "test.yaml Nothing uses this file"),
        ({"boot.sh": "echo"}, "boot.sh Nothing uses this file"),
    ],
    ids=["broken environment", "overridden", "two environments", "script"],
)
def test_an_upload_that_would_change_nothing_says_so(operator, create, uploads, said):
    files = [SimpleUploadedFile(name, text.encode()) for name, text in uploads.items()]
    assert said in words(operator.post(create, form(NET, "upload") | {"parameter:name": "typed", "upload": files}))


def test_a_bad_upload_loses_nothing(operator, create):
    page = operator.post(create, form(NET, "upload") | {"upload": SimpleUploadedFile("shop.zip", b"not a zip")})
    assert "not a zip archive" in words(page) and page.context["draft"].files[0].text == NET


def test_a_preview_that_has_gone_stale_is_shown_anew(operator, stack, cloud):
    stack.create(NET, parameters={"name": "shop-net"})
    fields = form(NET) | {"parameter:name": "renamed", "converge": "on"}
    preview = operator.post(reverse("update", args=[stack.id]), fields)
    assert "Update 1" in words(preview)
    cloud.remove("network", stack["net"].physical_id)

    anew = operator.confirm(preview, do="confirm")
    assert "This is the new one" in words(anew) and "Replace 1" in words(anew)
    assert not stack.row.busy

    operator.confirm(anew, do="confirm")
    assert stack.finish() == "UPDATE_COMPLETE"
    assert [network["name"] for network in cloud.find("network", project_id=cloud.tenant)] == ["renamed"]


def test_a_preview_warns_of_lost_data_and_offers_a_move(admin, stack, cloud):
    volume = "resources: {%s: {type: OS::Cinder::Volume, properties: {size: 1}}}"
    stack.create(volume % "old")
    before = cloud.ids("volume")
    preview = admin.post(reverse("update", args=[stack.id]), form(hot(volume % "new")))
    assert "Data will be lost" in words(preview) and "old seems only to be renamed to new" in words(preview)

    moved = admin.confirm(preview, move="old")
    assert "No resource changes" in words(moved)
    admin.confirm(moved, do="confirm")
    assert stack.finish() == "UPDATE_COMPLETE"
    assert cloud.ids("volume") == before == [stack["new"].physical_id]


OLD, NEW = hot("description: old"), hot("description: new")


@pytest.mark.parametrize(
    ("uploads", "replaced", "said"),
    [
        (["lib/server.yaml"], ["lib/server.yaml"], "No problems"),
        (["lib/a-spare.yaml", "lib/server.yaml"], ["lib/a-spare.yaml", "lib/server.yaml"], "Nothing uses this file"),
        (["shop/server.yaml", "shop/main.yaml"], ["server.yaml", "main.yaml"], "Nothing uses this file"),
        (["server.yaml"], ["server.yaml"], "also used in lib/"),
    ],
    ids=["folder", "folder with a spare template", "top folder", "one file"],
)
def test_an_upload_replaces_the_files_of_its_own_folder_and_the_main_template_stays(
    operator, create, uploads, replaced, said
):
    main = hot("resources: {inner: {type: lib/server.yaml}}")
    draft = {"file": ["server.yaml", "lib/server.yaml"], "use": ["template", "file"], "text": [main, OLD]}
    files = [SimpleUploadedFile(path, NEW.encode()) for path in uploads]
    page = operator.post(create, draft | {"do": "upload", "upload": files, "paths": "\n".join(uploads)})

    after = page.context["draft"]
    assert (after.root(), {file.name for file in after.files if file.text == NEW}) == ("server.yaml", set(replaced))
    assert said in words(page)


def test_a_hidden_value_is_neither_shown_nor_dropped_when_its_parameter_is_no_longer_hidden(operator, stack):
    stack.create(NET, parameters={"name": "shop-net", "password": "hunter22"})
    fields = form(NET.replace("hidden: true", "hidden: false")) | {"parameter:name": "shop-net"}
    page = operator.post(reverse("update", args=[stack.id]), fields)

    assert "Hide it again, or type a value." in words(page)
    assert "hunter22" not in page.text and "checksum" not in page.text


def test_an_empty_field_means_what_it_says(operator, stack):
    shown = NET.replace("hidden: true", "hidden: false")
    stack.create(shown, parameters={"name": "shop-net", "password": ""})
    address = reverse("update", args=[stack.id])
    assert [field.fallback for field in operator.get(address).context["groups"][0][1]] == ["", "Empty"]

    stack.update(shown, parameters={"name": "shop-net", "password": "hunter22"})
    operator.confirm(operator.post(address, form(NET, password="") | {"parameter:name": "shop-net"}), do="confirm")
    assert (stack.finish(), stack.row.revision.number, stack["kept"].values["value"]) == (
        "UPDATE_COMPLETE",
        3,
        "hunter22",
    )
