"""Creates, updates and deletes stacks while killing, pausing and cutting off the processes that it started.

python -m tests.processes.fault_test
python -m tests.processes.fault_test --postgres --clusters 3
"""

import argparse
import shutil
import signal
import sys
import tempfile
import time
from contextlib import ExitStack

from tests.processes import services
from tests.processes.installation import Installation
from tests.processes.rig import Rig


def arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--stacks", type=int, default=200, help="shared among the faults")
    parser.add_argument("--sleepers", type=int, default=1000, help="stacks that wait for a signal")
    parser.add_argument("--flood", type=int, default=1000, help="operations of one project, ahead of another's")
    parser.add_argument("--clusters", type=int, default=1)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--redis", action="store_true")
    parser.add_argument("--fault", action="append", help="only this one of those in faults.py; may be repeated")
    return parser.parse_args()


def endure(rig, options):
    from tests.processes.fault_test import faults, scenarios, waves  # they need the settings of the rig

    chosen = [getattr(faults, name) for name in options.fault] if options.fault else faults.FAULTS
    if options.stacks:
        waves.waves(rig, options.stacks, chosen)
    scenarios.twin(rig)
    scenarios.shouting_cloud(rig)
    if options.sleepers:
        scenarios.sleepers(rig, options.sleepers)
    if options.flood:
        scenarios.flood(rig, options.flood)
    began = time.monotonic()
    rig.anneal.run("doctor")
    print(f"The doctor found nothing wrong with {rig.stacks().count()} stacks, in {time.monotonic() - began:.1f} s.")


def main():
    options, start, folder = arguments(), time.monotonic(), tempfile.mkdtemp(prefix="anneal-fault-test-")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that it stops what it started
    sys.stdout.reconfigure(line_buffering=True)
    print(f"The logs are in {folder}, which stays if this fails.")
    with ExitStack() as running:
        postgres = running.enter_context(services.postgres()) if options.postgres else None
        variables = {"DATABASE_URL": postgres.url()} if postgres else {}
        if options.redis:
            variables["ANNEAL_REDIS_URL"] = running.enter_context(services.redis())
        endure(Rig(running.enter_context(Installation(folder, **variables)), options.clusters, postgres), options)
    shutil.rmtree(folder)
    print(f"Passed in {time.monotonic() - start:.0f} s.")


if __name__ == "__main__":
    main()
