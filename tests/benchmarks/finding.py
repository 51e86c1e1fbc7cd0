"""Times the Find page with a million records, in 10,000 stacks of 100 projects.

Run it as `python -m tests.benchmarks.finding`. It works in a home and a SQLite database of its own, of about 2 GB, and
exits with 1 if a search takes over 200 ms of CPU. The engine makes one stack, and the others are copies of its rows,
each with ids, names and addresses of its own. The copies have no bodies, which a search never reads.
"""

import os
import statistics
import sys
import time

import django

BUDGET, RUNS = 200, 5  # milliseconds of CPU
PROJECTS, STACKS, MEMBERS = 100, 10_000, 24  # a stack has four records for each member, and four more
MAIN = f"""
resources:
  net: {{type: OS::Neutron::Net}}
  subnet: {{type: OS::Neutron::Subnet, properties: {{network: {{get_resource: net}}, cidr: 10.0.0.0/24}}}}
  router: {{type: OS::Neutron::Router}}
  workers:
    type: OS::Heat::ResourceGroup
    depends_on: subnet
    properties:
      count: {MEMBERS}
      resource_def: {{type: worker.yaml, properties: {{network: {{get_resource: net}}}}}}
"""
WORKER = """
parameters: {network: {type: string}}
resources:
  port: {type: OS::Neutron::Port, properties: {network: {get_param: network}}}
  disk: {type: OS::Cinder::Volume, properties: {size: 1}}
  server:
    type: OS::Nova::Server
    properties: {image: cirros, flavor: m1.tiny, networks: [port: {get_resource: port}]}
"""
COPY_RECORDS = """
INSERT INTO stacks_storedrecord
  (id, stack_id, path, parent, state, implementation, physical_id, name, container, status, health, created, body)
SELECT s.id || substr(r.id, 25), s.id, path, parent, state, implementation, lower(hex(randomblob(18))),
  s.name || substr(r.name, 6), container, r.status, health, created, x''
FROM stacks_stack s CROSS JOIN stacks_storedrecord r WHERE r.stack_id = %s AND s.id != r.stack_id
"""
COPY_ENTRIES = """
INSERT INTO stacks_searchentry (record_id, project_id, key, field, value)
SELECT record_id, project_id, coalesce(CAST(own AS BLOB), key), field, coalesce(own, value) FROM (
  SELECT r.id AS record_id, s.project_id, e.key, e.field, e.value, CASE
    WHEN e.field = 'id' THEN r.physical_id
    WHEN e.value LIKE 'first-%%' THEN r.name
    WHEN e.field = 'address' THEN '10.' || (s.rowid / 256) || '.' || (s.rowid %% 256) || substr(e.value, 7)
  END AS own
  FROM stacks_stack s CROSS JOIN originals e CROSS JOIN stacks_storedrecord r
  WHERE s.id != %s AND r.id = s.id || substr(e.record_id, 25)
)
"""


def fill():
    from django.conf import settings
    from django.db import connection, transaction

    from stacks.models import Project, Role, Stack
    from stacks.operations.access import Actor
    from tests.fixtures.sandbox import Operator, serving
    from tests.fixtures.stack import DrivenStack

    with serving(settings.ANNEAL_HOME / "cloud.db", settings.ANNEAL_SANDBOX_KEY) as sandbox:
        settings.ANNEAL_SANDBOX_URL = sandbox.url
        projects = [Project.objects.create(id=Operator(sandbox).tenant, name="project-0")]
        first = DrivenStack(Actor("admin", projects[0], Role.ADMIN), "first")
        assert first.create(MAIN, files={"worker.yaml": WORKER}) == "CREATE_COMPLETE", first.reason
    projects += Project.objects.bulk_create(Project(name=f"project-{n}") for n in range(1, PROJECTS))
    Stack.objects.bulk_create(Stack(project=projects[n % PROJECTS], name=f"stack-{n}") for n in range(1, STACKS))
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA cache_size")
        (usual_cache,) = cursor.fetchone()
        cursor.execute("PRAGMA cache_size = -500000")
        cursor.execute("SELECT name, sql FROM sqlite_master WHERE tbl_name = 'stacks_searchentry' AND type = 'index'")
        indexes = cursor.fetchall()
        with transaction.atomic():
            for name, _ in indexes:  # making them afterwards is several times quicker
                cursor.execute(f"DROP INDEX {name}")
            cursor.execute("CREATE TEMPORARY TABLE originals AS SELECT * FROM stacks_searchentry")
            cursor.execute(COPY_RECORDS, [first.id])
            cursor.execute(COPY_ENTRIES, [first.id])
            for _, sql in indexes:
                cursor.execute(sql)
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        cursor.execute(f"PRAGMA cache_size = {usual_cache}")


def main():
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.test import Client

    from stacks.models import Project, Role, SearchEntry, StoredRecord
    from tests.api.client import member

    call_command("migrate", verbosity=0)
    fill()
    print(f"{StoredRecord.objects.count():,} records, with {SearchEntry.objects.count():,} entries in the index.")
    project = Project.objects.get(name="project-77")
    server = project.stacks.get(name="stack-77").stored_records.defer("body").get(path="workers/7/server")
    address = server.search_entries.get(field="address").value
    texts = [server.physical_id, server.physical_id[:8], server.name, address, "10.", "cirros", "m1.tiny"]
    texts += ["OS::Nova::Server", "neutron", "worker.yaml", "lib/worker.yaml", "stack", "ab", "a", "nowhere"]
    people = User.objects.create_user("admin", is_superuser=True), member(project, Role.VIEWER)
    print(f"{'CPU ms (hits)':40}{'all projects':>16}{'one project':>16}")
    slowest = 0
    for text in texts:
        costs = [_cost(Client(), person, text) for person in people]
        slowest = max(slowest, *(cost for cost, _ in costs))
        print(f"{text[:40]:40}" + "".join(f"{f'{cost:.0f} ({hits})':>16}" for cost, hits in costs), flush=True)
    print(f"The slowest took {slowest:.0f} ms, as the median of {RUNS} runs.")
    return int(slowest > BUDGET)


def _cost(client, person, text):
    client.force_login(person)
    times = []
    for _ in range(RUNS):
        began = time.process_time()
        page = client.get("/find", {"q": text})
        times.append(1000 * (time.process_time() - began))
    assert page.status_code == 200
    return statistics.median(times), page.text.count('<th scope="row">')


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    os.environ["ANNEAL_LOG_LEVEL"] = "WARNING"
    os.environ.pop("DATABASE_URL", None)
    django.setup()
    sys.exit(main())
