import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from stacks.models import Project
from tests.api.client import VALUE, Api, hot

FAILING = hot({"one": {"type": "OS::Heat::TestResource", "properties": {"fail": True}}})


def group(size):
    return hot({"group": {"type": "OS::Heat::ResourceGroup", "properties": {"count": size, "resource_def": VALUE}}})


def names(api, query):
    return [row["stack_name"] for row in api.get(f"/stacks?{query}")["stacks"]]


@pytest.fixture
def listed(api):
    api.ok("DELETE", api.create(name="gone"), status=204)
    return [api.create(name="b", tags="x,y"), api.create(FAILING, name="c", tags="x"), api.create(group(0), name="a")]


def test_filters_and_sorts(api, listed):
    api.ok("PATCH", listed[0], {}, 202)
    expected = {
        "": "a c b",
        "sort_keys=stack_name&sort_dir=asc": "a b c",
        "sort_keys=updated_time": "b a c",
        "name=a&name=b": "a b",
        "status=FAILED": "c",
        "stack_status=CREATE_COMPLETE": "a",
        "action=UPDATE": "b",
        "tags=x,y": "b",
        "tags_any=y,x&limit=1": "c",
        "not_tags=x,y": "a c",
        "not_tags_any=x,y": "a",
        "show_deleted=true": "a c b gone",
        "limit=0": "",
    }
    assert {query: " ".join(names(api, query)) for query in expected} == expected


@pytest.mark.parametrize(
    "query", ["", "sort_keys=stack_status&sort_dir=asc", "sort_keys=updated_time", "show_nested=true"]
)
def test_following_next_links_gives_each_stack_once(api, listed, query):
    whole, seen, url = names(api, query), [], f"/stacks?limit=2&with_count=true&{query}"
    while url:
        page = api.get(url)
        assert page["count"] == len(whole)
        seen += [row["stack_name"] for row in page["stacks"]]
        url = page["links"][0]["href"] if "links" in page else None
    assert seen == whole


def test_paging_goes_on_from_a_stack_that_was_deleted_meanwhile(api, listed):
    api.ok("DELETE", listed[2], status=204)
    assert names(api, f"marker={listed[2].rpartition('/')[2]}") == ["c", "b"]


def test_nested_stacks_are_listed_with_their_parent(api, listed):
    parent = listed[2].rpartition("/")[2]
    [nested] = api.get(f"/stacks?show_nested=true&owner_id={parent}")["stacks"]
    assert (nested["parent"], nested["id"]) == (parent, api.resources(listed[2])["group"]["physical_resource_id"])


def test_only_an_admin_of_the_installation_lists_every_project(api, listed):
    admin = Api(User.objects.create_superuser("root"), Project.objects.create(name="other"))
    assert api.refused("GET", "/stacks?global_tenant=true")[0] == 403
    assert names(admin, "") == []
    assert {row["project"] for row in admin.get("/stacks?global_tenant=true")["stacks"]} == {api.project.id}
    assert admin.get("/services")["services"][0]["status"] == "up"


@pytest.mark.parametrize("view", ["", "/resources?nested_depth=3&with_detail=true", "/events?nested_depth=3"])
def test_a_larger_stack_takes_no_more_queries(api, view):
    counts = []
    for url in (api.create(group(1), name="small"), api.create(group(12), name="large")):
        with CaptureQueriesContext(connection) as queries:
            api.get(url + view)
        counts.append(len(queries))
    assert counts[0] == counts[1] <= 5


def test_an_answer_states_its_length_so_that_the_connection_stays_open(api):
    answer = api.send("GET", "/stacks")
    assert answer["Content-Length"] == str(len(answer.content))
