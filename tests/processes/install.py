"""Installs Anneal from a wheel and from a git URL (so, as committed), and uses each outside the checkout.

python -m tests.processes.install [--python 3.13]
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import requests

from tests.processes.installation import CHECKOUT, PASSWORD, Installation
from tests.processes.templates import SERVER


def uv(*arguments):
    subprocess.run(["uv", "--quiet", *map(str, arguments)], check=True)


def install(folder, requirement, python):
    uv("venv", "--no-project", "--python", python, folder / "venv")
    uv("pip", "install", "--python", folder / "venv", requirement)
    return Installation(folder, [folder / "venv/bin/anneal"])


def signed_in(url, password=PASSWORD):
    browser = requests.Session()
    form = browser.get(url, headers={"Accept": "text/html"})
    fields = {"username": "admin", "password": password, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    page = browser.post(form.url, data=fields, headers={"Origin": url})
    assert page.ok and page.url != form.url, "Signing in failed."
    return browser, page


def check_dashboard(url):
    browser, page = signed_in(url)
    static = set(re.findall(r'"(/static/[^"#]+)', page.text))
    assert {Path(path.partition("?")[0]).suffix for path in static} >= {".css", ".js"}, static
    for path in static:
        browser.get(url + path).raise_for_status()
    gallery = browser.get(url + re.search(r'href="([^"]*examples/?)"', page.text)[1])
    examples = set(re.findall(r'href="([^"]*example[s=][^"]*\w/?)"', gallery.text))
    assert len(examples) >= 5, examples
    for path in examples:
        browser.get(url + path).raise_for_status()


def check_stack(anneal):
    (anneal.folder / "server.yaml").write_text(SERVER)
    anneal.run("validate", "server.yaml")
    client = anneal.client()
    stack = client.create("installed", SERVER)
    assert client.outcome(stack) == "CREATE_COMPLETE"
    assert [server["status"] for server in client.things()["server"]] == ["ACTIVE"]
    client.delete(stack)
    assert client.outcome(stack) == "DELETE_COMPLETE"
    assert client.things() == {}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable)
    python = parser.parse_args().python
    with tempfile.TemporaryDirectory(prefix="anneal-install-") as name:
        folder = Path(name)
        uv("build", "--out-dir", folder, CHECKOUT)
        for origin, requirement in (("wheel", next(folder.glob("*.whl"))), ("git", f"git+{CHECKOUT.as_uri()}")):
            with install(folder / origin, requirement, python) as anneal:
                anneal.up()
                check_dashboard(anneal.url)
                check_stack(anneal)
            print(f"Installed from {origin}: it serves the dashboard and its examples, and runs a stack.")


if __name__ == "__main__":
    main()
