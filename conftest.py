import os
from pathlib import Path

import pytest

pytest_plugins = [
    f"tests.fixtures.{path.stem}" for path in sorted(Path(__file__).parent.glob("tests/fixtures/[!_]*.py"))
]

QUICK = "not browser and not process and not long"
MOST_PROCESSES = 8


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    """Makes `pytest` without a path run the quick tests, in parallel. With a path, it runs all that is there."""
    if config.args_source is config.ArgsSource.TESTPATHS:
        config.option.markexpr = config.option.markexpr or QUICK
        if config.option.numprocesses is None and not (config.option.usepdb or hasattr(config, "workerinput")):
            # One more than the cores, as tests spend part of their time waiting for the sandbox's passing states.
            config.option.numprocesses = min(len(os.sched_getaffinity(0)) + 1, MOST_PROCESSES)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")
