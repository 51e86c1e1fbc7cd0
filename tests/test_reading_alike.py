"""A file gives the same stack, or the same message, by upload, paste, API and command."""

import io
import zipfile
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from stacks.hot import Invalid, Problem
from stacks.management.sources import source_from
from stacks.models import Stack
from stacks.operations.stacks.changes import Options, create_stack
from tests.api.client import Api, member
from tests.api.conftest import settle
from tests.web.change.test_editor import untouched
from tests.web.conftest import Person

TEMPLATE = """\
heat_template_version: 2018-08-31
parameters:
  label: {type: string}
  mode: {type: string, default: 0644}
conditions:
resources:
  first: &value
    type: OS::Heat::Value
    properties:
      value: |
        echo café
  second: {<<: *value}
outputs:
  all: {value: [get_param: label, get_param: mode, get_attr: [second, value], 2024-01-31]}
"""
ENVIRONMENT = "parameters:\n  label: 7\n"
READ = ["7", "420", "echo café\n", "2024-01-31"]


class EntryPoints:
    """Each takes the bytes of main.yaml and env.yaml, and makes a stack or gives the problems."""

    def __init__(self, actor, folder):
        self.actor, self.folder = actor, folder
        self.api, self.person = Api(member(actor.project), actor.project), Person()
        self.person.force_login(self.api.user)

    def results(self, template, environment):
        files = {"main.yaml": template, "env.yaml": environment}
        return {
            entry_point.__name__: self._result(entry_point, files)
            for entry_point in (self.upload, self.paste, self.call, self.command)
        }

    def _result(self, entry_point, files):
        name = f"s{Stack.objects.count()}"
        if problems := entry_point(name, files):
            return [str(problem) for problem in problems if not problem.warning]
        settle()
        return Stack.objects.get(name=name).outputs["all"]["value"]

    def upload(self, name, files):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for file, content in files.items():
                archive.writestr(f"project/{file}", content)
                archive.writestr(f"__MACOSX/project/._{file}", b"\0")
        page = self._post({"do": "upload", "upload": SimpleUploadedFile("project.zip", packed.getvalue())})
        return page.context["problems"] if page.context["errors"] else self._confirm(name, untouched(page))

    def paste(self, name, files):
        texts = ["\r\n".join(content.decode().splitlines()) + "\r\n" for content in files.values()]
        fields = {"do": "preview", "file": list(files), "use": ["template", "environment"], "text": texts}
        return self._confirm(name, fields)

    def call(self, name, files):
        template, environment = (content.decode() for content in files.values())
        body = {"template": template, "files": {"env.yaml": environment}, "environment_files": ["env.yaml"]}
        answer = self.api.send("POST", "/stacks", {"stack_name": name, "template_name": "main.yaml", **body}).json()
        return [Problem(**problem) for problem in answer["error"]["problems"]] if "error" in answer else []

    def command(self, name, files):
        for file, content in files.items():
            (self.folder / file).write_bytes(content)
        try:
            source = source_from({"template": "main.yaml", "environment": ["env.yaml"], "parameter": []})
            create_stack(self.actor, name, source, Options())
        except Invalid as invalid:
            return invalid.problems
        return []

    def _post(self, fields):
        return self.person.post(reverse("create", args=[self.actor.project.id]), fields)

    def _confirm(self, name, fields):
        page = self._post(fields | {"name": name})
        if "plan" not in page.context:
            return page.context["problems"]
        self.person.confirm(page, do="confirm")
        return []


@pytest.fixture
def entry_points(actor, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return EntryPoints(actor, Path())


@pytest.mark.parametrize(
    "saved",
    [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: f"---\n{text}\n \n"],
    ids=["plain", "by Notepad", "with a marker"],
)
def test_every_entry_point_reads_the_same_values(entry_points, saved):
    results = entry_points.results(saved(TEMPLATE).encode(), saved(ENVIRONMENT).encode())

    assert results == dict.fromkeys(results, READ)


@pytest.mark.parametrize(
    ("template", "environment", "start", "cause"),
    [
        (TEMPLATE.replace("  label", "\tlabel", 1), ENVIRONMENT, "main.yaml:3: ", "not tabs"),
        (TEMPLATE, ENVIRONMENT.replace("  ", "\u00a0\u00a0"), "env.yaml:2: ", "no-break space"),
    ],
    ids=["a tab", "a no-break space"],
)
def test_every_entry_point_names_the_same_line_and_cause(entry_points, template, environment, start, cause):
    results = entry_points.results(template.encode(), environment.encode())

    assert results == dict.fromkeys(results, results["command"])
    (message,) = results["command"]
    assert message.startswith(start) and cause in message
