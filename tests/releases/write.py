"""Writes a home as this release leaves it, for later releases to open. Its keys protect nothing.

python -m tests.releases.write NUMBER
"""

import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from tests.processes.installation import Installation
from tests.processes.services import wait_for
from tests.processes.templates import NETWORK, SERVER, WAITING

NESTED = """
heat_template_version: rocky
parameters: {word: {type: string, hidden: true}}
resources:
  group:
    type: OS::Heat::ResourceGroup
    properties: {count: 2, resource_def: {type: member.yaml, properties: {label: {get_param: word}}}}
  config: {type: OS::Heat::SoftwareConfig, properties: {config: {get_param: word}}}
outputs:
  password: {value: {get_attr: [group, resource.0.resource.password.value]}}
  word: {value: {get_attr: [config, config]}}
"""


def fill(client):
    nested = {"template": NESTED, "files": {"member.yaml": NETWORK}, "parameters": {"word": "open-sesame"}}
    made = client.heat("POST", "/stacks", {"stack_name": "nested", **nested})["stack"]["id"]
    sound, broken = client.create("sound", SERVER), client.create("broken", SERVER)
    for stack in (f"/stacks/nested/{made}", sound, broken):
        assert client.outcome(stack) == "CREATE_COMPLETE"
    network = client.heat("GET", f"{broken}/resources/network")["resource"]["physical_resource_id"]
    client.sandbox("POST", "/network/v2.0/ports", {"port": {"network_id": network, "name": "JUNK"}})
    client.update(broken, SERVER, cidr="10.0.1.0/24")
    assert client.outcome(broken) == "UPDATE_FAILED"
    client.heat("PUT", f"{sound}/healing", {"enabled": True})
    wider = {"parameters": {"cidr": "10.0.0.0/23"}}
    client.heat("POST", "/plans", {"stack_name": "sound", "template": SERVER, **wider})
    client.heat("POST", "/rollouts", {"stacks": ["sound"], **wider})
    wait_for(lambda: client.heat("GET", "/rollouts/1")["rollout"]["state"] != "previewing", "the rollout's preview")
    waiting = client.create("waiting", WAITING)
    wait_for(lambda: len(client.heat("GET", f"{waiting}/events")["events"]) > 3, "the wait to begin")


def main():
    with tempfile.TemporaryDirectory() as folder:
        with Installation(folder) as anneal:
            anneal.up()
            fill(anneal.client())
        with tarfile.open(Path(__file__).with_name(f"format-{int(sys.argv[1])}.tar.xz"), "w:xz") as archive:
            for name in ("anneal.db", "sandbox.db"):
                with closing(sqlite3.connect(anneal.home / name)) as database:
                    database.execute("VACUUM")
            for name in ("anneal.db", "sandbox.db", "keys.json"):
                archive.add(anneal.home / name, name)


if __name__ == "__main__":
    main()
