import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from resources.cloud import retries
from resources.contract import CloudError, Failure, InUse, NotFound, Unreachable
from resources.values import secret


def neutron_error(kind, message):
    return {"NeutronError": {"type": kind, "message": message, "detail": ""}}


@pytest.mark.parametrize(
    ("method", "answer", "error", "kind", "words"),
    [
        ("DELETE", (409, neutron_error("SubnetInUse", "It has ports.")), InUse, "SubnetInUse", "It has ports."),
        ("POST", (409, neutron_error("OverQuota", "Too many.")), CloudError, "OverQuota", "Too many."),
        ("GET", (404, neutron_error("PortNotFound", "Gone.")), NotFound, "PortNotFound", "Gone."),
        ("GET", (400, {"badRequest": {"code": 400, "message": "Bad."}}), CloudError, "badRequest", "Bad."),
        ("PUT", (400, {"faultcode": "Client", "faultstring": "Bad."}), CloudError, "", "Bad."),
        ("GET", (403, {"error": {"title": "Forbidden", "message": "No."}}), CloudError, "Forbidden", "No."),
        ("POST", (500, "oops"), Unreachable, "", "The network service answered 500 Internal Server Error. oops"),
    ],
)
def test_an_error_keeps_the_clouds_own_words(stub, method, answer, error, kind, words):
    stub.script = [(*answer, {"X-OpenStack-Request-Id": "req-1"})]
    with pytest.raises(CloudError) as caught:
        stub.client().call("network", method, "/things")
    raised = caught.value
    assert (type(raised), str(raised), raised.kind) == (error, words, kind)
    assert (raised.status, raised.request_id) == (answer[0], "req-1")


def test_a_long_message_is_cut(stub):
    stub.script = [(400, neutron_error("Bad", "x" * 9000))]
    with pytest.raises(CloudError) as caught:
        stub.client().call("network", "GET", "/ports")
    assert len(str(caught.value)) == 2000


@pytest.mark.parametrize("status", [200, 404])
def test_a_proxys_page_makes_nothing_look_missing(stub, status):
    stub.script = [(status, "<html>No such backend</html>")]
    with pytest.raises(Unreachable):
        stub.client().call("network", "GET", "/ports/1")


@pytest.mark.parametrize("trouble", [(503, ""), (429, ""), None], ids=["503", "429", "hang-up"])
@pytest.mark.parametrize("method", ["GET", "PUT", "DELETE"])
def test_a_call_that_is_safe_to_repeat_outlasts_brief_trouble(stub, method, trouble):
    stub.script = [trouble, trouble, (200, {"port": {}})]
    assert stub.client().call("network", method, "/ports/1") == {"port": {}}


def test_lasting_trouble_is_given_up_on(stub):
    stub.script = [(503, "")]
    with pytest.raises(Unreachable):
        stub.client().call("network", "GET", "/ports")
    assert len(stub.calls) == 4


@pytest.mark.parametrize("trouble", [(500, ""), (503, ""), (504, ""), None])
def test_a_post_that_may_have_been_received_is_never_sent_again(stub, trouble):
    stub.script = [trouble, (201, {})]
    with pytest.raises(Unreachable):
        stub.client().call("network", "POST", "/ports", {})
    assert len(stub.calls) == 1


@pytest.mark.parametrize("status", [429, 498])
def test_a_post_that_was_turned_away_is_sent_again(stub, status):
    stub.script = [(status, ""), (201, {"port": {}})]
    assert stub.client().call("network", "POST", "/ports", {}) == {"port": {}}


def test_retry_after_is_honoured_up_to_a_limit():
    assert [retries.pause(0, asked) for asked in ("2", "3600", "tomorrow")] == [2, retries.LONGEST_PAUSE, 0]


def test_a_silent_service_times_out_once(stub):
    over = threading.Event()
    stub.script = [lambda request: over.wait(30) and None]
    with pytest.raises(Unreachable, match="timed out"):
        stub.client(timeout=0.5).call("network", "GET", "/ports")
    over.set()
    assert len(stub.calls) == 1


def test_threads_share_one_sign_in_and_a_bounded_number_of_calls(stub):
    three_at_once, inside, peaks = threading.Barrier(3), [], []

    def answer(request):
        inside.append(request)
        three_at_once.wait(30)
        peaks.append(len(inside))
        inside.pop()
        return 200, {}

    stub.script = [answer]
    cloud = stub.client(concurrency=3)
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda _: cloud.call("network", "GET", "/ports"), range(12)))
    assert (max(peaks), len(stub.sign_ins)) == (3, 1)


def test_a_redirect_is_not_followed(stub):
    stub.script = [(307, "", {"Location": f"{stub.url}/elsewhere"})]
    with pytest.raises(Unreachable, match="redirects to"):
        stub.client().call("network", "GET", "/ports")
    assert len(stub.calls) == 1


def test_a_missing_service_is_named(stub):
    cloud = stub.client()
    assert not cloud.supports("dns")
    with pytest.raises(Failure, match='no "dns" service in the region One'):
        cloud.call("dns", "GET", "/zones")


def test_secrets_and_microversions_are_sent_as_the_service_expects(stub):
    stub.client().call("block-storage", "POST", "/volumes", secret({"n": 1, "t": "x"}), microversion="3.42")
    [call] = stub.calls
    assert (call.body, call.headers["OpenStack-API-Version"]) == ({"n": 1, "t": "x"}, "volume 3.42")


@pytest.mark.parametrize(
    "link",
    [
        lambda url: {"things_links": [{"rel": "previous", "href": "?marker=0"}, {"rel": "next", "href": url}]},
        lambda url: {"next": url},
        lambda url: {"links": {"self": "?marker=0", "next": url}},
    ],
    ids=["neutron", "glance", "keystone"],
)
def test_every_page_is_read_from_the_catalogs_address(stub, link):
    pages = [[1, 2], [3, 4], []]
    stub.script = [(200, {"things": page, **link(f"/wrong/things?marker={n}")}) for n, page in enumerate(pages, 1)]
    assert stub.client().rows("network", "/things", "things", {"name": "a b"}) == [1, 2, 3, 4]
    assert {call.path for call in stub.calls} == {"/net/v2.0/things"}
    assert stub.calls[-1].query == {"name": "a b", "marker": "2"}


def test_pages_that_never_end_are_an_error(stub):
    stub.script = [(200, {"things": [1], "next": "?marker=1"})]
    with pytest.raises(Unreachable, match="circle"):
        stub.client().rows("network", "/things", "things")


def test_features_are_asked_for_once_and_a_failure_is_not_remembered(stub):
    cloud = stub.client()
    stub.script = [(403, ""), (200, {"extensions": [{"alias": "qos"}]}), (200, {"versions": [{"version": "3.9"}]})]
    with pytest.raises(CloudError):
        cloud.supports("network", extension="qos")
    assert [cloud.supports("network", extension=name) for name in ("qos", "trunk")] == [True, False]
    assert [cloud.supports("block-storage", microversion=v) for v in ("3.9", "3.10")] == [True, False]
    assert [call.path for call in stub.calls[1:]] == ["/net/v2.0/extensions", "/cinder/v3/"]
