"""Through the page and the command, to a tenant behind a Keystone."""

import io

import pytest
import yaml
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import connection
from django.urls import reverse

from stacks.models import AuditEntry, Membership, Project, Role
from stacks.operations.access import Actor
from stacks.operations.errors import BadRequest
from tests.fixtures.stack import DrivenStack
from tests.web.conftest import Person, words

NET = "resources: {net: {type: OS::Neutron::Net}}"


@pytest.fixture
def far(keystone_server, cloud_for):
    """The tenant "far", in which ann is a member."""
    tenant = cloud_for()
    keystone_server.projects[tenant.tenant] = "far"
    tenant.ann = keystone_server.add_user("ann", tenant.tenant)
    auth = {"auth_url": keystone_server.url, "username": "ann", "password": "ann-password", "project_name": "far"}
    tenant.file = yaml.safe_dump({"clouds": {"work": {"auth": auth}}})
    return tenant


@pytest.fixture
def send(project):
    people = {}
    for superuser in (True, False):
        user = User.objects.create(username=f"admin-{superuser}", is_superuser=superuser)
        Membership.objects.create(project=project, user=user, role=Role.ADMIN)
        people[superuser] = Person()
        people[superuser].force_login(user)

    def post(deed, superuser=True, **fields):
        answer = people[superuser].post(reverse("cloud", args=[project.id]), {"deed": deed, **fields}, follow=True)
        project.refresh_from_db()
        return answer

    return post


def test_a_test_stores_nothing_and_a_connection_carries_stacks(send, far, project, stack, cloud):
    tried = send("try", text=far.file)
    assert all(word in words(tried) for word in ("Signed in as ann", "tenant far", "member, reader", "compute"))
    assert "no-store" in tried["Cache-Control"]
    assert project.on_sandbox

    connected = send("connect", text=far.file)
    assert stack.create(NET) == "CREATE_COMPLETE"
    assert (len(far.ids("network")), cloud.everything()) == (1, {})

    tested, audited = send("test", superuser=False), AuditEntry.objects.get()
    assert "Signed in as ann" in words(tested)
    assert (audited.action, audited.after["Tenant"]) == ("connect cloud", far.tenant)
    with connection.cursor() as cursor:
        cursor.execute("SELECT cloud FROM stacks_project")
        assert "ann-password" not in f"{connected.text}{tested.text}{audited.after}{bytes(cursor.fetchone()[0])}"


def test_an_upload_is_kept_while_its_password_is_asked_for(send, far, keystone_server, project):
    text = f"export OS_AUTH_URL={keystone_server.url}\r\nOS_USERNAME=ann\r\nOS_PROJECT_NAME=far\r\nOS_PASSWORD=$TYPED"
    asked = send("connect", way="openrc", text_file=SimpleUploadedFile("far-openrc.sh", text.encode("utf-8-sig")))
    assert "far-openrc.sh:4: the password is not written here" in words(asked)
    kept = asked.context["form"]["text"]
    assert "Could not sign in" in words(send("connect", way="openrc", text=kept, password="wrong"))
    assert project.on_sandbox
    send("connect", way="openrc", text=kept, password="ann-password")
    assert project.tenant == far.tenant


@pytest.mark.parametrize(
    ("fields", "said"),
    [({"region": "Mars"}, 'no public endpoint in the region "Mars"'), ({"ca_bundle": "junk"}, "no certificate in PEM")],
)
def test_what_cannot_work_is_not_stored(send, far, project, fields, said):
    assert said in words(send("connect", text=far.file, **fields))
    assert project.on_sandbox


def test_only_a_superuser_chooses_whom_the_server_talks_to(send, far, keystone_server, project):
    assert "Only a superuser" in words(send("try", superuser=False, text=far.file))
    assert keystone_server.calls == []
    send("connect", text=far.file)
    bound, elsewhere = project.cloud, f"{keystone_server.url}/elsewhere"
    keystone_server.calls.clear()
    for text in (
        far.file.replace(keystone_server.url, elsewhere),
        f"{far.file}    network_endpoint_override: {elsewhere}",
        f"{far.file}    verify: false",
    ):
        assert send("connect", superuser=False, text=text).status_code == 400
    assert send("disconnect", superuser=False).status_code == 400
    assert (project.cloud, keystone_server.calls) == (bound, [])

    made, secret = keystone_server.credential(far.ann, far.tenant)
    send(
        "connect", superuser=False, way="credential", auth_url=keystone_server.url, credential_id=made, password=secret
    )
    assert (project.cloud["auth"]["application_credential_id"], project.tenant) == (made, far.tenant)


def test_leaving_stacks_behind_is_warned_of_and_can_be_undone(send, far, project, stack, cloud):
    stack.create(NET)
    assert "has stacks (web). The resources that they have in the sandbox" in words(send("connect", text=far.file))
    assert project.on_sandbox
    send("connect", text=far.file, confirmed="on")
    assert (stack.delete(), len(cloud.ids("network"))) == ("DELETE_FAILED", 1)
    send("disconnect", confirmed="on")
    assert (stack.delete(), cloud.everything()) == ("DELETE_COMPLETE", {})


def test_a_binding_stays_with_its_tenant_when_the_name_passes_on(send, far, keystone_server, project):
    send("connect", text=far.file)
    keystone_server.projects |= {far.tenant: "renamed", "successor": "far"}
    keystone_server.assignments[far.ann, "successor"] = "member"
    assert "In tenant renamed" in words(send("test"))


def test_the_command(far, project, tmp_path, monkeypatch):
    def connect(*arguments):
        call_command("connect", *arguments, stdout=(out := io.StringIO()))
        return out.getvalue()

    monkeypatch.setattr("stacks.management.home.require_home", lambda home: None)
    (file := tmp_path / "clouds.yaml").write_text(far.file.replace("password: ann-password", ""))
    given = ["--clouds-yaml", str(file), "--cloud", "work"]
    with pytest.raises(CommandError, match="no project new"):
        connect("new", *given)
    monkeypatch.setenv("OS_PASSWORD", "wrong")
    with pytest.raises(BadRequest, match="Could not sign in"):
        connect("new", *given, "--create")
    assert Project.objects.count() == 1

    monkeypatch.setenv("OS_PASSWORD", "ann-password")
    assert f"far ({far.tenant})" in connect("new", *given, "--create")
    assert "member, reader" in connect("new")
    DrivenStack(Actor("tester", Project.objects.get(name="new"), Role.ADMIN)).create(NET)
    assert len(far.ids("network")) == 1
    with pytest.raises(CommandError, match="add --yes"):
        connect("new", "--sandbox")
