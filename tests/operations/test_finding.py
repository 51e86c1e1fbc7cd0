"""The search, from the operation up to the page, the API and the command."""

import json

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from resources.schema import clean
from stacks.api.own.finding import GIVES
from stacks.models import Membership, Project, Role, SearchEntry
from stacks.models.search import COLUMNS, index_rows
from stacks.operations import finding
from stacks.operations.access import Actor
from stacks.operations.errors import BadRequest
from stacks.operations.stacks import handover
from tests.api.client import Api, member
from tests.fixtures.stack import DrivenStack

SHOP = """
parameters:
  image: {type: string, default: cirros}
  name: {type: string, default: Prod-db-1}
  address: {type: string, default: 10.7.0.5}
resources:
  net: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.7.0.0/24}}
  port:
    type: OS::Neutron::Port
    depends_on: subnet
    properties: {network: {get_resource: net}, fixed_ips: [ip_address: {get_param: address}]}
  near:
    type: OS::Neutron::Port
    depends_on: subnet
    properties: {network: {get_resource: net}, fixed_ips: [ip_address: 10.7.0.55]}
  tier:
    type: parts/machine.yaml
    properties: {port: {get_resource: port}, image: {get_param: image}, name: {get_param: name}}
"""
MACHINE = """
parameters: {port: {type: string}, image: {type: string}, name: {type: string}}
resources:
  server:
    type: OS::Nova::Server
    properties:
      name: {get_param: name}
      flavor: m1.tiny
      image: {get_param: image}
      networks: [port: {get_param: port}]
"""
FILES = {"parts/machine.yaml": MACHINE}
HIDDEN = SHOP.replace("type: string,", "type: string, hidden: true,")
NOTHING = "resources: {needle: {type: OS::Heat::None}}"


def paths(text):
    return [hit.path for hit in finding.find(Project.objects.all(), text).hits]


def index():
    rows = SearchEntry.objects.values_list(*COLUMNS)
    return sorted((record, project, bytes(key), field, value) for record, project, key, field, value in rows)


def test_a_resource_is_found_in_every_way_and_the_index_follows_its_changes(stack, cloud):
    assert stack.create(SHOP, files=FILES) == "CREATE_COMPLETE", stack.reason
    server, only = stack["tier/server"], ["tier/server"]
    expected = {
        **dict.fromkeys((server.physical_id, server.physical_id[:8].upper(), "prod-db-1", " PROD", "db"), only),
        **dict.fromkeys(("cirros", server.values["image"], "m1.tiny", "OS::Nova::Server", "nova::ser"), only),
        **dict.fromkeys(("machine.yaml", "parts/machine.yaml", "./parts/machine.yaml"), ("tier", "tier/server")),
        **dict.fromkeys(("other/machine.yaml", "%", "_", "\ud800", "10.7.0.6"), ()),
        "10.7.0.5": ["port", "tier/server"],
        "10.7.0.1": ["subnet"],
        "10.7.": ["near", "port", "subnet", "tier/server"],
        stack["net"].name: ["net"],
        stack.id: [""],
    }
    assert {text: paths(text) for text in expected} == {text: list(found) for text, found in expected.items()}
    assert [row.id for row in finding.stacks_matching(stack.actor.project, "cirros")] == [stack.id]

    cloud.add("image", name="debian-13")
    assert stack.update(SHOP, files=FILES, parameters={"image": "debian-13", "name": "other"}) == "UPDATE_COMPLETE"
    assert (paths("cirros"), paths("prod"), paths("debian")) == ([], [], only)
    assert not finding.stacks_matching(stack.actor.project, "cirros")
    assert index() == sorted(row for record in stack.records() for row in index_rows(cloud.tenant, record))
    assert (stack.delete(), index(), paths("web")) == ("DELETE_COMPLETE", [], [])


@pytest.mark.parametrize("at_first", [HIDDEN, SHOP], ids=["from the start", "later"])
def test_nothing_hidden_is_in_the_index(stack, at_first):
    inputs = {"files": FILES, "parameters": {"name": "q7z"}}
    assert stack.create(at_first, **inputs) == "CREATE_COMPLETE", stack.reason
    assert stack.update(HIDDEN, **inputs) == "UPDATE_COMPLETE"
    stack.check()
    values = {value for *_, value in index()}
    assert values.isdisjoint({"q7z", "cirros", stack["tier/server"].values["image"], "10.7.0.5"})
    assert paths("m1.tiny") == ["tier/server"]


def test_an_abandoned_stack_leaves_the_index_and_an_adopted_one_enters_it(stack, actor):
    stack.create("resources: {tier: {type: part.yaml}}", files={"part.yaml": NOTHING})
    export = handover.abandon(actor, stack.row)
    assert index() == []
    adopting = Api(member(actor.project), actor.project)
    stack.id = adopting.ok("POST", "/stacks", {"stack_name": "new", "adopt_stack_data": export}, 201)["stack"]["id"]
    stack.finish()
    assert index() == sorted(row for record in stack.records() for row in index_rows(actor.project.id, record))
    assert paths("tier") == ["tier"]


def test_each_person_finds_only_in_their_projects(project):
    projects = [project, Project.objects.create(name="second"), Project.objects.create(name="foreign")]
    for each in projects:
        DrivenStack(Actor("tester", each, Role.ADMIN), f"in-{each.name}").create(NOTHING)
    viewer = member(project, Role.VIEWER)
    Membership.objects.create(user=viewer, project=projects[1], role=Role.VIEWER)
    (browser := Client()).force_login(viewer)
    page = browser.get("/find", {"q": "needle"}).text
    assert [f">in-{each.name}<" in page for each in projects] == [True, True, False]

    def by_api(user, query=""):
        answer = Api(user, project).get(f"/find?text=needle{query}")
        clean(GIVES, answer, flaws := [])
        assert flaws == []
        return [hit["project_name"] for hit in answer["hits"]], answer["more"]

    root = User.objects.create_user("root", is_superuser=True)
    assert by_api(viewer) == (["demo"], False)
    assert by_api(viewer, "&project=foreign") == ([], False)
    assert by_api(root) == (["demo", "foreign", "second"], False)
    assert by_api(root, "&limit=2") == (["demo", "foreign"], True)


def test_the_command_names_stack_and_path_and_fails_if_there_is_none(stack, capsys, monkeypatch):
    monkeypatch.setattr("stacks.management.remote.local_actor", lambda _: stack.actor)
    monkeypatch.delenv("OS_CLOUD", raising=False)
    stack.create(NOTHING)
    call_command("find", "needle")
    assert capsys.readouterr().out == "demo  web  needle  OS::Heat::None  name needle\n"
    with pytest.raises(SystemExit, match="1"):
        call_command("find", "thread", "--json")
    assert json.loads(capsys.readouterr().out) == {"hits": [], "more": False}


@pytest.mark.parametrize("text", [" ", "\0", "x" * 256])
def test_an_empty_or_overlong_text_is_refused(text):
    with pytest.raises(BadRequest, match="1 to 255 characters"):
        finding.find(Project.objects.none(), text)


def test_the_credentials_in_a_templates_url_are_not_indexed(stack):
    url = "https://ann:sesame@git.example/part.yaml?token=sesame&file=a.yaml"
    stack.create(f"resources: {{part: {{type: '{url}'}}}}", files={url: NOTHING})
    assert paths("git.example/part.yaml") == ["part", "part/needle"]
    assert not SearchEntry.objects.filter(value__contains="sesame").exists()
