"""Plants a secret in every kind of place in a running installation, and searches all that it shows and stores."""

import html
import json
import re
import sqlite3
import tarfile
from base64 import urlsafe_b64decode
from contextlib import closing
from urllib.parse import urljoin

import pytest
import requests
import yaml

from tests.processes.install import signed_in
from tests.processes.installation import PASSWORD, Installation

pytestmark = pytest.mark.process

PLANTED = "planted"  # is in every secret that the test chooses
HEAD = "heat_template_version: 2021-04-16"
MAIN = f"""{HEAD}
parameters:
  given: {{type: string, hidden: true, constraints: [length: {{max: 20}}]}}
  by_default: {{type: string, hidden: true, default: planted-default}}
  in_file: {{type: string, hidden: true}}
  inline: {{type: json, hidden: true}}
  size: {{type: number, default: 1}}
resources:
  made: {{type: OS::Heat::RandomString}}
  key: {{type: OS::Nova::KeyPair, properties: {{name: {{get_param: in_file}}, save_private_key: true}}}}
  handle: {{type: OS::Heat::WaitConditionHandle}}
  net:
    type: OS::Neutron::Net
    metadata: {{note: {{get_param: [inline, word]}}}}
    properties: {{name: {{list_join: ["-", [net, get_param: given]]}}}}
  server:
    type: OS::Nova::Server
    properties:
      flavor: m1.tiny
      image: cirros
      networks: [allocate_network: none]
      key_name: {{get_resource: key}}
      admin_pass: {{get_param: by_default}}
      metadata: {{word: {{get_attr: [made, value]}}}}
      user_data_format: SOFTWARE_CONFIG
      user_data: {{str_replace: {{template: echo WORD, params: {{WORD: {{get_param: given}}}}}}}}
  config: {{type: OS::Heat::SoftwareConfig, properties: {{config: {{get_param: given}}, inputs: [name: word]}}}}
  deployment:
    type: OS::Heat::SoftwareDeployment
    properties:
      server: {{get_resource: server}}
      config: {{get_resource: config}}
      input_values: {{word: {{get_attr: [key, private_key]}}}}
      signal_transport: NO_SIGNAL
  group:
    type: OS::Heat::ResourceGroup
    properties:
      count: {{get_param: size}}
      resource_def: {{type: member.yaml, properties: {{passed: {{get_param: by_default}}}}}}
"""
MEMBER = f"""{HEAD}
parameters: {{passed: {{type: string}}, nested: {{type: string, hidden: true}}}}
resources:
  router:
    type: OS::Neutron::Router
    properties: {{name: {{list_join: ["-", [get_param: passed, get_param: nested]]}}}}
"""
SOURCE = {
    "template": MAIN,
    "files": {"member.yaml": MEMBER, "env.yaml": "parameters: {in_file: planted-file}"},
    "environment_files": ["env.yaml"],
    "environment": {
        "parameters": {"inline": {"word": "planted-inline"}},
        "parameter_defaults": {"nested": "planted-nested"},
    },
}
# These give an operator the files, or a secret, as they are: that is what they are for.
HANDS_OVER = re.compile(r"/download|reveal=|/update|/export")
BELOW_A_STACK = "template environment files outputs events resources?with_detail=true snapshots revisions revisions/2"
BELOW_A_STACK += " operations operations/1 diagnosis drift events?nested_depth=3"


def test_a_planted_secret_is_found_nowhere(tmp_path):
    with Installation(tmp_path, ANNEAL_LOG_LEVEL="DEBUG", ANNEAL_WORKERS="1") as anneal:
        anneal.run("setup")
        anneal.start("sandbox", "--port", 0)
        anneal.start("serve", "--port", 0)
        client = anneal.client()
        made = client.heat("POST", "/stacks", asking("planted-given") | {"stack_name": "web"})
        stack = f"/stacks/web/{made['stack']['id']}"
        shown = {"queue": queued(anneal)}
        anneal.start("work")
        assert client.outcome(stack) == "CREATE_COMPLETE"
        secrets = [PLANTED, PASSWORD, *generated(client, stack), *credentials(anneal, client)]

        shown |= mishaps(anneal, client, stack)
        shown |= answers(client, stack) | pages(anneal.url)
        shown["repair"] = anneal.run("repair", "web", "--json").stdout
        anneal.run("backup", "backup.tar.gz")
        shown |= {path.name: path.read_text("latin-1") for path in anneal.home.glob("anneal.db*")}
    with tarfile.open(tmp_path / "backup.tar.gz") as backup:
        shown["backup"] = backup.extractfile("anneal.db").read().decode("latin-1")
    shown |= {service.log.name: service.log.read_text() for service in anneal.services}

    assert made["stack"]["id"] in shown["queue"] and "is not allowed" in shown["repair"]
    assert sum("path=" in place for place in shown) > 8
    leak = re.compile(f".{{0,80}}(?:{'|'.join(map(re.escape, secrets))}).{{0,20}}")
    assert {place: leak.findall(text) for place, text in shown.items() if any(s in text for s in secrets)} == {}


def asking(given, **parameters):
    return SOURCE | {"parameters": {"given": given, **parameters}}


def queued(anneal):
    with closing(sqlite3.connect(anneal.home / "anneal.db")) as database:
        payloads = [payload for (payload,) in database.execute("SELECT payload FROM django_q_ormq")]
    return repr([urlsafe_b64decode(payload.partition(":")[0] + "==") for payload in payloads])


def generated(client, stack):
    resources = client.heat("GET", f"{stack}/export")["resources"]
    private_key = resources["key"]["resource_data"]["private_key"]
    return resources["made"]["resource_data"]["value"], private_key.splitlines()[2]


def credentials(anneal, client):
    api_secret = yaml.safe_load(anneal.clouds_yaml.read_text())["clouds"]["anneal"]["auth"]["password"]
    keys = json.loads((anneal.home / "keys.json").read_text())
    return api_secret, client.session.get_token(), *keys.pop("data"), *keys.values()


def mishaps(anneal, client, stack):
    """Causes drift, refused requests, previews, and an update that the cloud refuses in words that quote secrets."""
    (network,) = client.things()["network"]
    client.sandbox("PUT", f"/network/v2.0/networks/{network['id']}", {"network": {"name": "planted-given-by-hand"}})
    client.heat("POST", f"{stack}/actions", {"check": None})
    client.outcome(stack)
    client.heat("POST", f"{stack}/snapshots", {"name": "night"})
    client.outcome(stack)
    requests.post(f"{anneal.url}/identity/v3/auth/tokens", data='{"password": "planted-mistyped')
    broken = {"member.yaml": MEMBER, "env.yaml": "parameters: {in_file: 'planted-unclosed}"}
    bodies = {
        "preview": asking("planted-new"),
        "too long": asking("planted-and-much-too-long"),
        "not YAML": asking("planted-new") | {"files": broken},
    }
    where = {"endpoint_filter": {"service_type": "orchestration"}, "raise_exc": False}
    replies = {name: client.session.put(f"{stack}/preview", json=body, **where) for name, body in bodies.items()}
    assert [reply.status_code for reply in replies.values()] == [200, 400, 400]
    words = "planted-default-planted-nested is not allowed, nor is planted-given."
    fault = {"method": "POST", "path": "/routers", "status": 400, "message": words}
    client.sandbox("POST", "/control/faults", {"fault": fault})
    client.heat("PUT", stack, asking("planted-given", size=2))
    assert client.outcome(stack) == "UPDATE_FAILED"
    return {name: reply.text for name, reply in replies.items()}


def answers(client, stack):
    found = {path: client.heat("GET", path) for path in ("/stacks/detail", "/software_deployments", stack)}
    found |= {path: client.heat("GET", f"{stack}/{path}") for path in BELOW_A_STACK.split()}
    for config in client.heat("GET", "/software_configs")["software_configs"]:
        found[config["id"]] = client.heat("GET", f"/software_configs/{config['id']}")
    for resource in client.heat("GET", f"{stack}/resources?nested_depth=3")["resources"]:
        own, holder = (link["href"] for link in resource["links"][:2])
        for url in (f"{own}?with_attr=show", f"{own}/metadata", holder, f"{holder}/template", f"{holder}/environment"):
            found[url] = client.session.get(url).json()
    return {place: json.dumps(answer) for place, answer in found.items()}


def pages(url):
    """Fetches every page that an admin can reach by links. A repair's page is read for one resource only."""
    browser, first = signed_in(url)
    found, waiting = {}, [first.url, f"{url}/metrics"]
    while waiting:
        place = re.sub(r"(/repair/[\w-]+|protect)\?path=.*", r"\1", address := waiting.pop())
        if place not in found and not HANDS_OVER.search(address):
            found[place] = (page := browser.get(address)).text
            assert page.status_code < 500, address
            links = (
                urljoin(page.url, html.unescape(href)) for href in re.findall(r'<a [^>]*href="([^"#]+)', page.text)
            )
            waiting += [
                link for link in links if link.startswith(url) and not re.search("/types/|sort=|example=(?!web)", link)
            ]
    return found
