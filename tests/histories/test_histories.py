"""ANNEAL_HISTORIES and ANNEAL_SEED choose how many histories are tried, and which."""

import math
import os

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.histories.designs import TURNS
from tests.histories.machine import History

pytestmark = pytest.mark.long

HISTORIES = int(os.environ.get("ANNEAL_HISTORIES", "12"))
SEED = int(os.environ.get("ANNEAL_SEED", "1"))
SHRINK = [Phase.shrink] if os.environ.get("ANNEAL_SHRINK") else []
# Each batch is a test with a seed of its own, so that batches run side by side and a failed one can be run alone.
ROUNDS = math.ceil(HISTORIES / len(TURNS) / 100)
BATCH = math.ceil(HISTORIES / len(TURNS) / ROUNDS)


def search(cloud_for, turn, histories, batch=0):
    options = settings(
        max_examples=histories,
        stateful_step_count=10,
        deadline=None,
        database=None,
        phases=[Phase.generate, *SHRINK],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    machine = seed(f"{SEED} {turn} {batch}")(lambda: History(cloud_for(), TURNS[turn]))
    run_state_machine_as_test(machine, settings=options)


@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize("batch", range(ROUNDS))
def test_every_history_has_a_way_out(shortcuts, cloud_for, turn, batch):
    search(cloud_for, turn, BATCH, batch)


def test_so_it_has_with_real_threads_and_sockets(project, cloud_for):
    search(cloud_for, "renumbered", 3)
