import json

from django.contrib.auth.models import User

from stacks.models import AuditEntry, Project, Role
from stacks.operations.audit import audit
from tests.api.client import Api, member
from tests.management.conftest import run  # noqa: F401


def test_going_on_from_a_cursor_misses_and_repeats_nothing(stack, run):  # noqa: F811
    def export(after):
        code, said = run("audit", "--after", str(after), "--project", "demo")
        assert code == 0, said
        return [json.loads(line) for line in said.splitlines()]

    audit("ann", None, "uncommitted", "").delete()
    audit("ann", Project.objects.create(name="other"), "rename project", "two\nlines\u2028")
    stack.create("resources: {}", wait=False)
    [first] = export(0)
    assert (first["project"]["name"], first["subject"]) == ("other", "two\nlines\u2028")

    stack.finish()
    AuditEntry.objects.create(id=first["id"] - 1, actor="ann", action="committed late", subject="")
    later = export(first["cursor"])
    assert [(line["action"], line["outcome"]) for line in later] == [("create", "succeeded"), ("committed late", "")]
    assert (export(later[-1]["cursor"]), export(0)) == ([], [first, *later])


def test_only_a_superuser_gets_the_lines(project):
    api = Api(member(project, Role.ADMIN), project)
    for name in ("one", "two"):
        audit("ann", None, "create user", name)
    assert api.refused("GET", "/audit")[0] == 403
    User.objects.update(is_superuser=True)
    page = api.send("GET", "/audit?limit=1")
    assert (page["Content-Type"], json.loads(page.getvalue())["subject"]) == ("application/x-ndjson", "one")
    assert api.refused("GET", "/audit?after=soon")[0] == 400
