import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.api.client import VALUE, hot


class Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        page = self.server.pages.get(self.path, b"")
        self.send_response(302 if isinstance(page, str) else 200 if page else 404)
        if isinstance(page, str):
            self.send_header("Location", page)
        self.end_headers()
        self.wfile.write(page if isinstance(page, bytes) else b"")

    def log_message(self, *args):
        pass


def served():
    with HTTPServer(("127.0.0.1", 0), Pages) as server:
        server.pages, server.asked, server.host = {}, [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def allowed(settings):
    for server in served():
        settings.ANNEAL_ALLOWED_URL_HOSTS = [server.host]
        yield server


@pytest.fixture
def forbidden():
    yield from served()


def validated(api, url):
    return api.refused("POST", "/validate", {"template_url": url})[2]


def test_a_template_and_what_it_names_are_fetched_from_an_allowed_host(api, allowed):
    allowed.pages["/old"] = "/web.yaml"
    allowed.pages["/web.yaml"] = json.dumps(hot({"inner": {"type": "parts/inner.yaml"}})).encode()
    allowed.pages["/parts/inner.yaml"] = json.dumps(hot({"leaf": VALUE})).encode()
    body = {"stack_name": "web", "template_url": f"http://{allowed.host}/old"}

    url = api.ok("POST", "/stacks", body, 201)["stack"]["links"][0]["href"]

    assert list(api.resources(url, "nested_depth=1")) == ["inner", "leaf"]


def test_by_default_nothing_is_fetched(api, forbidden):
    assert "not in ANNEAL_ALLOWED_URL_HOSTS" in validated(api, f"http://{forbidden.host}/web.yaml")
    template = hot({"inner": {"type": f"http://{forbidden.host}/inner.yaml"}})
    assert api.refused("POST", "/validate", {"template": template})[0] == 400
    assert forbidden.asked == []


def test_no_spelling_or_redirect_reaches_another_host(api, allowed, forbidden):
    allowed.pages["/away"] = f"http://{forbidden.host}/web.yaml"
    allowed.pages["/names"] = json.dumps(hot({"inner": {"type": f"http://{forbidden.host}/inner.yaml"}})).encode()
    urls = [f"http://{allowed.host}/away", f"http://{allowed.host}/names", f"http://{allowed.host}@{forbidden.host}/"]
    for url in (*urls, f"http://{forbidden.host}\\@{allowed.host}/"):
        assert "not in ANNEAL_ALLOWED_URL_HOSTS" in validated(api, url)
    assert forbidden.asked == []


def test_a_file_is_never_read(api, allowed, tmp_path):
    (tmp_path / "web.yaml").write_text(json.dumps(hot()))
    allowed.pages["/local"] = (tmp_path / "web.yaml").as_uri()
    for url in ((tmp_path / "web.yaml").as_uri(), f"http://{allowed.host}/local"):
        assert "Only http and https" in validated(api, url)


def test_fetching_has_limits(api, allowed, settings):
    settings.ANNEAL_LIMITS = {"file_size": 100}
    allowed.pages |= {"/loop": "/loop", "/large": b"#" * 101}
    assert "redirects" in validated(api, f"http://{allowed.host}/loop")
    assert "larger than the limit" in validated(api, f"http://{allowed.host}/large")
    assert "404" in validated(api, f"http://{allowed.host}/nothing")
