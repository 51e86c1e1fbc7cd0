"""Many projects of one installation, each with a client, among which a benchmark shares out its stacks."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg

MAKE = """
from django.contrib.auth.models import User
from stacks.operations.accounts.api_secrets import as_clouds_yaml, new_cloud_entry
from stacks.operations.accounts.projects import create_project
admin = User.objects.get(username="admin")
made = [create_project(admin, f"p{n}") for n in range(%d)]
print(as_clouds_yaml({project.name: new_cloud_entry(admin, admin, project, "benchmark") for project in made}))
"""
NETWORK = {"network": {"get_resource": "net"}}
CHAIN = {
    "net": {"type": "OS::Neutron::Net"},
    "subnet": {"type": "OS::Neutron::Subnet", "properties": {**NETWORK, "cidr": "10.0.0.0/24"}},
    "port": {"type": "OS::Neutron::Port", "depends_on": "subnet", "properties": NETWORK},
}
LONGEST_WAIT = 900  # seconds


class Projects:
    def __init__(self, anneal, count):
        self.anneal = anneal
        entries = anneal.run("shell", "--no-imports", "--command", MAKE % count).stdout
        anneal.clouds_yaml.write_text(entries)
        self.clients = [anneal.client(f"p{n}") for n in range(count)]

    def delay(self, method, seconds=1):
        """Makes the cloud slow to answer one method, and quick to answer all others."""
        for client in self.clients:
            client.sandbox("DELETE", "/control/faults")
            if method:
                fault = {"effect": "delay", "method": method, "path": "*", "seconds": seconds}
                client.sandbox("POST", "/control/faults", {"fault": fault})

    def things(self, kind):
        return [thing for client in self.clients for thing in client.things().get(kind, [])]

    def begin_creating(self, prefix, resources, count):
        """Returns each stack's client and path."""
        template = {"heat_template_version": "2018-08-31", "resources": resources}

        def create(number):
            client = self.clients[number % len(self.clients)]
            return client, client.create(f"{prefix}{number}", template)

        return _each(create, range(count))

    def create(self, prefix, resources, count):
        stacks = self.begin_creating(prefix, resources, count)
        self.await_ends()
        return stacks

    def check(self, stacks):
        _each(lambda stack: stack[0].heat("POST", f"{stack[1]}/actions", {"check": None}), stacks)
        self.await_ends()

    def await_ends(self):
        deadline = time.monotonic() + LONGEST_WAIT
        while (states := self.query("SELECT DISTINCT status FROM stacks_stack")) != [("COMPLETE",)]:
            assert ("FAILED",) not in states, self.query("SELECT reason FROM stacks_stack WHERE status = 'FAILED'")[:3]
            assert time.monotonic() < deadline, "The operations did not end."
            time.sleep(0.2)

    def query(self, sql):
        url = self.anneal.variables.get("DATABASE_URL")
        with closing(psycopg.connect(url) if url else sqlite3.connect(self.anneal.home / "anneal.db")) as database:
            return database.execute(sql).fetchall()


def _each(request, items):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(request, items))
