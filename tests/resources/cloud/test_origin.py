"""The client tells a service's own answers from a gateway's. The services' bodies are those of release 2026.2."""

import pytest

from resources.contract import NotFound, Unreachable
from tests.resources.cloud.conftest import REQUEST_ID

ID = "0f1e2d3c-0000-4000-8000-000000000001"
PATH = f"/things/{ID}"
NO_HEADERS = {}


def webob(words):
    return {"message": f"{words}<br /><br />\n\n\n", "code": "404 Not Found", "title": "Not Found"}


def heat(kind, words):
    return {"code": 404, "title": "Not Found", "error": {"type": kind, "message": words, "traceback": None}}


MISSING = [
    ("network", {"NeutronError": {"type": "PortNotFound", "message": f"Port {ID} could not be found.", "detail": ""}}),
    ("compute", {"itemNotFound": {"code": 404, "message": f"Instance {ID} could not be found."}}),
    ("block-storage", {"itemNotFound": {"code": 404, "message": f"Volume {ID} could not be found."}}),
    ("image", webob(f"No image found with ID {ID}")),
    ("identity", {"error": {"code": 404, "message": f"Could not find project: {ID}.", "title": "Not Found"}}),
    ("load-balancer", {"faultcode": "Client", "faultstring": f"Pool {ID} not found.", "debuginfo": None}),
    ("load-balancer", {"code": 404, "title": "Bad Request", "description": f"Pool {ID} not found."}),
    ("dns", {"code": 404, "type": "zone_not_found", "message": "Could not find Zone"}),
    ("object-store", "<html><h1>Not Found</h1><p>The resource could not be found.</p></html>"),
    ("alarming", {"error_message": {"faultcode": "Client", "faultstring": f"Alarm {ID} not found"}}),
    ("orchestration", heat("EntityNotFound", f"The Stack ({ID}) could not be found.")),
    ("key-manager", {"code": 404, "title": "Not Found", "description": "Secret not found."}),
    ("shared-file-system", {"itemNotFound": {"code": 404, "message": "The resource could not be found."}}),
    ("workflow", {"code": 404, "title": "Not Found", "description": "Task not found."}),
    ("workflow", {"reason": f"There is no thing {ID}."}),
]
NO_SUCH_ROUTE = [
    ("network", {"NeutronError": {"type": "HTTPNotFound", "message": "The resource could not be found."}}),
    ("compute", webob("The resource could not be found.")),
    ("compute", {"itemNotFound": {"code": 404, "message": "The resource could not be found."}}),
    ("block-storage", webob("The resource could not be found.")),
    ("image", webob("The resource could not be found.")),
    ("identity", "<!doctype html><title>404 Not Found</title><p>The requested URL was not found on the server.</p>"),
    ("load-balancer", {"code": 404, "title": "Not Found", "description": ""}),
    ("dns", {"code": 404, "type": "not_found", "message": "resource not found"}),
    ("alarming", {"error_message": {"code": 404, "title": "Not Found", "description": None}}),
    ("orchestration", heat("HTTPNotFound", "The resource could not be found.")),
    ("key-manager", {"code": 404, "title": "Not Found", "description": ""}),
    ("shared-file-system", webob("The resource could not be found.")),
    ("workflow", {"code": 404, "title": "Not Found", "description": ""}),
]
GATEWAYS = [
    (404, {"message": "no Route matched with those values", "request_id": "4d1c"}),
    (404, {"error": "Not Found"}),
    (
        404,
        {"timestamp": 1, "status": 404, "error": "Not Found", "message": f"No static resource {PATH}.", "path": PATH},
    ),
    (404, {"code": 404, "message": "Not Found"}),
    (404, {"error": {"code": 404, "message": "The requested URL was not found.", "status": "NOT_FOUND"}}),
    (404, "404 page not found"),
    (404, "<html><head><title>404 Not Found</title></head><body><center>nginx</center></body></html>"),
    (404, ""),
    (200, "<html><h1>Down for maintenance</h1></html>"),
    (200, {"message": "Down for maintenance"}),
    (202, {"error": {"code": "MAINTENANCE", "message": "Back soon"}}),
]
NOTHING_TELLING = [
    (200, "OK"),
    (200, {"status": "ok"}),
    (200, {"page": {"up": False}}),
    (200, []),
    (202, ""),
    (204, ""),
]
BUILT_IN = sorted({service for service, _ in MISSING} - {"workflow"})


@pytest.fixture
def cloud(stub):
    stub.catalog |= {service: f"/{service}/v1" for service, _ in MISSING}
    return stub.client()


def answers(cloud, service, methods=("GET", "POST", "PUT", "DELETE", "HEAD")):
    """The class of the error that each method ends in, or None for a success."""
    found = set()
    for method in methods:
        try:
            cloud.head(service, PATH) if method == "HEAD" else cloud.call(service, method, PATH)
            found.add(None)
        except (NotFound, Unreachable) as error:
            assert isinstance(error, NotFound) or error.status != 404, "a caller could take it for the service's"
            found.add(type(error))
    return found


@pytest.mark.parametrize("headers", [REQUEST_ID, NO_HEADERS], ids=["direct", "behind a proxy that removes headers"])
def test_a_services_own_word_that_a_thing_is_missing_is_believed(stub, cloud, headers):
    for service, body in MISSING:
        stub.script = [(404, body, headers)]
        assert answers(cloud, service, ("GET", "DELETE")) == {NotFound}, service


def test_swift_is_asked_for_a_body_when_a_head_says_404_without_a_request_id(stub, cloud):
    stub.script = [(404, dict(MISSING)["object-store"], NO_HEADERS)]
    assert answers(cloud, "object-store", ["HEAD"]) == {NotFound}


def test_a_services_own_404_for_a_path_says_nothing_about_the_thing(stub, cloud):
    for service, body in NO_SUCH_ROUTE:
        stub.script = [(404, body)]
        with pytest.raises(Unreachable, match="does not serve"):
            cloud.call(service, "DELETE", PATH)


@pytest.mark.parametrize("answer", GATEWAYS, ids=lambda answer: str(answer)[:50])
def test_a_gateway_is_never_taken_for_any_service(stub, cloud, answer):
    stub.script = [(*answer, NO_HEADERS)]
    for service in BUILT_IN:
        assert answers(cloud, service) == {Unreachable}, service
    assert answers(cloud, "workflow", ("GET", "POST", "PUT", "DELETE")) == {Unreachable}


@pytest.mark.parametrize("answer", NOTHING_TELLING, ids=str)
def test_a_success_that_tells_nothing_is_not_believed_unless_the_service_can_be_heard(stub, cloud, answer):
    stub.script = [(*answer, NO_HEADERS)]
    for service in BUILT_IN:
        assert answers(cloud, service) == {Unreachable}, service


def test_an_answer_without_a_request_id_is_foreign_where_the_services_own_have_one(stub, cloud):
    stub.script = [(202, "", NO_HEADERS), (404, dict(MISSING)["compute"])]
    assert answers(cloud, "compute", ["POST"]) == {Unreachable}


@pytest.mark.parametrize(
    ("method", "status", "second", "error"),
    [
        ("POST", 202, (404, dict(MISSING)["compute"]), None),
        ("DELETE", 204, (404, dict(MISSING)["compute"]), None),
        ("DELETE", 204, (200, {"thing": {"id": ID, "task_state": "deleting"}}), None),
        ("DELETE", 202, (200, {"thing": {"id": ID}}), None),
        ("DELETE", 204, (200, {"thing": {"id": ID}}), Unreachable),
    ],
)
def test_behind_a_proxy_that_removes_headers_one_more_call_settles_it(stub, cloud, method, status, second, error):
    stub.script = [(status, "", NO_HEADERS), (*second, NO_HEADERS)]
    assert answers(cloud, "compute", [method]) == {error}


def test_an_answer_with_a_request_id_or_a_row_costs_no_further_call(stub, cloud):
    stub.script = [(204, ""), (200, {"thing": {"id": ID}}, NO_HEADERS)]
    assert (answers(cloud, "network", ["DELETE", "PUT"]), len(stub.calls)) == ({None}, 2)


def test_a_lookup_behind_a_gateway_does_not_find_nothing(stub, cloud):
    stub.script = [(404, {"message": "no Route matched"}, NO_HEADERS), (200, {"networks": []})]
    with pytest.raises(Unreachable, match="gateway"):
        cloud.lookup("network", ID)


def test_a_gateway_at_the_sign_in_is_not_a_404_about_the_thing_nor_a_refused_credential(stub):
    stub.sign_in_answer = (404, {"message": "no Route matched"}, NO_HEADERS)
    with pytest.raises(Unreachable) as caught:
        stub.client({"if_refused": "The credential is gone."}).call("network", "DELETE", PATH)
    assert (caught.value.status, "is gone" in str(caught.value)) == (0, False)
