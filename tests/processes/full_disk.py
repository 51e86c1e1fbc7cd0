"""Fills the disk under a running Anneal, and then makes room again.

mount -t tmpfs -o size=200m tmpfs FOLDER
python -m tests.processes.full_disk FOLDER [--postgres]

Anneal's home, or with --postgres its database, is put in FOLDER, which must be a small file system of its own.
"""

import argparse
import errno
import itertools
import os
import shutil
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

from keystoneauth1.exceptions import HttpError

from tests.processes import services
from tests.processes.installation import Installation
from tests.processes.templates import SERVER

LARGEST_DISK = 512 << 20
MOST_STACKS = 500
REFUSALS = 10
FULL_SECONDS = 10


@contextmanager
def filled(folder):
    with tempfile.TemporaryFile(dir=folder, buffering=0) as ballast:
        try:
            while True:
                ballast.write(bytes(4096))
        except OSError as error:
            assert error.errno == errno.ENOSPC
        yield


def create_until_refused(client, names):
    """Creates stacks until the database's spare room is used up. Returns those taken, and the refusals by name."""
    taken, refused = [], {}
    for name in itertools.islice(names, MOST_STACKS):
        try:
            taken.append(client.create(name, SERVER))
        except HttpError as refusal:
            refused[name] = f"{refusal.http_status} {refusal.response.json()['error']['message']}"
            if len(refused) == REFUSALS:
                return taken, refused
    raise AssertionError("The full disk refused nothing.")


def endure(anneal, folder):
    client, names = anneal.client(), (f"stack{n}" for n in itertools.count())
    assert client.outcome(client.create("first", SERVER)) == "CREATE_COMPLETE"
    stacks = [client.create(name, SERVER) for name in itertools.islice(names, 10)]
    with filled(folder):
        taken, refused = create_until_refused(client, names)
        time.sleep(FULL_SECONDS)
        print("While it was full:", _statuses(client), "and refused:", dict(Counter(refused.values())))
    began = time.monotonic()
    outcomes = {stack: client.outcome(stack, 120) for stack in stacks + taken}
    print(f"{time.monotonic() - began:.0f} s after there was room:", _statuses(client))
    listed = {row["stack_name"]: row["id"] for row in client.heat("GET", "/stacks")["stacks"]}
    assert not listed.keys() & refused, "A refused request made a stack."
    for stack in (stack for stack, outcome in outcomes.items() if outcome != "CREATE_COMPLETE"):
        client.update(stack, SERVER)
        assert client.outcome(stack) == "UPDATE_COMPLETE"
    assert {len(client.things()[kind]) for kind in ("network", "port", "server", "volume")} == {len(listed)}
    anneal.run("doctor")
    for stack in (paths := [f"/stacks/{name}/{identifier}" for name, identifier in listed.items()]):
        client.delete(stack)
    assert {client.outcome(stack) for stack in paths} == {"DELETE_COMPLETE"}
    assert not client.things().keys() & {"network", "port", "server", "volume"}
    print("Nothing was made twice, and deleting left nothing.")


def _statuses(client):
    return dict(Counter(row["stack_status"] for row in client.heat("GET", "/stacks")["stacks"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    if not os.path.ismount(options.folder) or shutil.disk_usage(options.folder).total > LARGEST_DISK:
        parser.error(f"{options.folder} must be a file system of its own, of at most {LARGEST_DISK >> 20} MiB")
    print(f"The logs are in {(logs := tempfile.mkdtemp(prefix='anneal-full-'))}, which stays if this fails.")
    with ExitStack() as running:
        if options.postgres:
            variables = {"DATABASE_URL": running.enter_context(services.postgres(options.folder)).url()}
        else:
            variables = {"ANNEAL_HOME": running.enter_context(tempfile.TemporaryDirectory(dir=options.folder))}
        anneal = running.enter_context(Installation(logs, **variables))
        anneal.up()
        endure(anneal, options.folder)
    shutil.rmtree(logs)


if __name__ == "__main__":
    main()
