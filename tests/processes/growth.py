"""Times the same work before and after the database has grown, by copies of one real stack of 1,000 resources.

python -m tests.processes.growth [--resources 1000000]
"""

import argparse
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing

import requests

from tests.processes.installation import Installation

SIZE = 1000
COPIES = "WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ?)"


def template(size):
    values = {f"value{n}": {"type": "OS::Heat::Value", "properties": {"value": n}} for n in range(size)}
    return {"heat_template_version": "rocky", "resources": values}


def copy_rows(database, table, original, count, **changed):
    """Copies rows `count` times. `changed` has SQL for the columns that differ, where n is the copy's number."""
    columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(changed.get(column, f'"{column}"') for column in columns)
    key = "stack_id" if "stack_id" in columns else "id"
    database.execute(
        f"{COPIES} INSERT INTO {table} SELECT {values} FROM copies CROSS JOIN {table} WHERE {key} = ?",
        [count, original],
    )


def grow(anneal, original, count):
    with closing(sqlite3.connect(anneal.home / "anneal.db")) as database, database:
        database.execute("PRAGMA cache_size = -1000000")
        stack = "printf('%036d', n)"
        copy_rows(database, "stacks_stack", original, count, id=stack, name="'copy' || n")
        fresh = "lower(hex(randomblob(18)))"
        copy_rows(database, "stacks_storedrecord", original, count, id=fresh, physical_id=fresh, stack_id=stack)
        copy_rows(database, "stacks_event", original, count, id="NULL", stack_id=stack)


def measure(anneal, client, original):
    def life(size):
        stack = client.create("timed", template(size))
        assert client.outcome(stack) == "CREATE_COMPLETE"
        client.delete(stack)
        assert client.outcome(stack) == "DELETE_COMPLETE"

    work = {
        "create and delete 5 resources": lambda: life(5),
        f"create and delete {SIZE:,} resources": lambda: life(SIZE),
        f"list {SIZE:,} resources": lambda: client.heat("GET", f"{original}/resources"),
        "list 50 stacks": lambda: client.heat("GET", "/stacks?limit=50"),
        "/metrics": lambda: requests.get(f"{anneal.url}/metrics").raise_for_status(),
    }
    return {name: statistics.median(_seconds(do) for _ in range(5)) for name, do in work.items()}


def _seconds(do):
    start = time.perf_counter()
    do()
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--resources", type=int, default=1_000_000)
    resources = parser.parse_args().resources
    with tempfile.TemporaryDirectory(prefix="anneal-") as folder, Installation(folder) as anneal:
        up, client = anneal.up(), anneal.client()
        original = client.create("original", template(SIZE))
        assert client.outcome(original) == "CREATE_COMPLETE"
        small = measure(anneal, client, original)
        up.stop()
        grow(anneal, original.rpartition("/")[2], resources // SIZE - 1)
        up.start()
        for name, seconds in measure(anneal, anneal.client(), original).items():
            print(f"{name}: {1000 * small[name]:.0f} ms, and {1000 * seconds:.0f} ms among {resources:,}")
        print(f"database: {(anneal.home / 'anneal.db').stat().st_size / resources:.0f} bytes a resource")
        print(f"prune: {_seconds(lambda: anneal.run('prune')):.0f} s")
        print(f"backup: {_seconds(lambda: anneal.run('backup', 'backup.tar.gz')):.0f} s")


if __name__ == "__main__":
    main()
