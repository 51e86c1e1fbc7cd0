"""What a scenario works with: an Anneal of its own, one stack, its guest, and the tally of checks."""

from contextlib import contextmanager
from pathlib import Path

import requests
import yaml
from keystoneauth1.session import Session
from keystoneauth1.token_endpoint import Token

from tests.guest.machine import ANNEAL_ADDRESS, PATIENCE, Machine
from tests.processes.installation import Client, Installation
from tests.processes.services import free_port, wait_for

TEMPLATES = Path(__file__).with_name("templates")


@contextmanager
def running_anneal(folder):
    """Starts an Anneal that gives guests the address which qemu forwards to it. Yields its port and two clients."""
    port = free_port()
    with Installation(folder, ANNEAL_URL=f"http://{ANNEAL_ADDRESS}:{port}") as anneal:
        anneal.start("up", "--port", port)
        yield port, _client(anneal, port, "anneal"), _client(anneal, port, "anneal-admin")


def _client(anneal, port, cloud):
    """Returns a client that keeps to loopback. The catalog and redirects name the guests' address."""
    auth = yaml.safe_load(anneal.clouds_yaml.read_text())["clouds"][cloud]["auth"]
    domain = {"domain": {"id": "default"}}
    user = {"name": auth["username"], "password": auth["password"], **domain}
    body = {
        "identity": {"methods": ["password"], "password": {"user": user}},
        "scope": {"project": {"name": auth["project_name"], **domain}},
    }
    answer = requests.post(f"http://127.0.0.1:{port}/identity/v3/auth/tokens", json={"auth": body}, timeout=90)
    answer.raise_for_status()
    endpoint = f"http://127.0.0.1:{port}/v1/{answer.json()['token']['project']['id']}"
    session = Session(
        Token(endpoint, answer.headers["X-Subject-Token"]),
        redirect=False,
        additional_headers={"OpenStack-API-Version": "compute 2.3"},  # from which Nova shows an admin the user data
    )
    return Client(session, anneal.home)


class Trial:
    """One stack, whose resource `server` is booted for real."""

    def __init__(self, name, image, anneal, folder):
        self.name, self.image, self.folder = name, image, folder
        self.port, self.client, self.admin = anneal
        self.guest, self.passed, self.failed = None, 0, 0

    def boot(self, template, **parameters):
        """Creates the stack, and returns when cloud-init has ended in its server."""
        self.template, self.parameters = (TEMPLATES / template).read_text(), parameters
        self.stack = self.client.create(self.name, self.template, **parameters)
        server_id = wait_for(self._server_id, "the server", PATIENCE, pause=1)
        server = self.admin.sandbox("GET", f"/compute/v2.1/servers/{server_id}")["server"]
        self.guest = Machine(self.image, server, self.port, self.folder)
        self.guest.wait_for_cloud_init()

    def update(self, **parameters):
        self.parameters |= parameters
        self.client.update(self.stack, self.template, **self.parameters)

    def act(self, action):
        self.client.heat("POST", f"{self.stack}/actions", {action: None})

    def shown(self):
        return self.client.heat("GET", self.stack)["stack"]

    def outputs(self):
        return {output["output_key"]: output["output_value"] for output in self.shown()["outputs"]}

    def expect(self, what, seen, wanted):
        if seen == wanted:
            self.passed += 1
            print(f"ok    {self.name}: {what}\n", end="", flush=True)
        else:
            self.fail(f"{what}: wanted {wanted!r:.500}, got {seen!r:.500}")

    def expect_printed(self, what, command, wanted):
        self.expect(what, self.guest.run(command), wanted)

    def expect_status(self, what, wanted):
        """Waits for the operation to end. Another end than `wanted` stops the scenario."""
        wait_for(self._ended, what, PATIENCE, pause=2)
        stack = self.shown()
        assert stack["stack_status"] == wanted, f"{what}: {stack['stack_status']}: {stack['stack_status_reason']}"
        self.expect(what, stack["stack_status"], wanted)

    def fail(self, message):
        self.failed += 1
        print(f"FAIL  {self.name}: {message}\n", end="", flush=True)

    def stop(self):
        if self.guest:
            self.guest.stop()

    def finish(self):
        self.stop()
        if self.guest:
            self.expect("the guest sent nothing but to Anneal", self.guest.destinations() - {ANNEAL_ADDRESS}, set())

    def _ended(self):
        self.guest.check_alive()
        return not self.client.status(self.stack).endswith("IN_PROGRESS")

    def _server_id(self):
        stack = self.shown()
        assert not stack["stack_status"].endswith("FAILED"), stack["stack_status_reason"]
        for resource in self.client.heat("GET", f"{self.stack}/resources")["resources"]:
            if (resource["resource_name"], resource["resource_status"]) == ("server", "CREATE_COMPLETE"):
                return resource["physical_resource_id"]
        return None
