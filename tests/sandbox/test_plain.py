import pytest

from stacks.sandbox.core import plain
from stacks.sandbox.core.checks import text
from stacks.sandbox.core.plain import Access, Plain, Refers
from stacks.sandbox.core.service import Service
from stacks.sandbox.services import SERVICES


@pytest.fixture
def send(cloud, monkeypatch):
    api = Service("shop", "v1")
    monkeypatch.setitem(SERVICES, "shop", api)
    monkeypatch.setattr(plain, "TABLE", {})
    on_a_rack = {"rack": text()}
    plain.serve(
        api,
        Plain("rack", "/racks", {"name": text()}, unique=("name",), fixed=("name",), access=Access.ADMIN_WRITES),
        Plain("tag", "/tags", on_a_rack, refers={"rack": Refers("rack")}),
        Plain("box", "/boxes", on_a_rack, refers={"rack": Refers("rack", missing=400, in_use=409)}),
    )
    return lambda method, path, body=None, admin=True: cloud.request(method, f"/shop/v1{path}", body, admin=admin)


def test_a_row_gives_roles_unique_names_and_references(send, cloud):
    body = {"rack": {"name": cloud.tenant}}
    assert send("POST", "/racks", body, admin=False).status == 403
    rack = send("POST", "/racks", body).body["rack"]["id"]
    assert send("POST", "/racks", body).status == 409
    assert send("PUT", f"/racks/{rack}", {"rack": {"name": "other"}}).status == 400
    assert [row["id"] for row in send("GET", f"/racks?name={cloud.tenant}", admin=False).body["racks"]] == [rack]
    assert send("POST", "/boxes", {"box": {"rack": "none"}}).status == 400
    tag, box = (
        send("POST", path, {k: {"rack": rack}}).body[k]["id"] for k, path in (("tag", "/tags"), ("box", "/boxes"))
    )

    assert send("DELETE", f"/racks/{rack}").status == 409
    assert cloud.everything() == {"box": [box], "rack": [rack], "tag": [tag]}
    assert [send("DELETE", path).status for path in (f"/boxes/{box}", f"/racks/{rack}")] == [204, 204]
    assert cloud.everything() == {}
