"""Boots real guests with the user data that Anneal sent to the sandbox's Nova, and checks what they do."""

import argparse
import os
import shutil
import signal
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.guest import image
from tests.guest.scenarios import SCENARIOS
from tests.guest.trial import Trial, running_anneal

PROGRAMS = ("genext2fs", "genisoimage", "mmdebstrap", "qemu-system-x86_64", "socat", "uv")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "anneal-guest"


def arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.guest", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=list(SCENARIOS), help="run these scenarios")
    parser.add_argument("--mirror", help="the Debian mirror to build from (default: the one that apt uses)")
    parser.add_argument("--cache", type=Path, default=CACHE, help=f"where the image is kept (default: {CACHE})")
    return parser.parse_args()


def run(trial):
    try:
        SCENARIOS[trial.name](trial)
    except Exception as error:
        trial.fail(f"{type(error).__name__}: {error}")
    trial.finish()


def main():
    options = arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the guests and Anneal are stopped too
    if missing := [program for program in PROGRAMS if not shutil.which(program)]:
        return f"Not installed: {', '.join(missing)}. See docs/groups-and-software.md."
    folder = Path(tempfile.mkdtemp(prefix="anneal-guest-"))
    print(f"Logs are in {folder}, which is kept if anything fails.", flush=True)
    prepared = image.prepare(options.cache.resolve(), options.mirror, folder)
    with ThreadPoolExecutor() as pool, running_anneal(folder / "anneal") as anneal:
        trials = [Trial(name, prepared, anneal, folder / name) for name in dict.fromkeys(options.only)]
        try:
            list(pool.map(run, trials))
        finally:
            for trial in trials:
                trial.stop()
    failed = sum(trial.failed for trial in trials)
    print(f"{sum(trial.passed for trial in trials)} checks passed, {failed} failed.")
    if not failed:
        shutil.rmtree(folder)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
