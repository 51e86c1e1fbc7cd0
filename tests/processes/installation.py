"""An installation of Anneal in a folder of its own, driven as its operator and a client would."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import openstack
import psutil
import yaml

from tests.processes.services import free_port, wait_for

CHECKOUT = Path(__file__).resolve().parents[2]
PASSWORD = "correct-horse"
NOT_INHERITED = ("ANNEAL_", "DJANGO_", "OS_", "PYTHON", "DATABASE_URL", "VIRTUAL_ENV")
RUN_SCHEDULES = """
from django.utils import timezone
from django_q.brokers import get_broker
from django_q.scheduler import scheduler
from stacks.worker.cluster import Intake
Schedule.objects.update(next_run=timezone.now())
scheduler(Intake(get_broker()))
"""


class Service:
    """A command that runs until it is stopped."""

    def __init__(self, installation, arguments):
        self.installation, self.arguments = installation, arguments
        self.log = installation.folder / f"{arguments[0]}-{len(installation.services)}.log"

    def start(self, **variables):
        with self.log.open("a") as log:
            start = log.tell()
            self.process = subprocess.Popen(
                [*self.installation.command, *self.arguments],
                **self.installation.surroundings(**variables),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        wait_for(lambda: self._announced(start), f"`anneal {self.arguments[0]}` to start", 180)

    def family(self):
        """Returns the command's process, then its cluster's sentinel, then the sentinel's children."""
        with suppress(psutil.NoSuchProcess):
            own = psutil.Process(self.process.pid)
            return [own, *own.children(recursive=True)]
        return []

    def stop(self, number=signal.SIGTERM):
        """Returns the exit code."""
        self.process.send_signal(number)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()

    def _announced(self, start):
        assert self.process.poll() is None, self.log.read_text()
        return re.search(rb"^(Its data|Serving|Working|The sandbox is)", self.log.read_bytes()[start:], re.MULTILINE)


class Installation:
    def __init__(self, folder, command=(sys.executable, CHECKOUT / "manage.py"), **variables):
        self.folder, self.command, self.services = Path(folder), command, []
        self.home = Path(variables.get("ANNEAL_HOME", self.folder / "home"))
        self.folder.mkdir(exist_ok=True)
        self.variables = {"ANNEAL_HOME": str(self.home), "ANNEAL_ADMIN_PASSWORD": PASSWORD, **variables}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for service in reversed(self.services):
            service.stop()

    def surroundings(self, **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(NOT_INHERITED)}
        return {"cwd": self.folder, "env": {**inherited, **self.variables, **variables}}

    def run(self, *arguments, check=True, **variables):
        command = [*self.command, *map(str, arguments)]
        result = subprocess.run(command, **self.surroundings(**variables), capture_output=True, text=True, timeout=900)
        assert not (check and result.returncode), result.stdout + result.stderr
        return result

    def start(self, *arguments):
        self.services.append(Service(self, [str(argument) for argument in arguments]))
        self.services[-1].start()
        return self.services[-1]

    def up(self):
        return self.start("up", "--port", 0)

    def in_parts(self, clusters):
        """Starts each part in its own process, on a fixed port. Returns the sandbox, the site and the clusters."""
        self.run("setup")
        servers = [self.start(part, "--port", free_port()) for part in ("sandbox", "serve")]
        return servers + [self.start("work") for _ in range(clusters)]

    def run_schedules(self):
        """Queues every scheduled task now, as the cluster's scheduler would. It looks only every 30 seconds."""
        self.run("shell", "--command", RUN_SCHEDULES)

    @property
    def url(self):
        return (self.home / "anneal.url").read_text().strip()

    @cached_property
    def clouds_yaml(self):
        (path := self.folder / "clouds.yaml").write_text(self.run("clouds-yaml").stdout)
        return path

    def client(self, cloud="anneal"):
        entry = yaml.safe_load(self.clouds_yaml.read_text())["clouds"][cloud]
        entry["auth"]["auth_url"] = f"{self.url}/identity/v3"
        return Client(openstack.connect(load_yaml_config=False, load_envvars=False, **entry).session, self.home)


class Client:
    """Heat's API, and the sandbox's own, as plain requests. A refusal raises."""

    def __init__(self, session, home):
        self.session, self.home = session, home

    def heat(self, method, path, body=None):
        where = {"service_type": "orchestration"}
        answer = self.session.request(path, method, json=body, endpoint_filter=where, timeout=90)
        return answer.json() if answer.content else None

    def sandbox(self, method, path, body=None):
        url = f"{(self.home / 'sandbox.url').read_text().strip()}{path}"
        answer = self.session.request(url, method, json=body, timeout=90)
        return answer.json() if answer.content else None

    def slow_the_cloud(self, seconds):
        for method in ("POST", "PUT", "DELETE"):
            fault = {"effect": "delay", "method": method, "path": "*", "seconds": seconds}
            self.sandbox("POST", "/control/faults", {"fault": fault})

    def things(self):
        """Returns what the cloud holds, by kind."""
        return self.sandbox("GET", "/control/things")["things"]

    def create(self, name, template, **parameters):
        """Returns the stack's path."""
        body = {"stack_name": name, "template": template, "parameters": parameters}
        return f"/stacks/{name}/{self.heat('POST', '/stacks', body)['stack']['id']}"

    def update(self, stack, template, **parameters):
        self.heat("PUT", stack, {"template": template, "parameters": parameters})

    def delete(self, stack):
        self.heat("DELETE", stack)

    def status(self, stack):
        return self.heat("GET", stack)["stack"]["stack_status"]

    def outcome(self, stack, seconds=60):
        wait_for(lambda: not self.status(stack).endswith("IN_PROGRESS"), f"{stack} to end", seconds)
        return self.status(stack)
